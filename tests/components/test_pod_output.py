from types import SimpleNamespace

import pytest

from upkeep.components.workloads.inline_secrets import secret_data
from upkeep.components.workloads.jobs import last_output
from upkeep.components.workloads.pod_output import masked
from upkeep.components.workloads.rollout import pod_trouble

PASSWORD = "c0rrect/h@rse battery"


@pytest.mark.parametrize(
    ("value", "text", "shown"),
    [
        (f"{PASSWORD}\n", f"login with {PASSWORD} failed", "login with [secret] failed"),
        (PASSWORD, "dial db?key=c0rrect%2Fh%40rse+battery failed", "dial db?key=[secret] failed"),
        ("c0rrect!h@rse", "dial db/c0rrect!h%40rse/x", "dial db/[secret]/x"),
        ("postgres://me:hunter%32@db/shop", "bad password hunter2 for me", "bad password [secret] for me"),
        ("user=me\npassword = 'hunter2'\n", "bad password hunter2", "bad password [secret]"),
        ('say "when"', r'{"value": "say \"when\""}', '{"value": "[secret]"}'),
        (PASSWORD, "rse battery was refused", "[secret] was refused"),
        (PASSWORD, "trying c0rrect/h", "trying [secret]"),
        ("the new one", "dial postgres://me:earlier@db failed", "dial postgres://me:[secret]@db failed"),
        ("on", "no connection on port 1", "no connection [secret] port 1"),
        ("", "nothing to hide", "nothing to hide"),
    ],
)
def test_a_secret_is_masked_however_it_is_printed(value, text, shown):
    assert masked(text, [value]) == shown


def failed_pod(message):
    container = {"name": "main", "envFrom": [{"secretRef": {"name": "login"}}]}
    ended = {"name": "main", "state": {"terminated": {"exitCode": 1, "message": message}}}
    return {
        "metadata": {"name": "migrate", "namespace": "shop", "creationTimestamp": "2020-01-01T00:00:00Z"},
        "spec": {"containers": [container]},
        "status": {"containerStatuses": [ended]},
    }


READERS = [last_output, lambda pods, live: pod_trouble(pods, live).message]


@pytest.mark.parametrize("read", READERS, ids=["job", "crash"])
def test_cutting_the_output_short_leaves_no_part_of_a_secret(read):
    live = SimpleNamespace(lookup=lambda *_: {"data": secret_data(password="Q" * 20)})

    for length in range(270, 720, 7):
        shown = read([failed_pod(f"with {'Q' * 20} {'.' * length}")], live)

        assert "Q" not in shown
        assert "." * 270 in shown


@pytest.mark.parametrize("read", READERS, ids=["job", "crash"])
@pytest.mark.parametrize("secret", [None, {"metadata": {"name": "login"}, "spec": {}}], ids=["deleted", "forbidden"])
def test_output_that_cannot_be_masked_is_not_shown(read, secret):
    shown = read([failed_pod("with hunter2")], SimpleNamespace(lookup=lambda *_: secret))

    assert "hunter2" not in shown
    assert "Secret login cannot be read" in shown
