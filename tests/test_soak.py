import pytest

from benchmarks.soak import SLACK, trends


def growing(series):
    return [name for name, (_, _, flat) in trends(series).items() if not flat]


@pytest.mark.parametrize("name", SLACK)
def test_a_steady_leak_in_any_measure_is_not_flat(name):
    assert growing([dict.fromkeys(SLACK, 100) | {name: 100 + step / 5} for step in range(300)]) == [name]


def test_warming_up_and_replaced_workers_are_flat():
    assert growing([dict.fromkeys(SLACK, min(step * 10, 400) + step % 40) for step in range(300)]) == []
