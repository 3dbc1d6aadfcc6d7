"""Writes what a pass found: a status if it differs, and an event if it is news."""

from dataclasses import replace
from typing import NamedTuple

from upkeep.components.core.status import State
from upkeep.kube.client import Client
from upkeep.kube.documents import condition, digest
from upkeep.kube.types import Json, Ref
from upkeep.reconciler.decisions.custom_resource import Subject
from upkeep.reconciler.decisions.result import Verdict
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

    def report(self, subject: Subject, verdict: Verdict) -> None:
        if (health := verdict.health) is None:
            return
        notes = [f"warning: {warning}" for warning in verdict.warnings]
        full = replace(health, message="; ".join([health.message, *notes]))
        status = compose(subject, full, verdict.own_status, timestamp(), failed=verdict.failed, synced=verdict.synced)
        if not self._write(subject, status):
            return

        before = condition(subject.document, "Ready")
        if verdict.failed or health.state is State.STALLED:
            if before.get("message") != shorten(full.message):
                events.record(self._client, subject, health.reason, health.message, warning=True)
        elif health.state is not State.RECONCILING and before.get("reason") != health.reason:
            events.record(self._client, subject, health.reason, health.message)
        if any(note not in before.get("message", "") for note in notes):
            events.record(self._client, subject, "Ignored", "; ".join(verdict.warnings), warning=True)

    def _write(self, subject: Subject, status: Json) -> bool:
        def pruned_to(stored: Json | None) -> _Pruned:
            return _Pruned(subject.uid, subject.generation, digest([status, stored]))

        current = subject.document.get("status")
        if status == current or self._pruned.get(subject.ref) == pruned_to(current):
            return False
        stored = self._client.replace(subject.kind.api, subject.document | {"status": status}, "status").get("status")
        if stored != status:
            self._pruned[subject.ref] = pruned_to(stored)
        return bool(stored != current)
