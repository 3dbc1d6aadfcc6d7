"""Removes the children of an object that is being deleted."""

from collections.abc import Iterable

from upkeep.components.core.child import OWNER_UID
from upkeep.kube.client import Client
from upkeep.kube.managed_fields import applied_fields
from upkeep.kube.types import CLAIM, Api, Json, Ref
from upkeep.reconciler.decisions.custom_resource import Subject
from upkeep.reconciler.decisions.ownership import is_claim_of, may_delete, may_write, was_released
from upkeep.reconciler.engine.runner import Runner
from upkeep.reconciler.loop.adopting import take_over
from upkeep.reconciler.loop.retention import kept_claims
from upkeep.reconciler.sources.adopting import find_leftovers, released
from upkeep.reconciler.sources.partitioning import STACK, type_of
from upkeep.reconciler.telemetry import events


def destroy(runner: Runner, subject: Subject, *, orphaning: bool) -> list[Ref]:
    """Destroy the object's main stack, and sweep up all else. Returns the children that are still there."""
    client = runner.client
    # The object may never have had a run. Garbage collection would then take a claim that is to be retained,
    # and wait for ever for a record's finalizer.
    take_over(client, subject, {})
    if feed := subject.kind.feed:
        for ref, record in find_leftovers(client, feed, subject).items():
            released(client, feed, ref.api, record)
    marked = _list_marked(client, subject, [*subject.kind.owns, *subject.kind.record_apis])
    doomed = _claims_to_delete(client, subject, marked, orphaning) | ({} if orphaning else _deletable(subject, marked))
    runner.destroy(subject, runner.states.load(subject), doomed)
    return [ref for ref in doomed if (left := client.get(ref)) and may_write(subject, left)]


def destroy_records(runner: Runner, subject: Subject, stack: str) -> None:
    marked = _list_marked(runner.client, subject, [type_of(subject, stack)], f"{STACK}={stack}")
    state = runner.states.load(subject, stack)
    runner.destroy(subject, state, _deletable(subject, marked))
    runner.states.discard(state.id)


def _list_marked(client: Client, subject: Subject, apis: Iterable[Api], *labels: str) -> dict[Ref, Json]:
    selector = ",".join([f"{OWNER_UID}={subject.uid}", *labels])
    return {Ref.to(api, live): live for api in apis for live in client.select(api, subject.ref.namespace, selector)}


def _applied(marked: dict[Ref, Json]) -> dict[Ref, Json]:
    """The children that we applied, other than claims."""
    return {ref: live for ref, live in marked.items() if ref.api != CLAIM and applied_fields(live) is not None}


def _deletable(subject: Subject, marked: dict[Ref, Json]) -> dict[Ref, Json]:
    return {ref: live for ref, live in _applied(marked).items() if may_delete(subject, live)}


def _claims_to_delete(client: Client, subject: Subject, marked: dict[Ref, Json], orphaning: bool) -> dict[Ref, Json]:
    """Returns the claims that go with the object, and records an event for each that stays."""
    claims = {ref: live for ref, live in marked.items() if ref.api == CLAIM and is_claim_of(subject, live)}
    # A child without an owner stays, and may still use the volume.
    orphaned = orphaning or any(map(was_released, _applied(marked).values()))
    kept = kept_claims(client, subject, claims, orphaned=orphaned)
    for ref, reason in kept.items():
        events.record(client, subject, "VolumeKept", f"{ref.title} is kept, because {reason}")
    return {ref: live for ref, live in claims.items() if ref not in kept}
