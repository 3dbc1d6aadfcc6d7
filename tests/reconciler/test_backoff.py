import math

from upkeep.reconciler.decisions.backoff import Backoff
from upkeep.reconciler.decisions.errors import ReconcileError, RefusedError


def test_backoff_doubles_up_to_a_limit_and_starts_over_for_new_input():
    backoff, waits = Backoff(lambda: 0), []
    for _ in range(2000):
        backoff.failed("same", ReconcileError("Away", "the server is away"))
        waits.append(backoff.seconds_left)
    backoff.failed("edited", ReconcileError("Away", "the server is away"))

    assert all(2**step <= wait <= 1.2 * 2**step for step, wait in enumerate(waits[:8]))
    assert waits[-1] == 300
    assert backoff.seconds_left <= 1.2


def test_a_refusal_stands_until_the_input_changes():
    backoff, refusal = Backoff(), RefusedError("InvalidSpec", "no")

    backoff.failed("same", refusal)

    assert (backoff.standing_failure("same"), backoff.seconds_left) == (refusal, math.inf)
    assert backoff.standing_failure("edited") is None


def test_a_fight_with_another_controller_is_slowed_to_two_repairs_a_minute():
    now, repairs = [0], []
    backoff = Backoff(lambda: now[0])

    for now[0] in range(3600):
        if not backoff.repair_pause:
            backoff.repaired()
            repairs.append(now[0])

    assert repairs[:10] == list(range(10))
    assert len(repairs) <= 10 + 3600 / 30
