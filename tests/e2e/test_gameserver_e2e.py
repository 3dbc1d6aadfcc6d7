import socket
from contextlib import suppress

from tests.components.gameserver.games import GAME, TCP, UDP, game
from tests.support.waiting import until

# Echoes on both protocols, and saves only when it is asked to stop.
SERVER = """#!/bin/sh
trap 'sleep 1; echo saved >>world; exit' TERM
socat TCP4-LISTEN:7777,fork,reuseaddr PIPE &
socat UDP4-RECVFROM:7777,fork PIPE &
wait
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
