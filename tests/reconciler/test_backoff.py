import math

from upkeep.reconciler.decisions.backoff import Pace
from upkeep.reconciler.decisions.errors import ConvergeError, RefusedError


def test_backoff_doubles_up_to_a_limit_and_starts_over_for_new_input():
    pace, waits = Pace(lambda: 0), []
    for _ in range(2000):
        pace.failed("same", ConvergeError("Away", "the server is away"))
        waits.append(pace.seconds_left)
    pace.failed("edited", ConvergeError("Away", "the server is away"))

    assert all(2**step <= wait <= 1.2 * 2**step for step, wait in enumerate(waits[:8]))
    assert waits[-1] == 300
    assert pace.seconds_left <= 1.2


def test_a_refusal_stands_until_the_input_changes():
    pace, refusal = Pace(), RefusedError("InvalidSpec", "no")

    pace.failed("same", refusal)

    assert (pace.standing_failure("same"), pace.seconds_left) == (refusal, math.inf)
    assert pace.standing_failure("edited") is None


def test_a_fight_with_another_controller_is_slowed_to_two_repairs_a_minute():
    now, repairs = [0], []
    pace = Pace(lambda: now[0])

    for now[0] in range(3600):
        if not pace.repair_pause:
            pace.repaired()
            repairs.append(now[0])

    assert repairs[:10] == list(range(10))
    assert len(repairs) <= 10 + 3600 / 30
