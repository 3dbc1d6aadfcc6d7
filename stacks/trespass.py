"""Keeps a static stack from taking over objects that are not its own, as the provider silently would."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import pulumi

from upkeep.components.api import CLAIM, Json
from upkeep.components.child import OWNER, OWNER_UID, Child, Ref, conflict, controller
from upkeep.components.documents import dig
from upkeep.kube.client import ApiError, Client
from upkeep.stacks.manifests import Entry


class Found(NamedTuple):
    borrowed: set[Ref]
    """The shared children that someone else has already made."""
    claims: dict[Ref, Json]
    """The stack's own. One that was retained must be picked up with the class that it has."""


class _Survey(NamedTuple):
    foreign: list[tuple[Child, Json]]
    own: dict[Ref, Json]
    has_namesake: bool
    """Whether the cluster has a custom resource for the app."""


def check_ownership(client: Client, entries: Sequence[Entry]) -> Found:
    """Stop at a conflict."""
    with ThreadPoolExecutor(8) as pool:
        surveys = list(pool.map(partial(_survey, client), entries))
    refusals = []
    for entry, survey in zip(entries, surveys, strict=True):
        # A custom resource that is new or paused has no children to show for its claim.
        if survey.has_namesake and not survey.own:
            refusals.append(
                f"{entry.title} is the daemon's: the cluster has a custom resource of that name. Rename the app, take "
                f"it out of this stack, or run `{_deletion(entry)}`, which deletes its volumes unless they are retained"
            )
            continue
        # The daemon refuses a latecomer, so that must not stop the stack too.
        if survey.has_namesake:
            pulumi.log.warn(f"{entry.title} is this stack's, but has a custom resource too; run `{_deletion(entry)}`")
        taken = [(child, live) for child, live in survey.foreign if not child.shared]
        refusals += [f"{entry.title}: {conflict(child.ref, live, _owner(child.manifest))}" for child, live in taken]
    if refusals:
        raise pulumi.RunError("\n".join(refusals))
    borrowed = {child.ref for survey in surveys for child, _ in survey.foreign}
    return Found(borrowed, {ref: live for survey in surveys for ref, live in survey.own.items() if ref.api == CLAIM})


def _survey(client: Client, entry: Entry) -> _Survey:
    found = [(child, live) for child in entry.children if (live := client.get(child.ref))]
    own = {child.ref: live for child, live in found if _is_static(child, live)}
    return _Survey([(child, live) for child, live in found if child.ref not in own], own, _has_namesake(client, entry))


def _is_static(child: Child, live: Json) -> bool:
    daemons = controller(live) or dig(live, "metadata", "labels", OWNER_UID)
    return _owner(live) == _owner(child.manifest) and not daemons


def _owner(document: Json) -> str:
    return str(dig(document, "metadata", "annotations", OWNER, default=""))


def _has_namesake(client: Client, entry: Entry) -> bool:
    try:
        return client.get(Ref(entry.kind.api, entry.app.namespace, entry.app.name)) is not None
    except ApiError as error:
        # A static stack needs no right to custom resources.
        if error.code != 403:
            raise
        return False


def _deletion(entry: Entry) -> str:
    api, app = entry.kind.api, entry.app
    return f"kubectl delete {api.plural}.{api.group} {app.name}" + (f" -n {app.namespace}" if app.namespace else "")
