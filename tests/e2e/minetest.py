"""Debian's Minetest server as a game, and a real client for it."""

import queue
import subprocess
import time
from contextlib import contextmanager

from miney.luanticlient import LuantiClient

PORT = 30000
WORLD = "/world"

_SERVER = "/usr/lib/minetest/minetestserver"
_SHARE = "/usr/share/games/minetest"
_SETTINGS = "mg_name = singlenode\nserver_announce = false\nipv6_server = false\n"
# Each reply starts with "= ", which tells it from other chat.
_MOD = """
-- It answers once the place has been generated, which would otherwise overwrite a block.
local function command(name, answer)
  minetest.register_chatcommand(name, {func = function(player, x)
    local position = {x = tonumber(x) or 0, y = 5, z = 5}
    minetest.emerge_area(position, position, function()
      minetest.chat_send_player(player, "= " .. answer(player, position))
    end)
  end})
end
command("place", function(_, position)
  minetest.set_node(position, {name = "basenodes:stone"})
  return minetest.get_node(position).name
end)
command("find", function(_, position) return minetest.get_node(position).name end)
command("address", function(player) return minetest.get_player_ip(player) end)
"""
_BLOCK = "basenodes:stone"


def image(node):
    files = {"/etc/minetest.conf": _SETTINGS, f"{_SHARE}/games/devtest/mods/checks/init.lua": _MOD}
    files[f"{_SHARE}/games/devtest/mods/checks/mod.conf"] = "name = checks\n"
    start = [_SERVER, "--config", "/etc/minetest.conf", "--world", f"{WORLD}/w", "--gameid", "devtest", "--logfile", ""]
    trees = [f"{_SHARE}/builtin", f"{_SHARE}/games/devtest"]
    return node.image("minetest", programs=[_SERVER], trees=trees, files=files, entrypoint=start)


def spec(image, server=None, **fields):
    """A ServerManager's spec. The game saves every few seconds, and on SIGTERM."""
    running = {
        "on": True,
        "image": image,
        "image_pull_policy": "Never",
        "working_dir": WORLD,
        "run_as_user": 1000,
        "env": [{"name": "HOME", "value": WORLD}],
        "ports": [{"port": PORT, "protocol": "UDP"}],
        "ready_udp_port": PORT,
    }
    return {"storage": "1Gi", "server": running | (server or {}), **fields}


class Player(LuantiClient):
    def __init__(self, address, name):
        host, _, port = address.rpartition(":")
        super().__init__(host, int(port), name, "a password")
        self._chat = queue.Queue()
        self.command_handler.chat_message_handlers.append(self._chat.put)

    def send_init(self):
        # The server drops a greeting that comes before it has set up the peer, and gives no sign when it has.
        time.sleep(0.5)
        super().send_init()

    def place_block(self, x=5):
        assert self._ask(f"/place {x}") == _BLOCK

    def find_block(self, x=5):
        return self._ask(f"/find {x}") == _BLOCK

    def address_seen(self):
        return self._ask("/address")

    def _ask(self, command):
        self.send_chat_message(command)
        while not (line := self._chat.get(timeout=10)).startswith("= "):
            pass
        return line.removeprefix("= ")


@contextmanager
def own_client(address, folder, name):
    """Minetest's own client, with no window. It repeats its greeting for ten seconds, and then gives up."""
    host, _, port = address.rpartition(":")
    (folder / "client.conf").write_text("video_driver = null\nenable_shaders = false\nfps_max = 5\n")
    command = ["/usr/games/minetest", "--config", folder / "client.conf", "--go", "--address", host, "--port", port]
    with subprocess.Popen([*command, "--name", name, "--password", "a password"], env={"HOME": str(folder)}) as client:
        try:
            yield client
        finally:
            client.terminate()


@contextmanager
def joined(address, name="ada", *, register=True):
    """A player at a status's address. `register` must be false if the world knows the name already."""
    player = Player(address, name)
    # kube-proxy may route the port a moment after the game is ready.
    assert any(player.connect(register=register) for _ in range(3)), f"{name} could not join {address}"
    try:
        yield player
    finally:
        player.disconnect()
