import math

from hypothesis import given
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from upkeep.reconciler.cache.workqueue import Queue, Task
from upkeep.reconciler.decisions.result import Priority

KEYS, TASKS = st.sampled_from("abcd"), st.sampled_from(Task)


class QueueAgainstAList(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.queue, self.active, self.waiting = Queue(), set(), {task: [] for task in Task}

    @rule(key=KEYS, priority=st.sampled_from(Priority), task=TASKS)
    def add(self, key, priority, task):
        self.queue.add(key, priority, task)
        if all(key != other or priority < level for other, level in self.waiting[task]):
            self.waiting[task] = [entry for entry in self.waiting[task] if entry[0] != key] + [(key, priority)]

    @rule(task=TASKS)
    def take(self, task):
        free = [entry for entry in self.waiting[task] if entry[0] not in self.active]
        expected = min(free, key=lambda entry: entry[1], default=None)
        assert self.queue.take(task, 0) == expected
        if expected:
            self.waiting[task].remove(expected)
            self.active.add(expected[0])

    @precondition(lambda self: self.active)
    @rule(data=st.data())
    def done(self, data):
        key = data.draw(st.sampled_from(sorted(self.active)))
        self.active.remove(key)
        self.queue.done(key)


TestKeysCoalesceKeepOrderAndNeverRunTwiceAtOnce = QueueAgainstAList.TestCase


def test_the_earliest_timer_fires_once():
    now = [0]
    queue = Queue(lambda: now[0])
    for seconds in (9, 5, 7):
        queue.add_later("a", seconds)

    taken = []
    for now[0] in range(12):
        if queue.take(Task.RECONCILE, 0):
            taken.append(now[0])
            queue.done("a")

    assert taken == [5]


def test_a_closed_queue_hands_out_nothing():
    queue = Queue()
    queue.add("a", Priority.EDIT)

    queue.close()

    assert queue.take(Task.RECONCILE, 60) is None


@given(st.lists(st.tuples(KEYS, st.integers(0, 6)) | st.none()))
def test_a_key_wakes_at_its_earliest_timer_and_never_otherwise(steps):
    """A step sets a timer, or lets a second pass."""
    now, due = [0], {}
    queue = Queue(lambda: now[0])

    for step in [*steps, *[None] * 6]:
        if step:
            queue.add_later(*step)
            due[step[0]] = min(due.get(step[0], math.inf), now[0] + step[1])
            continue
        now[0] += 1
        woken = [key for key, _ in iter(lambda: queue.take(Task.RECONCILE, 0), None)]
        assert sorted(woken) == sorted(key for key in due if due[key] <= now[0])
        for key in woken:
            queue.done(key)
            del due[key]

    assert due == {}
