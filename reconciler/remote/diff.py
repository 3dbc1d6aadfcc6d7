"""What the daemon would do about an edited manifest. It only reads, and asks the API server for dry runs.

An engine's preview would need the daemon's key and backend, and would miss what the daemon decides before a run:
repairs, and the Pods that it replaces. So this takes the daemon's own rendering and plan.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from upkeep.components.core.child import OWNER_UID, Child, rendering_of, with_live_fields
from upkeep.components.schema.model import InvalidSpecError, Model
from upkeep.kube.client import Client
from upkeep.kube.documents import dig, without
from upkeep.kube.successor import check_successor
from upkeep.kube.types import Json, Ref
from upkeep.preview.diff import Action, Change, changed_fields
from upkeep.reconciler.cache.view import LiveView
from upkeep.reconciler.decisions.custom_resource import Subject
from upkeep.reconciler.decisions.ownership import enrol
from upkeep.reconciler.decisions.planning import Wanted, is_final, is_spent, make_plan
from upkeep.reconciler.loop.applying import read_owned
from upkeep.reconciler.loop.dry_run import check_write, rehearse
from upkeep.reconciler.remote.listing import summarise

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_SERVERS_OWN = ("status", "metadata.generation", "metadata.managedFields", "metadata.resourceVersion")


@dataclass(frozen=True)
class Foresight:
    changes: list[Change]
    warnings: list[str]


def foresee(client: Client, subject: Subject, manifest: Json, settings: Model | None) -> Foresight:
    """Raises `ApiError`, `ConvergeError` or `InvalidSpecError` where the server or the daemon would refuse."""
    edited = replace(subject, document=client.patch(subject.ref, _edit(subject, manifest), dry_run=True))
    reads = _DirectReads(client, subject)
    live = LiveView(client, reads, edited)
    wanted = _wanted(edited, live, settings)
    warnings = [*wanted.app.warnings, *edited.kind.observe(wanted.app, live).warnings]
    if edited.paused:
        warnings.append("it is paused, so nothing changes until it is resumed")
    if edited.kind.feed:
        warnings.append("changes to the catalog are not shown, since they depend on the repository")

    before: dict[Ref, Json] = {}
    with suppress(InvalidSpecError):
        present = _wanted(subject, LiveView(client, reads, subject), settings)
        before = {child.ref: child.manifest for child in present.children}
        if summarise(subject).ready and make_plan(present, live.owned, present.stamp).writes:
            warnings.append("the daemon renders it otherwise even unedited; give its --config, and use its release")
    return Foresight(list(_changes(client, wanted, before)), warnings)


def _edit(subject: Subject, manifest: Json) -> Json:
    """As `kubectl apply` patches. Where that has left no record, the manifest's spec replaces the object's."""
    try:
        earlier = json.loads(dig(subject.document, "metadata", "annotations", _LAST_APPLIED, default=""))
    except ValueError:
        earlier = {"spec": subject.document.get("spec")}

    def patch(old: Any, new: Any) -> Any:
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return new
        return dict.fromkeys(old) | {key: patch(old.get(key), value) for key, value in new.items()}

    def at(*path: str) -> Any:
        return patch(dig(earlier, *path), dig(manifest, *path, default={}))

    return {"metadata": {part: at("metadata", part) for part in ("labels", "annotations")}, "spec": at("spec")}


def _wanted(subject: Subject, live: LiveView, settings: Model | None) -> Wanted:
    """A child that must wait its turn, as a Deployment does for its Job, is part of the change too."""
    app = subject.kind.parse(subject.document, settings, ignore_unknown=True)
    wanted = Wanted.of(subject, app, live)
    eventual = wanted.held & {child.ref for child in subject.kind.children(app)}
    held = [enrol(child, subject) for child in subject.kind.children(app, live) if child.ref in eventual]
    # A Job is held so that it does not run again.
    done = frozenset(child.ref for child in held if child.ref in live.owned and is_spent(child, live.owned[child.ref]))
    return replace(wanted, children=[*wanted.children, *(child for child in held if child.ref not in done)], held=done)


def _changes(client: Client, wanted: Wanted, before: dict[Ref, Json]) -> Iterator[Change]:
    owned = read_owned(client, wanted, list(wanted.seen))
    plan = make_plan(wanted, owned, None)
    for child in wanted.children:
        if child.ref in plan.writes:
            yield from _write(client, with_live_fields(child, owned.get(child.ref)), owned.get(child.ref), before)
    for ref in plan.surplus:
        yield Change(Action.DELETE, ref.api.kind, ref.namespace, ref.name)


def _write(client: Client, child: Child, live: Json | None, before: dict[Ref, Json]) -> Iterator[Change]:
    identity = child.api.kind, child.ref.namespace, child.ref.name
    known = rendering_of(before.get(child.ref)) == rendering_of(live)
    edits = changed_fields(before[child.ref], child.manifest) if live and known and child.ref in before else ()
    if live and is_spent(child, live):
        check_successor(client, child.api, child.manifest, live)
        # A live Pod is full of what the scheduler and admission add, so compare what was applied.
        yield Change(Action.REPLACE, *identity, edits)
    elif live and (is_final(child, live) or check_write(client, child, live, before.get(child.ref))):
        # The daemon would patch its metadata, or first take fields from others. No dry-run apply shows either.
        yield Change(Action.CHANGE, *identity, edits)
    elif live:
        after = client.rehearse(child.api, child.manifest)
        if fields := changed_fields(without(live, _SERVERS_OWN), without(after, _SERVERS_OWN)):
            yield Change(Action.CHANGE, *identity, fields)
    else:
        for refusal in rehearse(client, [child], {}, {}).refusals.values():
            raise refusal
        yield Change(Action.CREATE, *identity)


class _DirectReads:
    """In place of the daemon's cache."""

    def __init__(self, client: Client, subject: Subject) -> None:
        self._client, selector = client, f"{OWNER_UID}={subject.uid}"
        self._children = {
            Ref.to(api, item): item | {"apiVersion": api.api_version, "kind": api.kind}
            for api in filter(client.serves, subject.kind.owns)
            for item in client.select(api, subject.ref.namespace, selector)
        }

    def children(self, subject: Ref) -> dict[Ref, Json]:
        return self._children

    def lookup(self, subject: Ref, ref: Ref) -> Json | None:
        return self._client.get(ref)

    def record_count(self, subject: Ref) -> int:
        """Only a status needs it."""
        return 0
