"""Tells upkeep's CRDs from those that another operator has installed under the same names."""

from collections.abc import Iterable

from upkeep.kube.client import Client
from upkeep.kube.documents import dig
from upkeep.kube.types import CRD, Json, Ref


def has_our_category(names: Json) -> bool:
    """Tells whether a kind's CRD is upkeep's, given its `names` or its entry in discovery."""
    return "upkeep" in names.get("categories", [])


def is_anothers(ours: Json, live: Json) -> bool:
    if has_our_category(ours["spec"]["names"]):
        return not has_our_category(live["spec"]["names"])
    # A generated type is in no category, or `kubectl get upkeep` would list whole catalogs.
    return _descriptions(ours) != _descriptions(live)


def overwrite_refusal(client: Client, definitions: Iterable[Json]) -> str | None:
    """Says which of the CRDs would replace another operator's, if any would."""
    taken = []
    for ours in definitions:
        ref = Ref.to(CRD, ours)
        live = client.get(ref)
        if live and is_anothers(ours, live):
            taken.append(ref.name)
    if not taken:
        return None
    return f"this would overwrite another operator's CRDs in the cluster at {client.server}: {', '.join(taken)}"


def _descriptions(definition: Json) -> set[str | None]:
    return {dig(version, "schema", "openAPIV3Schema", "description") for version in definition["spec"]["versions"]}
