"""Converges objects thousands of times, and fails unless all that the daemon holds stays flat.

Run it in the checkout with nothing else running: python -m benchmarks.soak [CONVERGES]
"""

import argparse
import itertools
import os
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import psutil

from benchmarks.speed.apps import Apps
from tests.faults import litter, oracle
from tests.faults.specs import SPECS
from tests.faults.world import World
from tests.support.cluster import Cluster
from tests.support.daemon import Daemon
from tests.support.upstream import Upstream
from tests.support.waiting import until
from upkeep.kube.types import NAMESPACE, SECRET
from upkeep.sandbox.cluster import Sandbox

Sample = dict[str, float]

# What each measure may gain, whatever its size. Beyond that it may gain 5%.
SLACK: Sample = {
    "Memory, all processes (MiB)": 8,
    "Memory, the daemon (MiB)": 2,
    "File descriptors": 4,
    "Threads of the daemon": 2,
    "Processes": 0.5,
    "Scratch folder (KiB)": 16,
    "Scratch folder (entries)": 2,
    "State (KiB)": 2,
    "State (Secrets)": 0.5,
}
_SHARE = 0.05
# They have no pods to wait for, so they add many converges quickly.
_SMALL_APPS = [f"small-{number}" for number in range(50)]


def measure(daemon: Daemon, states: Cluster) -> Sample:
    processes = [daemon.process, *daemon.descendants(), *litter.orphans(daemon.scratch, [daemon.process])]
    memory, descriptors = {}, 0
    for process in processes:
        with suppress(psutil.Error):
            memory[process] = process.memory_full_info().pss / 2**20
            descriptors += process.num_fds()
    entries = [Path(folder, name) for folder, folders, files in os.walk(daemon.scratch) for name in folders + files]
    secrets = states.select(SECRET)
    values = (
        sum(memory.values()),
        daemon.process.memory_info().rss / 2**20,
        descriptors,
        daemon.process.num_threads(),
        len(processes),
        sum(entry.lstat().st_size for entry in entries) / 2**10,
        len(entries),
        sum(len(value) for secret in secrets for value in secret["data"].values()) * 0.75 / 2**10,
        len(secrets),
    )
    return dict(zip(SLACK, values, strict=True))


def trends(samples: list[Sample]) -> dict[str, tuple[float, float, bool]]:
    """Returns each measure's early and late level, and whether it is flat.

    The first fifth is warm-up. Each half of the rest spans several worker restarts, so the medians show a leak
    and not the normal growth of one worker.
    """
    warm = samples[len(samples) // 5 :]
    halves = warm[: len(warm) // 2], warm[len(warm) // 2 :]
    levels = {name: [statistics.median(sample[name] for sample in half) for half in halves] for name in SLACK}
    return {name: (old, new, new - old <= max(SLACK[name], old * _SHARE)) for name, (old, new) in levels.items()}


def expire_events(cluster: Cluster) -> None:
    """Deletes all Events, as the API server does after an hour.

    A provider caches those of each namespace that it writes to, so in a shorter soak they would look like a leak.
    """
    for namespace in cluster.select(NAMESPACE):
        cluster.kubectl("delete", f"--raw=/api/v1/namespaces/{namespace['metadata']['name']}/events")


def soak(sandbox: Sandbox, upstream: Upstream, converges: int) -> list[Sample]:
    """Runs rounds until `converges` is reached. Each edits every object, takes a sample at rest, and replaces one."""
    cluster, states = Cluster(sandbox.kubeconfig), Cluster(sandbox.kubeconfig, oracle.STATE_NAMESPACE)
    cluster.install_crds()
    world, samples = World(cluster, upstream, Random(1)), []
    slots = [next(slot for slot in world.slots if slot.kind == kind) for kind in SPECS]
    # So that each deletion leaves nothing.
    for slot in slots:
        slot.retains = False
        slot.deletes_volumes = True

    def settle() -> None:
        def clean() -> bool:
            time.sleep(0.1)
            findings = oracle.check(world)
            assert not findings, findings
            return True

        until(clean, 300)

    with Daemon(sandbox) as daemon:
        apps = Apps(cluster.in_new_namespace("small"))
        apps.create(*_SMALL_APPS)
        for number in itertools.count(1):
            for slot in slots:
                world.write(slot)
            for edited in [apps.send_edit(name) for name in _SMALL_APPS]:
                apps.await_ready(edited)
            settle()
            samples.append(measure(daemon, states))
            done = world.changes.total() + (number + 1) * len(_SMALL_APPS)
            print(f"{done:5} converges:", *(f"{value:7.0f}" for value in samples[-1].values()), flush=True)
            if done >= converges:
                break
            expire_events(cluster)
            # A leak by name or UID shows only if those change.
            world.delete(leaving := slots[number % len(slots)])
            settle()
            leaving.name = f"{leaving.name.partition('--')[0]}--{number}"
        print(f"{done} converges took {daemon.engine_runs:.0f} engine runs")
    apps.stop.set()
    return samples


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.soak", description=__doc__)
    parser.add_argument("converges", type=int, nargs="?", default=2000, help="creations, edits and deletions")
    if (converges := parser.parse_args().converges) < 300:
        parser.error("a trend takes at least 300 converges")
    litter.adopt_orphans()
    with tempfile.TemporaryDirectory() as folder, Sandbox(Path(folder, "sandbox")) as sandbox, Upstream() as upstream:
        samples = soak(sandbox, upstream, converges)

    print("\n| Measure | Early | Late | Peak | Verdict |\n| --- | --- | --- | --- | --- |")
    results = trends(samples)
    for name, (early, late, flat) in results.items():
        peak = max(sample[name] for sample in samples)
        print(f"| {name} | {early:.0f} | {late:.0f} | {peak:.0f} | {'flat' if flat else 'GROWS'} |")
    if not all(flat for _, _, flat in results.values()):
        sys.exit("not flat")


if __name__ == "__main__":
    main()
