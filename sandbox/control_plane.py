"""The command lines of etcd and the Kubernetes control plane."""

import random
import socket
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from upkeep.sandbox.errors import SandboxError

# The client's default of 20 to 50 requests a second would be what a benchmark measures.
_UNTHROTTLED = ("--kube-api-qps=1000", "--kube-api-burst=2000")


@dataclass(frozen=True)
class Ports:
    api_server: int
    etcd: int
    etcd_peer: int

    @classmethod
    def free(cls) -> Self:
        # Below the ephemeral range, where an outgoing connection could take a stopped API server's port.
        candidates = filter(_is_free, random.SystemRandom().sample(range(20000, 30000), 100))
        ports = list(islice(candidates, 3))
        if len(ports) < 3:
            raise SandboxError("found no free ports on 127.0.0.1. Is the loopback interface up?")
        return cls(*ports)

    @property
    def server(self) -> str:
        return f"https://127.0.0.1:{self.api_server}"


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def etcd(folder: Path, ports: Ports) -> list[str]:
    pki = folder / "pki"
    clients, peers = f"https://127.0.0.1:{ports.etcd}", f"https://127.0.0.1:{ports.etcd_peer}"
    tls = [
        f"cert-file={pki}/etcd.crt",
        f"key-file={pki}/etcd.key",
        f"trusted-ca-file={pki}/etcd-ca.crt",
        "client-cert-auth",
    ]
    return [
        "etcd",
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
        *(f"--{flag}" for flag in tls),
        *(f"--peer-{flag}" for flag in tls),
        "--unsafe-no-fsync",
        "--logger=zap",
        # Even a single member waits for an election before it serves.
        "--heartbeat-interval=50",
        "--election-timeout=250",
    ]


def api_server(folder: Path, ports: Ports) -> list[str]:
    pki = folder / "pki"
    return [
        "kube-apiserver",
        "--bind-address=127.0.0.1",
        f"--secure-port={ports.api_server}",
        # Without an address it looks for a default route, and Endpoints may not hold a loopback one.
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--tls-cert-file={pki}/api-server.crt",
        f"--tls-private-key-file={pki}/api-server.key",
        f"--client-ca-file={pki}/ca.crt",
        "--anonymous-auth=false",
        "--authorization-mode=RBAC",
        f"--etcd-servers=https://127.0.0.1:{ports.etcd}",
        f"--etcd-cafile={pki}/etcd-ca.crt",
        f"--etcd-certfile={pki}/etcd.crt",
        f"--etcd-keyfile={pki}/etcd.key",
        "--service-account-issuer=https://kubernetes.default.svc",
        f"--service-account-key-file={pki}/service-accounts.key",
        f"--service-account-signing-key-file={pki}/service-accounts.key",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--service-node-port-range=30000-39999",
        "--allow-privileged",
        # Streamed lists need progress reports that etcd 3.4.16 lacks: watches of a quiet kind would time out.
        "--feature-gates=WatchList=false",
        # Only the node lifecycle controller would lift this plugin's taint, and it is off.
        "--disable-admission-plugins=TaintNodesByCondition",
        # The nodes have no such address, so `kubectl logs` fails at once instead of dialling a made-up IP.
        "--kubelet-preferred-address-types=InternalDNS",
    ]


def controller_manager(folder: Path) -> list[str]:
    return [
        "kube-controller-manager",
        *_client(folder),
        # Simulated nodes then need no heartbeat, and stay Ready through an outage or a laptop's sleep.
        "--controllers=*,-node-lifecycle-controller",
        f"--service-account-private-key-file={folder}/pki/service-accounts.key",
        f"--root-ca-file={folder}/pki/ca.crt",
        f"--flex-volume-plugin-dir={folder}/volume-plugins",
        # A volume that races its claim is bound only by the next resync, 15 seconds away by default.
        "--pvclaimbinder-sync-period=3s",
    ]


def scheduler(folder: Path) -> list[str]:
    # A pod can miss the binding of its claim, and by default is then tried again only after five minutes.
    return ["kube-scheduler", *_client(folder), "--pod-max-in-unschedulable-pods-duration=1s"]


def _client(folder: Path) -> list[str]:
    return [f"--kubeconfig={folder}/kubeconfig", "--leader-elect=false", "--secure-port=0", *_UNTHROTTLED]
