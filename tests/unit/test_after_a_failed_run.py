from types import SimpleNamespace

import pytest

from tests.support.samples import WEB
from upkeep.components.kind import SYNC_REQUESTED_AT
from upkeep.components.kinds import KINDS
from upkeep.reconciler.keeping import InSecrets
from upkeep.reconciler.planning import Wanted, make_plan
from upkeep.reconciler.runs import ABANDONED, Outcome
from upkeep.reconciler.state import StoredState
from upkeep.reconciler.subject import HANDLED_SYNC, Subject


@pytest.mark.parametrize(("error", "writes"), [("the run took over 120 s", 1), (ABANDONED, 0)])
def test_a_killed_run_is_recorded_unless_another_shard_may_have_the_state(error, writes):
    saved, state = [], StoredState(None, checkpoint={"the": "last good one"})

    InSecrets(SimpleNamespace(save=saved.append), None).save(state, Outcome(error=error), None)

    assert saved == [state] * writes


@pytest.mark.parametrize(("handled", "writes"), [("earlier", 3), ("now", 0)])
def test_a_new_request_applies_every_child_although_there_is_no_stamp(handled, writes):
    kind = KINDS["AppService"]
    metadata = {"name": "web", "uid": "1", "annotations": {SYNC_REQUESTED_AT: "now"}}
    subject = Subject(kind, {"metadata": metadata, "spec": WEB, "status": {HANDLED_SYNC: handled}})
    app = kind.parse(subject.document)
    children = kind.children(app)
    ours = {"manager": "upkeep", "operation": "Apply", "fieldsV1": {"f:metadata": {}, "f:spec": {}}}
    live = {child.ref: child.marked(managedFields=[ours]).manifest for child in children}

    assert len(make_plan(Wanted(subject, app, children), live, None).writes) == writes
