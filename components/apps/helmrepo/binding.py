"""Keeps a Repo from sending a Secret anywhere but to the repository that the Secret names."""

from base64 import b64decode

from upkeep.components.apps.helmrepo.spec import RepoSpec
from upkeep.components.schema.model import InvalidSpecError, Problem
from upkeep.helm.transport import urls
from upkeep.kube.documents import dig
from upkeep.kube.types import Json


def stored_text(secret: Json | None, key: str) -> str:
    # `echo` and editors end a value with a newline that is no part of it.
    return b64decode(dig(secret, "data", key, default="")).decode(errors="replace").rstrip("\r\n")


def check_binding(spec: RepoSpec, secret: Json) -> None:
    """Raises `InvalidSpecError` unless the Secret is meant for the spec's URL and for the way there."""
    name, namespace = secret["metadata"]["name"], secret["metadata"]["namespace"]
    url = str(spec.url)
    bound_to = stored_text(secret, "url")
    if not bound_to:
        # The Repo's own URL is not suggested: its author may be the one who should not get the login.
        command = f"""kubectl patch secret {name} -n {namespace} -p '{{"stringData": {{"url": "URL"}}}}'"""
        message = f"Secret {name} does not say which repository it is for; its owner can say so with: {command}"
        raise InvalidSpecError(Problem(("spec", "credential", "secretRef"), message))
    if not urls.is_within(url, bound_to):
        raise InvalidSpecError(Problem(("spec", "url"), f"is not at or below the `url` in Secret {name}"))

    is_readable = url.startswith("http:") or spec.plain_http or spec.credential.insecure_skip_tls_verify
    if spec.proxy and is_readable and spec.proxy != stored_text(secret, "proxy"):
        message = f"could read the login, since TLS is off or not verified; Secret {name} must have it under `proxy`"
        raise InvalidSpecError(Problem(("spec", "proxy"), message))
