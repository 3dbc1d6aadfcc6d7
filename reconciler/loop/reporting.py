"""Writes what a pass found: a status if it differs, and an event if it is news."""

from dataclasses import replace
from typing import NamedTuple

from upkeep.components.core.status import State
from upkeep.kube.client import Client
from upkeep.kube.documents import condition, digest
from upkeep.kube.types import Json, Ref
from upkeep.reconciler.decisions.custom_resource import CustomResource
from upkeep.reconciler.decisions.result import Result
from upkeep.reconciler.decisions.status import compose, shorten, timestamp
from upkeep.reconciler.telemetry import events


class _Pruned(NamedTuple):
    """A write of which the server stored only a part, as it does under an original operator's CRD."""

    uid: str
    generation: int
    sent_and_stored: str


class Reporter:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._pruned: dict[Ref, _Pruned] = {}

    def generation(self, ref: Ref, document: Json) -> int | None:
        pruned = self._pruned.get(ref)
        return pruned.generation if pruned and pruned.uid == document["metadata"]["uid"] else None

    def forget(self, ref: Ref) -> None:
        self._pruned.pop(ref, None)

    def report(self, resource: CustomResource, result: Result) -> None:
        if (health := result.health) is None:
            return
        notes = [f"warning: {warning}" for warning in result.warnings]
        full = replace(health, message="; ".join([health.message, *notes]))
        status = compose(resource, full, result.own_status, timestamp(), failed=result.failed, synced=result.synced)
        if not self._write(resource, status):
            return

        before = condition(resource.document, "Ready")
        if result.failed or health.state is State.STALLED:
            if before.get("message") != shorten(full.message):
                events.record(self._client, resource, health.reason, health.message, warning=True)
        elif health.state is not State.RECONCILING and before.get("reason") != health.reason:
            events.record(self._client, resource, health.reason, health.message)
        if any(note not in before.get("message", "") for note in notes):
            events.record(self._client, resource, "Ignored", "; ".join(result.warnings), warning=True)

    def _write(self, resource: CustomResource, status: Json) -> bool:
        def pruned_to(stored: Json | None) -> _Pruned:
            return _Pruned(resource.uid, resource.generation, digest([status, stored]))

        current = resource.document.get("status")
        if status == current or self._pruned.get(resource.ref) == pruned_to(current):
            return False
        stored = self._client.replace(resource.kind.api, resource.document | {"status": status}, "status").get("status")
        if stored != status:
            self._pruned[resource.ref] = pruned_to(stored)
        return bool(stored != current)
