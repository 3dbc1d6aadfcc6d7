"""Removes the children of an object that is being deleted."""

from collections.abc import Iterable

from upkeep.components.api import CLAIM, Api, Json
from upkeep.components.child import OWNER_UID, Ref
from upkeep.kube.client import Client
from upkeep.kube.drift import applied_fields
from upkeep.reconciler.batching import STACK, type_of
from upkeep.reconciler.leftovers import find_leftovers, released
from upkeep.reconciler.ownership import is_claim_of, may_delete, may_write
from upkeep.reconciler.running import Runner
from upkeep.reconciler.subject import Subject
from upkeep.reconciler.takeover import take_over


def destroy(runner: Runner, subject: Subject, *, orphaning: bool) -> list[Ref]:
    """Destroy the object's main stack, and sweep up all else. Returns the children that are still there."""
    client = runner.client
    # The object may never have had a run. Garbage collection would then take a claim that is to be retained,
    # and wait for ever for a record's finalizer.
    take_over(client, subject, {})
    if feed := subject.kind.feed:
        for ref, record in find_leftovers(client, feed, subject).items():
            released(client, feed, ref.api, record)
    marked = _list_marked(client, subject, [*subject.kind.child_apis, *subject.kind.record_apis])
    doomed = {} if orphaning else _doomed(subject, marked)
    runner.destroy(subject, runner.states.load(subject), doomed)
    return [ref for ref in doomed if (left := client.get(ref)) and may_write(subject, left)]


def destroy_records(runner: Runner, subject: Subject, stack: str) -> None:
    marked = _list_marked(runner.client, subject, [type_of(subject, stack)], f"{STACK}={stack}")
    state = runner.states.load(subject, stack)
    runner.destroy(subject, state, _doomed(subject, marked))
    runner.states.discard(state.id)


def _list_marked(client: Client, subject: Subject, apis: Iterable[Api], *labels: str) -> dict[Ref, Json]:
    selector = ",".join([f"{OWNER_UID}={subject.uid}", *labels])
    return {Ref.to(api, live): live for api in apis for live in client.select(api, subject.ref.namespace, selector)}


def _doomed(subject: Subject, marked: dict[Ref, Json]) -> dict[Ref, Json]:
    """The children that go with the object."""
    claims = {ref: live for ref, live in marked.items() if ref.api == CLAIM and is_claim_of(subject, live)}
    others = {ref: live for ref, live in marked.items() if ref.api != CLAIM and applied_fields(live) is not None}
    # An orphaning delete that we did not witness shows only on the siblings: claims have no owner reference.
    orphaned = any(not live["metadata"].get("ownerReferences") for live in others.values())
    doomed = {ref: live for ref, live in others.items() if may_delete(subject, live)}
    return doomed if orphaned or subject.kind.retains_data(subject.document) else doomed | claims
