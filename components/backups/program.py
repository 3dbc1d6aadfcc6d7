"""The program of the pods that back up, restore and list. Its termination message is the result."""

import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from upkeep.components.backups.restic import NO_REPOSITORY, PARTIAL, Restic, ResticError, redacted
from upkeep.components.backups.restore import NOTHING_RESTORED
from upkeep.components.backups.volume import DATA, FAILED
from upkeep.kube import streams
from upkeep.kube.client import Client
from upkeep.kube.connection import NoClusterError, connect
from upkeep.kube.documents import dig
from upkeep.kube.errors import ApiError
from upkeep.kube.types import CLAIM, POD, Json, Ref
from upkeep.kube.workloads import labelled_pods

COMPLETE = "complete"
"""The tag of a snapshot that has every file. restic saves one even if it could not read some."""
UNFINISHED = ".upkeep-restoring"
_NOT_DATA = "lost+found"


class RefusedError(Exception):
    """The task cannot be done as it is asked for."""


def back_up(options: Json, data: Path, client: Client) -> str:
    restic = Restic(options["seconds"])
    # Even after an early failure, since a killed run may have left the app waiting for it.
    try:
        if (data / UNFINISHED).exists():
            raise RefusedError(f"the volume holds an unfinished restore; finish it, or delete {UNFINISHED}")
        uid = dig(client.get(Ref(CLAIM, client.namespace, options["claim"])), "metadata", "uid")
        own = [f"--host={options['host']}", f"--tag=volume={uid}"]
        _open_or_create(restic)
        _run_in_app(client, options, "before")
        snapshot = _copy(restic, own, data, options.get("exclude", []))
    except BaseException as error:
        if failed := _failure_of(lambda: _run_in_app(client, options, "after")):
            error.add_note(failed)
        raise
    errors = [
        _failure_of(lambda: _run_in_app(client, options, "after")),
        _failure_of(lambda: _apply_retention(restic, own, options["keep"]), "retention: "),
    ]
    return json.dumps({"snapshot": snapshot, "error": redacted("; ".join(filter(None, errors))) or None})


def restore(options: Json, data: Path) -> str:
    restic, marker = Restic(), data / UNFINISHED
    if not marker.exists() and any(entry.name != _NOT_DATA for entry in data.iterdir()):
        return NOTHING_RESTORED
    restic.open()
    wanted = options.get("snapshot")
    found = restic.snapshots(f"--tag={COMPLETE}", *([] if wanted else [f"--host={options['host']}"]))
    if not (found := [snapshot for snapshot in found if snapshot["id"].startswith(wanted or "")]):
        hosts = sorted({snapshot["hostname"] for snapshot in restic.snapshots(f"--tag={COMPLETE}")})
        lack = f"no complete snapshot {wanted or 'of ' + options['host']}"
        raise RefusedError(f"the repository has {lack}; it has some of {', '.join(hosts[:5]) or 'nothing'}")
    snapshot = found[-1]
    marker.touch()
    os.sync()
    # An earlier attempt may have been of another snapshot. No lock, so that a killed one delays nobody's retention.
    kept = [f"--exclude=/{name}" for name in (UNFINISHED, _NOT_DATA)]
    restic.run(
        "restore", f"{snapshot['id']}:{snapshot['paths'][0]}", f"--target={data}", "--delete", "--no-lock", *kept
    )
    os.sync()
    marker.unlink()
    return f"snapshot {snapshot['short_id']} of {snapshot['hostname']}"


def list_snapshots(options: Json) -> str:
    """Prints them, since they may not fit a termination message."""
    (restic := Restic()).open()
    for snapshot in restic.snapshots(f"--host={options['host']}", f"--tag={COMPLETE}"):
        size = dig(snapshot, "summary", "total_bytes_processed")
        print(json.dumps({"id": snapshot["short_id"], "time": snapshot["time"], "bytes": size}))
    return "listed"


def _open_or_create(restic: Restic) -> None:
    try:
        restic.open()
    except ResticError as error:
        if error.code != NO_REPOSITORY:
            raise
        restic.run("init")
    # This removes only the locks of runs that have long been dead.
    restic.run("unlock")


def _copy(restic: Restic, own: list[str], data: Path, patterns: list[str]) -> str:
    """Saves a snapshot, marks it as complete, and returns its ID."""
    excluded = (f"--exclude={data if pattern[0] == '/' else ''}{pattern}" for pattern in (f"/{_NOT_DATA}", *patterns))
    earlier = {each["id"] for each in restic.snapshots(*own)}
    try:
        restic.run("backup", "--quiet", "--retry-lock=10m", *own, *excluded, str(data))
    except ResticError as error:
        if error.code == PARTIAL:
            raise RefusedError(f"some files could not be read, so the copy does not count: {error}") from None
        raise
    saved = next(each["id"] for each in restic.snapshots(*own) if each["id"] not in earlier)
    restic.run("tag", "--retry-lock=10m", f"--add={COMPLETE}", saved)
    # A new tag gives the snapshot a new ID.
    return str(next(each["short_id"] for each in restic.snapshots(*own) if each.get("original") == saved))


def _apply_retention(restic: Restic, own: list[str], keep: dict[str, int]) -> None:
    if partial := [each["id"] for each in restic.snapshots(*own) if COMPLETE not in each["tags"]]:
        restic.run("forget", *partial)
    restic.run("forget", "--prune", "--group-by=", *own, *(f"--keep-{period}={keep[period]}" for period in keep))


def _run_in_app(client: Client, options: Json, when: str) -> None:
    """Runs the command in each of the app's containers that is running."""
    if not (command := options.get(when)):
        return
    target = options["target"]
    named = [client.get(Ref(POD, client.namespace, target["pod"]))] if target["pod"] else None
    for pod in filter(None, named or labelled_pods(client, client.namespace, target["labels"])):
        states = {part["name"]: part["state"] for part in dig(pod, "status", "containerStatuses", default=[])}
        if dig(states, target["container"], "running"):
            try:
                streams.run(client, Ref.to(POD, pod), target["container"], command)
            except ApiError as error:
                raise RefusedError(f"the command `{when}`: {str(error)[-500:]}") from None


def _failure_of(step: Callable[[], None], prefix: str = "") -> str | None:
    try:
        step()
    except (ApiError, RefusedError, ResticError) as error:
        return f"{prefix}{error}"
    return None


def main(task: str, options: Json, data: Path, message: Path) -> int:
    tasks: dict[str, Callable[[], str]] = {
        "backup": lambda: back_up(options, data, connect()),
        "restore": lambda: restore(options, data),
        "list": lambda: list_snapshots(options),
    }
    try:
        said, code = tasks[task](), 0
    except (ApiError, NoClusterError, OSError, RefusedError, ResticError) as error:
        said = redacted("; ".join([str(error), *getattr(error, "__notes__", [])]))
        # An app waits for its restore, while a backup has its next time.
        is_passing = isinstance(error, ResticError) and error.code is None and task == "restore"
        code = 1 if is_passing else FAILED
    print(said, file=sys.stderr)
    with suppress(OSError):
        message.write_text(said)
    return code


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("the pod was stopped"))
    sys.exit(main(sys.argv[1], json.loads(sys.argv[2]), Path(DATA), Path("/dev/termination-log")))
