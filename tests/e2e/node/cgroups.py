"""The node's own cgroup in each hierarchy."""

from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.support.waiting import until

_ROOT = Path("/sys/fs/cgroup")


@contextmanager
def own_cgroups(name):
    with ExitStack() as cleanup:
        groups = [parent / name for parent in _parents()]
        for group in groups:
            group.mkdir()
            cleanup.callback(_remove, group)
            # A version 1 cpuset starts with no CPU, and takes no process until it has one.
            if (group / "cpuset.cpu_exclusive").exists():
                for setting in ("cpuset.cpus", "cpuset.mems"):
                    (group / setting).write_text((group.parent / setting).read_text())
        yield groups


def _parents():
    """The caller's own cgroups, so that its limits hold for the node too."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if not (_ROOT / "cgroup.controllers").exists():
            hierarchy = _ROOT / (controllers.removeprefix("name=") or "unified")
            if hierarchy.exists():
                yield hierarchy / path.lstrip("/")
        elif not controllers:
            # In version 2, a cgroup that holds processes cannot hand controllers down.
            yield _ROOT / Path(path).parent.relative_to("/")


def _remove(group):
    def removed():
        for folder in sorted(group.glob("**/"), reverse=True):
            with suppress(OSError):  # Busy until the kernel has ended its last process.
                folder.rmdir()
        assert not group.exists(), f"{group} still has processes"
        return True

    until(removed)
