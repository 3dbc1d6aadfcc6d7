import base64
import hashlib
import socket
from contextlib import suppress

import urllib3

from tests.components.gameserver.games import BROWSER, GAME, TCP, UDP, game
from tests.e2e.node.traefik import APIS
from tests.support.cluster import Cluster, uid
from tests.support.waiting import until
from upkeep.kube.types import POD, SECRET, SERVICE

PASSWORD = "-a 'long' $(password)"
LOGIN = urllib3.make_headers(basic_auth=f"admin:{PASSWORD}")

# Echoes on both protocols, and saves only when it is asked to stop.
SERVER = """#!/bin/sh
trap 'sleep 1; echo saved >>world; exit' TERM
socat TCP4-LISTEN:7777,fork,reuseaddr PIPE &
socat UDP4-RECVFROM:7777,fork PIPE &
wait
"""
# Takes File Browser's commands, and serves its root below /files to the user that was added.
STAND_IN = """#!/bin/sh
set -eu
for argument; do
  case $argument in --port=*) port=${argument#*=} ;; --root=*) root=${argument#*=} ;; esac
done
case $1 in
  config) touch "$FB_DATABASE" ;;
  users) shift $(($# - 2)); echo "/files:$1:$(httpd -m "$2")" >>"$FB_DATABASE" ;;
  *) cd /database; touch health; ln -s "$root" files; exec httpd -f -p "$port" -c "$FB_DATABASE" ;;
esac
"""


def echoing_game(node, **spec):
    image = node.image("game", programs=["socat"], files={"/bin/game": SERVER}, entrypoint=["game"])
    return game({"image": image, "image_pull_policy": "Never", "ports": [TCP, UDP]}, **spec)


def echoes(port):
    host, _, number = port["address"].rpartition(":")
    type_ = {"TCP": socket.SOCK_STREAM, "UDP": socket.SOCK_DGRAM}[port["protocol"]]
    with suppress(OSError), socket.socket(type=type_) as player:
        player.settimeout(1)
        player.connect((host, int(number)))
        player.send(b"hello")
        return player.recv(16) == b"hello"


def switch(cluster, on):
    cluster.patch(GAME, "game", spec={"server": {"on": on}})
    return cluster.when(GAME, "game", "Ready", "Running" if on else "Off", status=str(on))


def test_packets_reach_the_addresses_in_the_status_and_the_world_survives_off_and_on(cluster, node):
    cluster.create(GAME, "game", spec=echoing_game(node))
    ports = cluster.ready(GAME, "game")["status"]["server"]["ports"]
    assert [port["protocol"] for port in ports] == ["TCP", "UDP"]
    until(lambda: all(map(echoes, ports)))

    switch(cluster, on=False)

    assert switch(cluster, on=True)["status"]["server"]["ports"] == ports
    until(lambda: all(map(echoes, ports)))
    assert cluster.kubectl("exec", "game", "--", "cat", "world").stdout == "saved\n"


def test_the_browser_serves_the_world_on_and_off_and_never_to_an_anonymous_request(cluster, node, traefik):
    def fetch(path, headers=None):
        return traefik.request(BROWSER["host"], path, headers)

    image = node.image("filebrowser", files={"/bin/filebrowser": STAND_IN})
    hashed = base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode()
    default = Cluster(node.kubeconfig)
    default.create(SECRET, "users", stringData={"users": f"admin:{{SHA}}{hashed}"})
    default.create(APIS["Middleware"], "auth", spec={"basicAuth": {"secret": "users"}})
    cluster.create(SECRET, "login", stringData={"password": PASSWORD})
    cluster.create(GAME, "game", spec=echoing_game(node))
    cluster.ready(GAME, "game")
    pod = uid(cluster.get(POD, "game"))
    cluster.kubectl("exec", "game", "--", "sh", "-c", "echo built >world")

    cluster.patch(GAME, "game", spec={"browser": BROWSER | {"image": image, "ingress_route": {}}})

    cluster.ready(GAME, "game")
    until(lambda: fetch("/files/world", LOGIN).data == b"built\n")
    assert uid(cluster.get(POD, "game")) == pod
    # The browser itself leaves this path open, so the refusal is the middleware's.
    assert fetch("/health").status == 401
    service = cluster.get(SERVICE, "game-browser")["spec"]["clusterIP"]
    direct = cluster.kubectl("exec", "game", "--", "wget", "-O-", f"http://{service}/files/world", check=False)
    assert "401" in direct.stderr
    cluster.kubectl("exec", "game-browser", "--", "touch", "/srv/upload")

    switch(cluster, on=False)
    assert fetch("/files/world", LOGIN).data == b"built\nsaved\n"

    cluster.patch(GAME, "game", spec={"browser": {"ingress_route": None}})
    until(lambda: fetch("/health").status == 200)
    assert fetch("/files/world").status == 401
