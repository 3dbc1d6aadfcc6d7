"""The real `upkeep run`, as a process of a sandbox."""

import itertools
import re
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from tests.support.waiting import until

_numbers = itertools.count()


class Daemon:
    def __init__(self, sandbox, *flags, env=None, wait=True, python=sys.executable):
        name = f"daemon-{next(_numbers)}"
        self.scratch = sandbox.folder / "tmp"
        self.scratch.mkdir(exist_ok=True)
        command = [
            str(python),
            "-P",
            "-m",
            "upkeep.cli",
            "run",
            "--http-port=0",
            "--log-level=debug",
            *flags,
        ]
        self.process = psutil.Process(sandbox.spawn(name, command, {"TMPDIR": str(self.scratch), **(env or {})}))
        self._log = sandbox.log(name)
        if wait:
            until(lambda: self.is_ready)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    @cached_property
    def _url(self):
        found = re.search(r"metrics at (http://[\d.:]+)", self.log)
        assert found, self.log
        return found[1]

    @property
    def is_ready(self):
        return self.fetch("/readyz").status == 200

    @property
    def log(self):
        return self._log.read_text()

    def fetch(self, path):
        return urllib3.request("GET", self._url + path, retries=False)

    def metric(self, metric, /, **labels):
        """The sum of the series that have those labels."""
        families = text_string_to_metric_families(self.fetch("/metrics").data.decode())
        samples = [sample for family in families for sample in family.samples if sample.name == metric]
        values = [sample.value for sample in samples if labels.items() <= sample.labels.items()]
        assert values, f"no {metric} with {labels}"
        return sum(values)

    @property
    def engine_runs(self):
        return self.metric("upkeep_engine_runs_total")

    def runs_in(self, cluster):
        """Runs for the objects of one namespace, since tests share the daemon."""
        return len(re.findall(rf"/{cluster.namespace}/\S+: running the engine", self.log))

    def descendants(self, name=None):
        found = []
        for process in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if name in (None, process.name()):
                    found.append(process)
        return found

    def stop(self):
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
        until(lambda: has_ended(self.process))


def is_waiting(process):
    """Whether it is a CLI that was started ahead of its run, and has no stack yet."""
    with suppress(psutil.Error, OSError):
        folder = Path(process.cwd())
        return process.name() == "pulumi" and folder.name == "next" and not any(folder.glob("Pulumi.*.yaml"))
    return False


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
