"""The real waker, with its own ServiceAccount, between real clients and the real daemon."""

import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from tests.components.gameserver.games import GAME, RESTRICTED, game
from tests.support.cluster import Cluster
from tests.support.role import kubeconfig_of
from tests.support.waiting import until
from tests.support.waker import phase, put_to_sleep, waker
from upkeep.components.sleep.programs.waker import MOST_CONNECTIONS
from upkeep.kube.errors import ApiError
from upkeep.kube.types import CONFIG_MAP, POD, SECRET

WAKER, APP = "127.61.0.1", "127.61.0.2"


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.sendall(b"welcome ")
        while data := self.request.recv(65536):
            self.request.sendall(data)


@pytest.fixture
def port():
    """That of an app that speaks first, and then echoes."""
    with socketserver.ThreadingTCPServer((APP, 0), Echo) as server:
        server.socket.listen(1024)
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


@contextmanager
def sleeping(cluster, port, folder, **sleep):
    ports = [{"port": port}, {"port": port, "protocol": "UDP"}]
    cluster.create(GAME, "app", spec=game({"ports": ports}, sleep={"after": "1h", **sleep}))
    cluster.ready(GAME, "app")
    put_to_sleep(cluster, GAME, "app")
    with waker(cluster, "app", folder, WAKER, APP) as process:
        yield process


def connected(port):
    return socket.create_connection((WAKER, port), 60)


def answer(client):
    client.shutdown(socket.SHUT_WR)
    return b"".join(iter(lambda: client.recv(65536), b""))


def sockets(process):
    return sum(each.status == "ESTABLISHED" and each.laddr.ip == WAKER for each in process.net_connections())


def test_only_the_greeting_wakes_a_game_and_its_connection_is_served_whole(cluster, port, tmp_path):
    upload = bytes(range(256)) * 20_000
    with sleeping(cluster, port, tmp_path, greeting="4f45"), socket.socket(type=socket.SOCK_DGRAM) as player:
        player.sendto(b"a server list", (WAKER, port))
        for probe in (b"", b"O", b"GET /"):
            with connected(port) as scanner:
                scanner.sendall(probe)
                assert answer(scanner) == b""
        assert cluster.get(CONFIG_MAP, "app-waker")["data"]["request"] == "sleep"

        player.sendto(b"OE", (WAKER, port))
        until(lambda: cluster.get(CONFIG_MAP, "app-waker")["data"]["request"] == "busy")
        assert phase(cluster, "app") == "Awake"

        with connected(port) as client, ThreadPoolExecutor() as thread:
            client.sendall(b"O")
            sending = thread.submit(lambda: (client.sendall(b"E" + upload), client.shutdown(socket.SHUT_WR)))
            assert b"".join(iter(lambda: client.recv(65536), b"")) == b"welcome OE" + upload
            sending.result()


@pytest.mark.slow
def test_connections_past_the_limit_wait_their_turn_in_little_memory(cluster, port, tmp_path):
    with sleeping(cluster, port, tmp_path) as process, ExitStack() as stack:
        with connected(port) as check:
            assert answer(check) == b""
        cluster.annotate(GAME, "app", {"upkeep.dev/paused": "true"})
        cluster.when(GAME, "app", "Ready", "Paused", status="False")
        assert cluster.get(CONFIG_MAP, "app-waker")["data"]["request"] == "sleep"

        # They say nothing, as to a server that speaks first.
        clients = [stack.enter_context(connected(port)) for _ in range(MOST_CONNECTIONS + 100)]
        until(lambda: cluster.get(CONFIG_MAP, "app-waker")["data"]["request"] == "wake")
        assert sockets(process) == MOST_CONNECTIONS + 1
        assert cluster.get(POD, "app") is None
        cluster.annotate(GAME, "app", {"upkeep.dev/paused": None})

        assert {client.recv(8) for client in clients[:MOST_CONNECTIONS]} == {b"welcome "}
        assert process.memory_info().rss < 30 * 2**20
        for client in clients[:MOST_CONNECTIONS]:
            client.close()
        assert {client.recv(8) for client in clients[MOST_CONNECTIONS:]} == {b"welcome "}


@pytest.mark.slow
def test_a_replaced_waker_ends_after_its_last_connection(cluster, port, tmp_path):
    with sleeping(cluster, port, tmp_path) as process:
        process.terminate()
        with connected(port) as client:
            client.sendall(b"hello")
            assert answer(client) == b"welcome hello"

        assert process.wait(60) == 0


def test_the_waker_passes_pod_security_and_may_touch_only_its_own_object(cluster):
    cluster.kubectl("label", "namespace", cluster.namespace, "pod-security.kubernetes.io/enforce=restricted")
    for name in ("app", "other"):
        cluster.create(GAME, name, spec=game({"run_as_user": 1000}, sleep={"after": "1h"}, pod_template=RESTRICTED))
    for name in ("app", "other"):
        cluster.ready(GAME, name)
    put_to_sleep(cluster, GAME, "app")
    own = Cluster(kubeconfig_of(cluster, cluster.namespace, "app-waker"), cluster.namespace)

    assert own.patch(CONFIG_MAP, "app-waker", data={"request": "wake"})
    for attempt in (
        lambda: own.patch(CONFIG_MAP, "other-waker", data={"request": "idle"}),
        lambda: own.select(CONFIG_MAP),
        lambda: own.select(SECRET),
        lambda: own.get(GAME, "app"),
        lambda: own.get(POD, "app"),
    ):
        with pytest.raises(ApiError, match="forbidden"):
            attempt()
