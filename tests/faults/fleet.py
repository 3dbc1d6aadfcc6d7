"""Two replicas for each shard, restarted as the kubelet would, with a token that can be rotated."""

import itertools
import json
from contextlib import suppress

import psutil
import urllib3
import yaml

from tests.faults import litter
from tests.faults.oracle import STATE_NAMESPACE
from tests.faults.world import SHARDS
from tests.support.cluster import Cluster
from tests.support.daemon import Daemon, has_ended, is_waiting
from tests.support.role import least_privileged_kubeconfig
from tests.support.waiting import until
from upkeep.components.operator.scope import Scope
from upkeep.kube.documents import dig
from upkeep.kube.types import LEASE, SECRET

WORKERS = 2


class Fleet:
    def __init__(self, sandbox, proxy, scratch, flags):
        self.flags, self.restarts = flags, 0
        self._sandbox, self._scratch = sandbox, scratch
        self.home = Cluster(sandbox.kubeconfig, STATE_NAMESPACE)
        self._kubeconfig = least_privileged_kubeconfig(self.home)
        self._token, self._serials = sandbox.folder / "token", itertools.count()
        self._anchor = None
        self.rotate_token()
        settings = yaml.safe_load(self._kubeconfig.read_text())
        settings["clusters"][0]["cluster"]["server"] = proxy.url
        settings["users"][0]["user"] = {"tokenFile": str(self._token)}
        self._kubeconfig.write_text(json.dumps(settings))
        self.replicas = {shard: [self._start(shard), self._start(shard)] for shard in SHARDS}

    @property
    def daemons(self):
        return [daemon for pair in self.replicas.values() for daemon in pair]

    @property
    def processes(self):
        return [daemon.process for daemon in self.daemons]

    def shard_of(self, daemon):
        return next(shard for shard, pair in self.replicas.items() if daemon in pair)

    def revive(self):
        for shard, pair in self.replicas.items():
            for index, daemon in enumerate(pair):
                if has_ended(daemon.process):
                    self.restarts += 1
                    pair[index] = self._start(shard)

    def kill(self, shard):
        """Ends both replicas. They stay down until the next `revive`."""
        for daemon in self.replicas[shard]:
            daemon.process.kill()
        until(lambda: all(has_ended(daemon.process) for daemon in self.replicas[shard]))

    def leader(self, shard):
        """The replica that the shard's Lease names, if it is one of ours."""
        holder = dig(self.home.get(LEASE, Scope(selector=f"shard={shard}").lease), "spec", "holderIdentity", default="")
        return next((daemon for daemon in self.replicas[shard] if f"_{daemon.process.pid}_" in holder), None)

    def rotate_token(self):
        """Revoke the token, and return it. Each is bound to a Secret, and dies with that."""
        old, anchor = self._anchor and self._token.read_text(), f"token-{next(self._serials)}"
        self.home.create(SECRET, anchor)
        binding = ["--bound-object-kind=Secret", f"--bound-object-name={anchor}", "--duration=24h"]
        fresh = self._token.with_suffix(".new")
        fresh.write_text(self.home.kubectl("create", "token", "upkeep", *binding).stdout.strip())
        fresh.replace(self._token)
        if self._anchor:
            self.home.delete(SECRET, self._anchor)
        self._anchor = anchor
        return old

    def check(self):
        """What is not right yet."""
        try:
            findings = [f"daemon {one.process.pid} is not ready" for one in self.daemons if not one.is_ready]
            for shard, pair in self.replicas.items():
                if findings or [one for one in pair if is_leading(one)] != [self.leader(shard)]:
                    return findings or [f"shard {shard} has not exactly one leader, named in its Lease"]
        except (AssertionError, urllib3.exceptions.HTTPError) as error:
            return [f"a daemon does not answer: {error}"]
        folder = self._scratch.folder
        return [*litter.stray_processes(folder, self.processes, WORKERS), *litter.stray_files(folder, self.processes)]

    def runs(self):
        """Each run under way, as its daemon and its CLI process."""
        found = []
        for daemon in self.daemons:
            with suppress(psutil.Error):
                found += [(daemon, cli) for cli in daemon.descendants("pulumi") if {"up", "destroy"} & {*cli.cmdline()}]
        return [(daemon, cli) for daemon, cli in found if not is_waiting(cli)]

    def _start(self, shard):
        env = {"KUBECONFIG": str(self._kubeconfig), "TMPDIR": str(self._scratch.folder)}
        flags = [f"--selector=shard={shard}", f"--workers={WORKERS}", *self.flags]
        return Daemon(self._sandbox, *flags, env=env, wait=False)


def is_leading(daemon):
    return daemon.metric("leader_election_master_status") == 1
