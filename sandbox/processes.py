"""Named processes, recorded in a folder so that any later process can find and end them."""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from upkeep.sandbox.errors import SandboxError

# The program starts only once its pid is saved: if we die before that, the shell reads EOF and exits.
_GATE = ("/bin/sh", "-c", 'read -r _ && exec "$@"', "sh")


class Processes:
    def __init__(self, folder: Path) -> None:
        self._records = folder / "run"
        self._logs = folder / "logs"
        self._tethers: dict[str, int] = {}

    def log(self, name: str) -> Path:
        return self._logs / f"{name}.log"

    def names(self) -> set[str]:
        return {record.stem for record in self._records.glob("*.pid")}

    def alive(self, name: str) -> bool:
        process = self._find(name)
        return process is not None and _is_alive(process)

    def start(self, name: str, argv: Sequence[str], env: Mapping[str, str], *, tether: bool = False) -> int:
        """Starts a process in its own session. With `tether`, its input stays open until this process ends."""
        if self.alive(name):
            raise SandboxError(f"{name} is already running in the sandbox")
        program = shutil.which(argv[0], path=env.get("PATH"))
        if program is None:
            raise SandboxError(f"cannot start {name}: {argv[0]} is not an executable program")
        self._records.mkdir(exist_ok=True)
        self._logs.mkdir(exist_ok=True)
        read_end, write_end = os.pipe()
        with (
            self.log(name).open("ab") as log,
            os.fdopen(read_end) as stdin,
            os.fdopen(write_end, "w") as gate,
        ):
            child = subprocess.Popen(
                [*_GATE, program, *argv[1:]],
                env=env,
                stdin=stdin,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            threading.Thread(target=child.wait, name=f"reap {name}", daemon=True).start()
            (self._records / f"{name}.pid").write_text(f"{child.pid} {_birth(child.pid)}")
            if tether:
                self._tethers[name] = os.dup(write_end)
            gate.write("\n")
        return child.pid

    def stop(self, names: Iterable[str], *, grace: float = 0) -> None:
        """Kills these processes and their descendants, after `grace` seconds to act on SIGTERM."""
        names = list(names)
        leaders = [process for process in map(self._find, names) if process and process.pid != os.getpid()]
        # Taken first, because a child can no longer be traced once its parent has gone.
        family = _family(leaders)
        if grace:
            for leader in leaders:
                with suppress(psutil.NoSuchProcess):
                    leader.terminate()
            family |= _family(_survivors(leaders, grace))
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        if stuck := _survivors(family, 30):
            raise SandboxError(f"process {stuck[0].pid} of the sandbox did not end on SIGKILL")
        for name in names:
            (self._records / f"{name}.pid").unlink(missing_ok=True)
            if name in self._tethers:
                os.close(self._tethers.pop(name))

    def _find(self, name: str) -> psutil.Process | None:
        with suppress(OSError, ValueError, psutil.Error):
            pid, birth = (self._records / f"{name}.pid").read_text().split()
            process = psutil.Process(int(pid))
            if _birth(process.pid) == birth:
                return process
        return None


def _birth(pid: int) -> str:
    """Returns the start time, which tells a process from a later one with the same pid."""
    if sys.platform != "linux":
        return str(psutil.Process(pid).create_time())
    # Here psutil's create_time moves whenever the clock is set, so take the ticks since this boot.
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19]
    return f"{boot}/{ticks}"


def _family(leaders: Sequence[psutil.Process]) -> set[psutil.Process]:
    """Returns the leaders, their descendants, and the orphans that remain in their sessions."""
    family = set(leaders)
    sessions = {leader.pid for leader in leaders}
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) in sessions:
                member = psutil.Process(pid)
                family |= {member, *member.children(recursive=True)}
    return {process for process in family if process.pid != os.getpid()}


def _survivors(processes: Collection[psutil.Process], seconds: float) -> list[psutil.Process]:
    deadline = time.monotonic() + seconds
    while (alive := list(filter(_is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.01)
    return alive


def _is_alive(process: psutil.Process) -> bool:
    # A zombie counts as gone, since a container may have no init to reap it; but its ports close
    # only with its last thread.
    try:
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False
