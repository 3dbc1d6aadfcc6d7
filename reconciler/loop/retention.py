"""Decides which claims go with an object that is being deleted. The daemon deletes a claim at no other time."""

from collections.abc import Mapping

from upkeep.components.schema.model import InvalidSpecError
from upkeep.kube.client import Client, absence_is_fine
from upkeep.kube.documents import dig
from upkeep.kube.errors import ApiError
from upkeep.kube.types import CLAIM, CRD, Api, Json, Ref
from upkeep.reconciler.decisions.custom_resource import CustomResource, is_terminating
from upkeep.reconciler.decisions.ownership import RETAINED
from upkeep.reconciler.decisions.planning import DesiredState

KEEP_VOLUMES = "upkeep.dev/keep-volumes"
"""Annotation on an object that the daemon deletes by itself: why its claims stay."""


def record_retention(client: Client, desired: DesiredState) -> None:
    """Notes on each desired claim whether it is retained, since an edit may drop the claim with its `retain`."""
    for child in desired.children:
        live, mark = desired.seen.get(child.ref), "true" if child.retained else None
        if child.api == CLAIM and live and not is_terminating(live) and _annotation(live, RETAINED) != mark:
            with absence_is_fine():
                client.patch(child.ref, {"metadata": {"uid": live["metadata"]["uid"], "annotations": {RETAINED: mark}}})


def delete_keeping_claims(client: Client, resource: CustomResource, reason: str) -> None:
    """Deletes the object. No one asked for its volumes to go, so it is first marked to keep them."""
    client.patch_metadata(resource.kind.api, resource.document, annotations={KEEP_VOLUMES: reason})
    client.delete(resource.kind.api, resource.document)


def kept_claims(
    client: Client, resource: CustomResource, claims: Mapping[Ref, Json], *, orphaned: bool
) -> dict[Ref, str]:
    """Returns the claims that outlive the object, each with the reason."""
    if not claims:
        return {}
    if reason := _reason_to_keep_all(client, resource, orphaned):
        return dict.fromkeys(claims, reason)
    kind, desired = resource.kind, {}
    try:
        desired = {child.ref: child for child in kind.children(kind.parse(resource.document, ignore_unknown=True))}
    except InvalidSpecError:
        return dict.fromkeys(claims, "its spec cannot be rendered")
    retained = (ref for ref in claims if ref in desired and desired[ref].retained)
    # A built-in kind's spec has the last word. Another's `render` may have retained the claim for what it saw live.
    marked = (ref for ref, live in claims.items() if _annotation(live, RETAINED))
    earlier = (ref for ref in marked if not (kind.is_built_in and ref in desired))
    return dict.fromkeys(earlier, "it was retained when it was last rendered") | dict.fromkeys(
        retained, "the spec retains it"
    )


def _reason_to_keep_all(client: Client, resource: CustomResource, orphaned: bool) -> str | None:
    if orphaned:
        return "the children were orphaned"
    if _is_being_uninstalled(client, resource.kind.api):
        return f"the CRD of {resource.kind.api.kind} is being deleted"
    return _annotation(resource.document, KEEP_VOLUMES)


def _is_being_uninstalled(client: Client, api: Api) -> bool:
    try:
        definition = client.get(Ref(CRD, "", f"{api.plural}.{api.group}"))
    except ApiError as error:
        if error.code != 403:
            raise
        # An earlier release's installation may not read CRDs. Discovery follows them closely.
        return "create" not in client.verbs(api)
    return definition is None or is_terminating(definition)


def _annotation(document: Json, key: str) -> str | None:
    value: str | None = dig(document, "metadata", "annotations", key)
    return value
