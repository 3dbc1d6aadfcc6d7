"""Measures an operator's CPU, memory and API writes."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.support.cluster import Cluster

_SAMPLE_SECONDS = 0.5


@dataclass
class Usage:
    cpu_seconds: dict[str, float] = field(default_factory=dict)
    mib_at_peak: dict[str, float] = field(default_factory=dict)

    @property
    def peak_mib(self) -> float:
        return sum(self.mib_at_peak.values())


def tree(root: psutil.Process) -> list[psutil.Process]:
    return [root, *root.children(recursive=True)]


def memory_mib(root: psutil.Process) -> float:
    return sum(_mib_by_program(root).values())


def _mib_by_program(root: psutil.Process) -> dict[str, float]:
    """Returns the process tree's proportional memory, in which shared pages count once."""
    sizes: Counter[str] = Counter()
    for process in tree(root):
        with suppress(psutil.Error):
            sizes["operator" if process == root else process.name()] += process.memory_full_info().pss
    return {name: size / 2**20 for name, size in sizes.items()}


def cpu_seconds(root: psutil.Process) -> float:
    return sum(_cpu_by_program(root).values())


def _cpu_by_program(root: psutil.Process) -> defaultdict[str, float]:
    """Returns the process tree's CPU time. That of children that have exited is under `ended`."""
    seconds: defaultdict[str, float] = defaultdict(float)
    for process in tree(root):
        with suppress(psutil.Error):
            times = process.cpu_times()
            seconds["operator" if process == root else process.name()] += times.user + times.system
            seconds["ended"] += times.children_user + times.children_system
    return seconds


@contextmanager
def measured(root: psutil.Process) -> Iterator[Usage]:
    usage, done, before = Usage(), threading.Event(), _cpu_by_program(root)

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            usage.mib_at_peak = max(usage.mib_at_peak, _mib_by_program(root), key=lambda mib: sum(mib.values()))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield usage
    finally:
        done.set()
        sampler.join()
        after = _cpu_by_program(root)
        usage.cpu_seconds = {name: after[name] - before[name] for name in after | before}


def api_writes(cluster: Cluster) -> int:
    """Returns the API server's count of all writes, except to Leases."""
    lines = cluster.kubectl("get", "--raw", "/metrics").stdout.splitlines()
    text = "".join(f"{line}\n" for line in lines if line.startswith("apiserver_request_total"))
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    writes = [sample for sample in samples if sample.labels["verb"] in ("POST", "PUT", "PATCH", "APPLY", "DELETE")]
    assert writes
    return int(sum(sample.value for sample in writes if sample.labels["resource"] != "leases"))
