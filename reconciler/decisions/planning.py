"""Decides, without I/O, whether an object needs the engine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol

from upkeep.components.core.app import App, Live
from upkeep.components.core.child import Child, rendering_of
from upkeep.kube.documents import dig, digest, without
from upkeep.kube.managed_fields import lost_fields, spell
from upkeep.kube.types import CLAIM, JOB, POD, Json, Ref
from upkeep.reconciler.decisions.custom_resource import Subject, is_terminating
from upkeep.reconciler.decisions.last_applied import Stamp
from upkeep.reconciler.decisions.ownership import enrol, may_delete, may_write, metadata_repair

RENDERING_VERSION = 1
"""Raise it when children are declared to Pulumi in a new way, so that every stack runs once."""


class Cause(StrEnum):
    CHANGE = "change"
    DRIFT = "drift"
    DELETE = "delete"


class View(Live, Protocol):
    owned: dict[Ref, Json]
    """The object's live children."""


@dataclass(frozen=True)
class Wanted:
    subject: Subject
    app: App[Any]
    children: list[Child]
    held: frozenset[Ref] = frozenset()
    """Children to be left as they are."""
    stack: str = ""
    """Empty for the object's main stack."""
    seen: Mapping[Ref, Json] = field(default_factory=dict)
    """The live children that the rendering took into account."""
    requeue_after: float = math.inf
    """Seconds until the children may differ though nothing has changed."""

    @classmethod
    def of(cls, subject: Subject, app: App[Any], live: View) -> "Wanted":
        def borrowed(child: Child) -> bool:
            other = child.shared and child.ref not in live.owned and live.lookup(child.api, child.ref.name)
            return bool(other and not may_write(subject, other))

        desired = subject.kind.desired(app, live)
        children = [enrol(child, subject) for child in desired.children if not borrowed(child)]
        delay = math.inf if desired.requeue_after is None else max(desired.requeue_after.total_seconds(), 1)
        held = frozenset(child.ref for child in children if child.held)
        return cls(
            subject, app, [child for child in children if not child.held], held, seen=live.owned, requeue_after=delay
        )

    @property
    def stamp(self) -> Stamp:
        # The rendering stands for all its inputs, so an edit that changes no child costs no run.
        renderings = [(child.ref.name, rendering_of(child.manifest)) for child in self.children]
        # For a feed's stacks, a request means reading the input again, not writing every record.
        return Stamp(digest([RENDERING_VERSION, renderings]), digest("" if self.stack else self.subject.sync_request))


@dataclass(frozen=True)
class Plan:
    writes: dict[Ref, str]
    """The children to apply, each with what is wrong with it."""
    surplus: dict[Ref, Json]
    """Our live children that are no longer wanted."""
    departing: list[Ref]
    """Wanted children that must finish terminating before they can be made anew."""
    outdated: bool
    """Whether the inputs differ from those of the last good run."""
    evidence: str
    """A digest of what the writes would replace. When it changes, a refusal may no longer hold."""

    @property
    def has_work(self) -> bool:
        return self.outdated or bool(self.writes or self.surplus)

    @property
    def cause(self) -> Cause:
        return Cause.CHANGE if self.outdated or not self.writes else Cause.DRIFT

    def summary(self) -> str:
        findings = [f"{ref} {flaw}" for ref, flaw in self.writes.items()]
        findings += [f"{ref} is no longer wanted" for ref in self.surplus]
        findings += [f"{ref} is terminating" for ref in self.departing]
        return "; ".join(findings) or "the stored state is out of date"


def make_plan(wanted: Wanted, owned: Mapping[Ref, Json], last_run: Stamp | None) -> Plan:
    # A failed run leaves no stamp to tell whether a request is new.
    unanswered = not wanted.stack and wanted.subject.sync_request not in ("", wanted.subject.handled_sync_request)
    forced = last_run.sync_request != wanted.stamp.sync_request if last_run else unanswered
    writes, departing = {}, []
    for child in wanted.children:
        live = owned.get(child.ref)
        if live and is_terminating(live):
            departing.append(child.ref)
        elif flaw := _flaw(child, live) or (forced and not is_final(child, live) and "is applied again on request"):
            writes[child.ref] = flaw
    names = {child.ref for child in wanted.children} | wanted.held
    surplus = {
        ref: live
        for ref, live in owned.items()
        if ref not in names and ref.api != CLAIM and may_delete(wanted.subject, live) and not is_terminating(live)
    }
    evidence = digest([dig(owned.get(ref), "spec") for ref in writes])
    outdated = last_run != wanted.stamp and bool(wanted.children) and not departing
    return Plan(writes, surplus, departing, outdated, evidence)


def is_spent(child: Child, live: Json) -> bool:
    """Whether it must go before the wanted one can be made, since Pods and Jobs cannot be edited."""
    ended = dig(live, "status", "phase") in ("Failed", "Succeeded")
    return child.api in (JOB, POD) and (ended or rendering_of(live) != rendering_of(child.manifest))


def is_final(child: Child, live: Json | None) -> bool:
    """Whether it is a Pod or Job that was made from the present rendering, and so is never applied again.

    Whatever a webhook, a resize or a restore did to its spec, undoing it would take a restart.
    """
    return child.api in (JOB, POD) and live is not None and not is_spent(child, live)


def _flaw(child: Child, live: Json | None) -> str | None:
    if live is None:
        return "is missing"
    if rendering_of(live) != rendering_of(child.manifest):
        return "is out of date"
    if is_spent(child, live):
        return f"has ended: {dig(live, 'status', 'reason') or live['status']['phase']}"
    if is_final(child, live):
        parts = metadata_repair(child, live).get("metadata", {})
        return f"was changed at {', '.join(f'metadata.{part}' for part in parts)}" if parts else None
    if lost := lost_fields(without(child.manifest, child.live_fields), live):
        return f"was changed at {', '.join(map(spell, lost[:3]))}"
    return None
