"""Tells whether a write replaces a workload's pods."""

from upkeep.components.workloads.own_pods import APP
from upkeep.kube.documents import dig
from upkeep.kube.types import Json

# The API server respells quantities.
_NOT_COMPARED = ("divisor", "resources", "sizeLimit")


def replaces_pods(template: Json, live: Json) -> bool:
    """Tells whether a Pod or a pod template adds or changes a field of the live one.

    It does not see a removed field, which looks like a default that the API server has added.
    """
    # Every pod gets this label, after its kind has rendered it.
    if APP not in dig(live, "metadata", "labels", default={}):
        return True
    return not all(_is_within(template.get(part), live.get(part)) for part in ("metadata", "spec"))


def _is_within(wanted: object, found: object) -> bool:
    if not wanted:
        return True
    if isinstance(wanted, dict):
        return all(_is_within(value, dig(found, key)) for key, value in wanted.items() if key not in _NOT_COMPARED)
    if isinstance(wanted, list) and isinstance(found, list):
        return all(any(_is_within(item, other) for other in found) for item in wanted)
    return wanted == found
