"""Masks the secrets in a manifest that is to be printed."""

from typing import Any

from upkeep.components.schema.inputs import MASK
from upkeep.components.schema.url_secrets import without_passwords
from upkeep.kube.documents import compact, without
from upkeep.kube.types import SECRET, SPEC_HASH, Json


def masked(manifest: Json) -> Json:
    """Returns the manifest without a Secret's values, and without the password of any URL."""
    if (manifest["apiVersion"], manifest["kind"]) != (SECRET.api_version, SECRET.kind):
        return dict(_without_passwords(manifest))
    keys = [*manifest.get("data", {}), *manifest.get("stringData", {})]
    # The hash would let a reader test guesses.
    outline = without(manifest, ["data", "stringData", f'metadata.annotations["{SPEC_HASH}"]'])
    # The mask is not base64, so under `data` the API server refuses it. Under `stringData` it would be stored.
    return outline | compact(data=dict.fromkeys(keys, MASK))


def _without_passwords(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_passwords(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_passwords(item) for item in value]
    return without_passwords(value) if isinstance(value, str) else value
