import socket
import subprocess
import sys

from upkeep.reconciler.engine.heartbeat import Heartbeat, uptime


def test_a_worker_whose_daemon_has_died_ends_without_a_traceback(tmp_path):
    daemons, workers = socket.socketpair()
    daemons.close()
    with workers, (tmp_path / "heartbeat").open("w+b") as file:
        Heartbeat(file.fileno()).last_until(uptime() + 600)
        descriptors = [workers.fileno(), file.fileno()]
        command = [sys.executable, "-P", "-m", "upkeep.reconciler.engine.worker_main", *map(str, descriptors)]

        done = subprocess.run(command, pass_fds=descriptors, start_new_session=True, capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
