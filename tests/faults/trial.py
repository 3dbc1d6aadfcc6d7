"""What every fault works with: the parts of the rig, a way to wait, and a way to catch a run in the act."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from tests.faults import oracle
from tests.faults.fleet import Fleet
from tests.faults.litter import PROVIDER
from tests.faults.proxy import Proxy
from tests.faults.scratch import Scratch
from tests.faults.world import World
from tests.support.daemon import has_ended
from upkeep.sandbox.cluster import Sandbox


class TrialError(Exception):
    """A fault did not strike, or the daemons did not recover from it."""


@dataclass
class Trial:
    sandbox: Sandbox
    proxy: Proxy
    scratch: Scratch
    fleet: Fleet
    world: World
    run_timeout: float
    patience: float
    struck_at: float = field(default_factory=time.monotonic)

    @property
    def random(self):
        return self.world.random

    def start_clock(self):
        self.struck_at = time.monotonic()

    def poll(self, check, seconds, pause=0.05):
        """The first true result of `check`, or None after so many seconds. Dead daemons are restarted meanwhile."""
        deadline = time.monotonic() + seconds
        while not (result := check()) and time.monotonic() < deadline:
            self.fleet.revive()
            time.sleep(pause)
        return result or None

    def expect(self, what, check):
        if result := self.poll(check, self.patience):
            return result
        raise TrialError(f"after {self.patience:g} s, this has still not happened: {what}")

    def settle(self):
        """Wait until every invariant holds."""
        findings = []

        def clean():
            findings[:] = oracle.check(self.world) or self.fleet.check()
            return not findings

        if not self.poll(clean, self.patience / 4, pause=0.25):
            print(f"\n    still waiting: {findings[0][:200]}", flush=True)
            if not self.poll(clean, self.patience * 3 / 4, pause=0.25):
                raise TrialError("\n  ".join([f"after {self.patience:g} s:", *findings]))
        self.world.settled()

    def catch(self, role, change=None):
        """Stop the daemon, worker, CLI or provider at a random moment of a run. Returns the daemon and its run."""
        latest = 0.5
        for _ in range(20):
            (change or self.world.stir)()
            if not (runs := self.poll(self.fleet.runs, self.run_timeout, pause=0.02)):
                continue
            daemon, cli = self.random.choice(runs)
            time.sleep(self.random.uniform(0, latest))
            with suppress(psutil.NoSuchProcess, StopIteration):
                run = self._processes(daemon, cli, role)
                run[role].suspend()
                if not has_ended(cli) and not has_ended(run[role]):
                    self.start_clock()
                    return daemon, run
                run[role].resume()
            latest /= 2
        raise TrialError(f"no run was caught with a live {role}")

    def _processes(self, daemon, cli, role):
        worker = next(parent for parent in cli.parents() if parent.ppid() == daemon.process.pid)
        run = {"daemon": daemon.process, "worker": worker, "cli": cli}
        while role not in run:
            if has_ended(cli):
                raise psutil.NoSuchProcess(cli.pid)
            run.update((role, one) for one in worker.children(recursive=True) if one.name() == PROVIDER)
            time.sleep(0.01)
        return run
