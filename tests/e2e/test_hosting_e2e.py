"""Hosting real games: Minetest, OpenTTD, and copyparty from upkeep's image."""

import base64
import ctypes
import hashlib
import os
import pty
import select
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import urllib3

from tests.components.gameserver.games import BROWSER, GAME, RESTRICTED, TCP, UDP, game, node_ports
from tests.e2e import minetest
from tests.e2e.node.traefik import APIS
from tests.support.cluster import Cluster, uid
from tests.support.command import UPKEEP, Terminal
from tests.support.waiting import until
from upkeep.kube.types import NAMESPACE, POD, SECRET, SERVICE

PASSWORD = "-a 'long':  # ${password}"
OPENTTD = """#!/bin/sh
printf '[network]\\nserver_game_type = local\\n[game_creation]\\nmap_x = 6\\nmap_y = 6\\n' >openttd.cfg
exec /usr/games/openttd -D -x -c "$PWD/openttd.cfg"
"""
# Runs each line of its console, and ends at Ctrl-C or at the end of its input.
SHELL = '#!/bin/sh\ntrap exit INT TERM\nwhile read -r line; do eval "$line"; done\n'


@pytest.fixture(scope="module")
def openttd(node):
    trees = ["/usr/share/games/openttd"]
    image = node.image("openttd", programs=["/usr/games/openttd"], trees=trees, files={"/start": OPENTTD})
    return {"image": image, "image_pull_policy": "Never", "command": ["/start"], "run_as_user": 1000}


@pytest.fixture(scope="module")
def shell(node):
    image = node.image("shell", programs=["socat"], files={"/start": SHELL}, entrypoint=["/start"])
    return {"image": image, "image_pull_policy": "Never", "termination_grace_period_seconds": 2}


def login(password=PASSWORD, user="admin"):
    return urllib3.make_headers(basic_auth=f"{user}:{password}")


def over_https(traefik, path, headers=None, method="GET", body=None):
    """Traefik speaks both protocols on its one port. Its own certificate is self-signed."""
    url = traefik.url.replace("http:", "https:") + path
    headers = {"Host": BROWSER["host"], **(headers or {})}
    with urllib3.PoolManager(cert_reqs="CERT_NONE") as pool:
        return pool.request(method, url, body=body, headers=headers, retries=False, timeout=10)


def restrict(cluster):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.patch(NAMESPACE, cluster.namespace, metadata={"labels": labels})


def life(cluster):
    """Changes when the game restarts or exits."""
    pod = cluster.get(POD, "game")
    return uid(pod), cluster.kubectl("exec", "game", "--", "cut", "-d ", "-f22", "/proc/1/stat").stdout


@contextmanager
def machine(number):
    """Another network namespace with a link to the node. Gives its address, and a way to call a function in it."""
    # Pods have no default route, so these come from the part of the Service range that is not handed out.
    name, near, far = f"player{number}", f"10.96.0.{97 + 4 * number}", f"10.96.0.{98 + 4 * number}"
    for command in (
        f"netns add {name}",
        f"link add {name} up type veth peer name eth0 netns {name}",
        f"address add {near}/30 dev {name}",
        f"-n {name} address add {far}/30 dev eth0",
        f"-n {name} link set eth0 up",
        f"-n {name} route add default via {near}",
    ):
        subprocess.run(["ip", *command.split()], check=True)

    def enter():
        with Path("/run/netns", name).open() as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0

    try:
        with ThreadPoolExecutor(1, initializer=enter) as thread:
            yield far, lambda function, *arguments: thread.submit(function, *arguments).result()
    finally:
        subprocess.run(["ip", "link", "delete", name], check=True)
        subprocess.run(["ip", "netns", "delete", name], check=True)


def test_two_players_on_a_fixed_port_show_two_addresses_and_share_a_world(cluster, node):
    def play(name):
        with minetest.joined(address, name) as player:
            found = player.find_block()
            player.place_block()
            return player.address_seen(), found

    ports = [{"port": minetest.PORT, "protocol": "UDP", "node_port": 30030}]
    cluster.create(GAME, "game", spec=minetest.spec(minetest.image(node), {"ports": ports}, client_addresses=True))
    address = cluster.ready(GAME, "game", 40)["status"]["server"]["address"]

    assert address == f"{node.ip}:30030"
    with machine(1) as (first, on_first), machine(2) as (second, on_second):
        assert [on_first(play, "ada"), on_second(play, "bob")] == [(first, False), (second, True)]


