"""What the monitor counts as use."""

import socket
from itertools import pairwise
from random import Random

import pytest

from upkeep.components.sleep.programs.meter import SAMPLE_SECONDS, Meter
from upkeep.components.sleep.programs.sockets import Sample, sample

LISTENING = frozenset({80, 9090})


def measured(seconds, *, probes=(), accepted=(), polls=(), local=(), datagrams=(), connections=None):
    """Yields each sample's time with the monitor's answer. The other arguments are the times at which things happen."""

    def at(now):
        def count(times):
            return sum(time < now for time in times)

        return Sample(
            listening=LISTENING,
            connections=frozenset(key for key, (start, end) in (connections or {}).items() if start <= now < end),
            accepted=count(accepted) + count(polls) + count(local),
            dialled=count(local),
            loopback_packets=count(local),
            datagrams=count(datagrams),
        )

    meter = Meter(at(0), probes=probes, exec_probes=[2] if local else [], udp=bool(datagrams))
    for last, now in pairwise(number * SAMPLE_SECONDS for number in range(int(seconds / SAMPLE_SECONDS) + 1)):
        meter.add(at(now), sum(last <= time < now for time in polls))
        yield now, meter.idle_seconds()


def idle_after(seconds, **events):
    return list(measured(seconds, **events))[-1][1]


def kubelet(random, periods):
    """Its probes are regular, but each may be late."""
    starts = [(random.uniform(0, period), period) for period in periods]
    return [start + beat + random.uniform(0, period / 10) for start, period in starts for beat in range(0, 400, period)]


@pytest.mark.parametrize("seed", range(40))
def test_probes_are_no_use_and_one_request_among_them_is(seed):
    random = Random(seed)
    periods = random.choices([1, 2, 3, 5, 7, 10, 15], k=random.randint(0, 3))
    background = {"probes": periods, "polls": range(0, 400, 15)}
    probes, request = kubelet(random, periods), random.uniform(200, 250)

    assert idle_after(350, accepted=probes, **background)["*"] >= 280
    assert 50 <= idle_after(350, accepted=[*probes, request], **background)["*"] <= 350 - request


def test_a_pod_counts_as_in_use_until_its_probes_can_be_told_apart():
    assert idle_after(30, probes=[10], accepted=range(0, 30, 10))["*"] == 0


def test_a_probes_command_that_connects_within_the_pod_is_no_use():
    assert idle_after(100, local=range(0, 100, 2))["*"] > 90
    assert idle_after(100, local=range(0, 100, 2), accepted=[90])["*"] < 10
    # These look alike: requests for which the app dials a database and talks to a sidecar.
    assert idle_after(100, local=range(100))["*"] == 0


def test_a_connection_counts_for_its_own_port_while_it_stays_open():
    connections = {(80, "a probe"): (50, 51), (80, "a login"): (10, 40), (9090, "metrics"): (0, 100)}

    idle = idle_after(60, connections=connections)

    assert (idle["80"], idle["9090"]) == (20, 0)


def test_a_quiet_player_is_use_and_a_lookup_only_delays_sleep():
    datagrams = [*range(0, 100, 5), *[150.1] * 10]

    assert {idle["*"] for _, idle in measured(100, datagrams=datagrams)} == {0}
    assert [idle_after(seconds, datagrams=datagrams)["*"] for seconds in (155, 200)] == [0, 103]


def test_a_pod_with_more_sockets_than_are_read_is_in_use():
    meter = Meter(Sample(), probes=[], exec_probes=[], udp=False)
    for _ in range(20):
        meter.add(Sample(is_partial=True), 0)

    assert meter.idle_seconds() == {"*": 0}


def test_a_sample_shows_this_machines_own_sockets():
    before = sample()
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(type=socket.SOCK_DGRAM) as game:
        game.bind(("127.0.0.1", 0))
        game.sendto(b"hello", game.getsockname())
        game.recv(5)
        with socket.create_connection(server.getsockname()) as client:
            after, peer = sample(), f"0100007F:{client.getsockname()[1]:04X}"

        assert game.getsockname()[1] in after.bound
        assert server.getsockname()[1] in after.listening
        assert after.is_partial or (server.getsockname()[1], peer) in after.connections
    for counter in ("accepted", "dialled", "datagrams", "loopback_packets"):
        assert getattr(after, counter) > getattr(before, counter)
