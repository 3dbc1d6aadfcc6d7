import pytest

from upkeep.components.core.status import Health, State
from upkeep.components.registry import KINDS
from upkeep.reconciler.decisions.custom_resource import CustomResource
from upkeep.reconciler.decisions.faults import Faults, cause_of
from upkeep.reconciler.decisions.status import compose

READY = Health(State.READY, "RolledOut", "1 of 1 pods are available")
ROLLING = Health(State.RECONCILING, "RollingOut", "0 of 1 pods are up to date")
CRASH = Health(State.RECONCILING, "CrashLoop", "pod web-1a-x keeps failing: web ended with exit code 1 (Error)")
PULL = Health(State.RECONCILING, "ImagePullFailed", "pod web-2b-y cannot pull image web:2")
PENDING = Health(State.RECONCILING, "ClaimPending", "pod web waits for claim web")
JOB = Health(State.STALLED, "JobFailed", "Job migrate has failed")


class Watched:
    """An object whose status follows each health."""

    def __init__(self):
        self.now, self.document = 0, {"metadata": {"generation": 1}}
        self.restart()

    def restart(self):
        self.faults = Faults(lambda: self.now)

    def warns(self, health, failed=False):
        warned = self.faults.is_new(self.document, health, failed=failed)
        resource = CustomResource(KINDS["AppService"], self.document)
        self.document["status"] = compose(resource, health, None, "", failed=failed, synced=True)
        return warned


@pytest.mark.parametrize(
    ("history", "warned"),
    [
        ([ROLLING, READY, Health(State.IDLE, "Off", "")], []),
        ([CRASH, ROLLING, CRASH, Health(State.STALLED, CRASH.reason, CRASH.message)], [0]),
        ([CRASH, PULL, CRASH, PULL], [0, 1]),
        ([CRASH, READY, CRASH], [0, 2]),
        ([JOB, JOB, ROLLING, JOB], [0, 3]),
        ([Health(State.RECONCILING, reason, "") for reason in ("Warming", "DatabaseUnavailable")], [1]),
    ],
)
def test_each_cause_is_warned_of_once_while_it_lasts(history, warned):
    app = Watched()

    assert [index for index, health in enumerate(history) if app.warns(health)] == warned


def test_an_edit_that_brings_an_earlier_cause_back_warns_and_a_restart_does_not():
    app = Watched()
    assert [app.warns(CRASH), app.warns(PULL)] == [True, True]

    app.document["metadata"]["generation"] += 1
    assert [app.warns(PULL), app.warns(CRASH)] == [False, True]

    app.restart()
    assert not app.warns(CRASH)
    assert app.warns(Health(State.RECONCILING, "Contested", "Service/web is missing"), failed=True)


def test_a_claim_is_given_time_to_bind():
    app = Watched()
    assert not app.warns(PENDING)

    app.now += app.faults.seconds_left

    assert [app.warns(PENDING), app.warns(PENDING)] == [True, False]
    assert app.faults.seconds_left == float("inf")


@pytest.mark.parametrize(
    ("template", "one", "other", "same"),
    [
        ("pod {} cannot pull image web:2", "web-6449d8898f-6zzcs", "web-7d9c-abcde", True),
        ('pods "{}" is forbidden: exceeded quota: small', "web-64-6zzcs", "web-64-bcdfg", True),
        ("exceeded quota: small, used: memory={}, limited: memory=1Gi", "900Mi", "1Gi", True),
        ("cannot be scheduled: 0/{0} nodes are available: {0} Insufficient cpu.", "3", "12", True),
        ("back-off {} restarting failed container", "10s", "2m40s", True),
        ("web ended with exit code 1 ({})", "12:00 no database", "12:05 still (none)\nbye", True),
        ("cannot start: failed to create container {}", "0123456789abcdef", "fedcba9876543210", True),
        ("pod web-1 cannot pull image {}", "web:1", "web:2", False),
        ("pod web-1 cannot pull image {}", "web:1.2.3", "web:1.2.4", False),
        ("pod web-1 cannot pull image web:{}", "0123456789abcdef", "fedcba9876543210", False),
        ("pod web-1 needs Secret {}, which does not exist", "keys-1", "keys-2", False),
        ("cannot be scheduled: 0/2 nodes are available: 2 {}", "node(s) had a taint", "node(s) were cordoned", False),
    ],
)
def test_a_cause_is_the_message_without_what_is_incidental(template, one, other, same):
    first, second = (cause_of(Health(State.STALLED, "Any", template.format(part))) for part in (one, other))

    assert (first == second) is same