def test_a_port_that_cannot_be_had_is_named_and_the_game_keeps_its_own(cluster, shell):
    def ask_for(number, **spec):
        cluster.patch(GAME, "game", spec={"server": {"ports": [TCP, UDP | {"node_port": number}]}, **spec})

    def held():
        return set(node_ports(cluster.get(SERVICE, "game")).values())

    cluster.create(SERVICE, "other", spec={"type": "NodePort", "ports": [{"port": 1, "nodePort": 30041}]})
    cluster.create(GAME, "game", spec=game(shell | {"ports": [TCP | {"node_port": 30040}, UDP]}))
    address = cluster.ready(GAME, "game", 40)["status"]["server"]["address"]
    before = life(cluster)

    for number, type_, cause in (80, "Stalled", "valid range"), (30041, "Reconciling", "already allocated"):
        ask_for(number)
        refused = cluster.when(GAME, "game", type_, saying=cause, seconds=15)
        assert (refused["status"]["server"]["address"], held()) == (address, {30040})

    cluster.delete(SERVICE, "other")
    until(lambda: held() == {30041}, 20)

    ask_for(None, service_type="LoadBalancer")
    cluster.when(GAME, "game", "Ready", saying="no address yet", seconds=15)
    given = '{"status": {"loadBalancer": {"ingress": [{"hostname": "play.example.com"}]}}}'
    cluster.kubectl("patch", "service", "game", "--subresource=status", "--type=merge", "-p", given)
    until(lambda: cluster.get(GAME, "game")["status"]["server"]["address"] == "play.example.com:7777", 15)
    assert (held(), life(cluster)) == ({30041}, before)


def test_a_game_is_ready_once_a_console_command_binds_its_port_and_no_key_ends_it(cluster, shell, tmp_path):
    terminal = Terminal(tmp_path, cluster)
    cluster.create(GAME, "game", spec=game(shell | {"ports": [UDP], "ready_udp_port": 7777}))
    cluster.when(GAME, "game", "Ready", saying="to bind UDP port 7777", status="False", seconds=40)
    before = life(cluster)

    assert terminal.run("console", "game", "echo", "$((6 * 7))").stdout == "42\n"
    cluster.when(GAME, "game", "Ready", "ProbeFailed", status="False", seconds=20)
    family = 6 if Path("/proc/net/udp6").exists() else 4
    terminal.run("console", "game", f"socat -u UDP{family}-RECV:7777 /dev/null & echo started")
    cluster.ready(GAME, "game", 15)

    for key in b"\x03", b"\x04":
        assert leave_console(terminal, key) == 0
    piped = subprocess.run(
        [*UPKEEP, "console", "game"], env=terminal.env, input=b"\x03\x04echo on", stdout=subprocess.PIPE
    )
    assert (piped.returncode, piped.stdout) == (0, b"on\n")
    assert life(cluster) == before


def leave_console(terminal, key):
    """Opens the console at a real terminal, has a line answered, presses the key and returns the exit code."""
    keyboard, device = pty.openpty()
    command, screen = ["setsid", "--ctty", "--wait", *UPKEEP, "console", "game"], b""
    with subprocess.Popen(command, env=terminal.env, stdin=device, stdout=device, stderr=device) as console:
        try:
            os.write(keyboard, b"echo $((6 * 7))\n")
            while b"42" not in screen:
                assert select.select([keyboard], [], [], 15)[0], screen
                screen += os.read(keyboard, 1024)
            os.write(keyboard, key)
            return console.wait(10)
        finally:
            console.kill()
            os.close(keyboard)
            os.close(device)


def test_openttd_answers_its_console_and_saves_at_a_stop_only_by_the_command(cluster, openttd, tmp_path):
    terminal = Terminal(tmp_path, cluster)
    restrict(cluster)
    server = openttd | {
        "env": [{"name": "HOME", "value": "/data"}],
        "ports": [{"port": 3979}],
        "ready_udp_port": 3979,
        "stop_command": 'save "$(HOME)$$"',
        "termination_grace_period_seconds": 6,
    }
    cluster.create(GAME, "game", spec=game(server, pod_template=RESTRICTED))
    cluster.ready(GAME, "game", 40)

    def saves():
        return cluster.kubectl("exec", "game", "--", "find", "-name", "*.sav", "-size", "+1").stdout.split()

    assert "Current/maximum clients" in terminal.run("console", "game", "server_info").stdout
    cluster.kubectl("attach", "-i", "game", stdin="save attached\n")
    until(lambda: saves() == ["./save/attached.sav"], 10)

    terminal.run("stop", "game", "--wait")
    assert "`upkeep start game` starts it" in terminal.run("console", "game", "help", code=1).stderr
    terminal.run("start", "game", "--wait")

    assert sorted(saves()) == ["./save/$(HOME)$$.sav", "./save/attached.sav"]


def test_a_file_goes_up_and_down_through_copyparty_only_with_the_password(cluster, shell, traefik, product_image):
    def fetch(headers=None):
        return traefik.request(BROWSER["host"], "/map.bin", headers)

    restrict(cluster)
    content = os.urandom(1 << 20)
    cluster.create(SECRET, "login", stringData={"password": PASSWORD})
    browser = BROWSER | {"plain_http": True}
    cluster.create(GAME, "game", spec=game(shell | {"run_as_user": 845}, browser=browser, pod_template=RESTRICTED))
    cluster.ready(GAME, "game", 40)
    until(lambda: traefik.request(BROWSER["host"]).status == 200, 15)

    assert traefik.request(BROWSER["host"], "/map.bin", login(), "PUT", content).status == 201
    assert fetch(login()).data == content
    assert traefik.request(BROWSER["host"], "/other", None, "PUT", b"no").status in (401, 403)
    assert {fetch(headers).status for headers in (None, login("wrong"), login(user="other"))} <= {401, 403}
    assert cluster.kubectl("exec", "game", "--", "ls", "-A").stdout == "map.bin\n"

    # Traefik's own address, unlike its node port, shows it who calls.
    proxy = f"http://{traefik.cluster.get(POD, 'traefik')['status']['podIP']}:8000/map.bin"

    def status(password):
        headers = {"Host": BROWSER["host"], **login(password)}
        return urllib3.PoolManager().request("GET", proxy, headers=headers, retries=False, timeout=10).status

    with machine(1) as (_, on_first), machine(2) as (_, on_second):
        for attempt in range(12):
            on_first(status, f"wrong {attempt}")
        assert (on_first(status, PASSWORD), on_second(status, PASSWORD)) == (403, 200)

    arguments = cluster.kubectl("exec", "game-browser", "--", "cat", "/proc/1/cmdline").stdout
    assert "'long'" not in arguments + cluster.kubectl("logs", "game-browser").stdout


@pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")
def test_by_default_the_browser_writes_as_the_games_user_and_only_over_https(cluster, shell, traefik, product_image):
    def in_game(script):
        return cluster.kubectl("exec", "game", "--", "sh", "-c", script).stdout.strip()

    cluster.create(SECRET, "login", stringData={"password": PASSWORD})
    cluster.create(GAME, "game", spec=game(shell, browser=BROWSER))
    url = cluster.ready(GAME, "game", 40)["status"]["browser"]["url"]

    # As an image does that stays root, and then one that hands its files to a user of its own.
    for user in ("0", "845"):
        in_game(f"mkdir -p -m 700 saves && chown -R {user} .")
        until(lambda user=user: over_https(traefik, f"/saves/{user}", login(), "PUT", b"map").status == 201, 30)
        assert in_game(f"stat -c %u saves/{user}") == user

    assert url == f"https://{BROWSER['host']}"
    assert traefik.request(BROWSER["host"], "/saves/0", login()).status == 404
    assert cluster.get(POD, "game-browser")["status"]["containerStatuses"][0]["restartCount"] == 0


@pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")
def test_an_ingress_route_serves_the_world_of_a_stopped_game_behind_the_middleware(
    cluster, node, shell, traefik, product_image
):
    hashed = base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode()
    default = Cluster(node.kubeconfig)
    default.create(SECRET, "users", stringData={"users": f"admin:{{SHA}}{hashed}"})
    default.create(APIS["Middleware"], "auth", spec={"basicAuth": {"secret": "users"}})
    cluster.create(SECRET, "login", stringData={"password": PASSWORD})
    cluster.create(GAME, "game", spec=game(shell))
    cluster.ready(GAME, "game", 40)
    cluster.kubectl("exec", "game", "--", "sh", "-c", "echo built >world")

    cluster.patch(GAME, "game", spec={"server": {"on": False}, "browser": BROWSER | {"ingress_route": {}}})

    cluster.when(GAME, "game", "Ready", "Off", status="False", seconds=40)
    until(lambda: over_https(traefik, "/world", login()).data == b"built\n", 15)
    # The browser itself would show its login page.
    assert over_https(traefik, "/").status == 401
    assert traefik.request(BROWSER["host"], "/world", login()).status == 404
