"""Finds the cluster as kubectl does, and pins that choice for Pulumi."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from kubernetes import client, config

from upkeep.kube.client import Client
from upkeep.kube.types import Json

_FILE_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class NoClusterError(Exception):
    """There is no usable kubeconfig."""


@dataclass(frozen=True)
class Choice:
    """The cluster that was found."""

    client: Client
    kubeconfig: Path | None
    """None where the pod's own account is used."""
    files: dict[Path, bytes] = field(repr=False)
    """The kubeconfig, and the certificates that were written beside it. The client needs them while it is in use."""


def connect(context: str | None, pinned: Path, kubeconfig: str | None = None, cluster: str | None = None) -> Client:
    """Makes a client for the cluster that `choose` finds."""
    return choose(context, pinned, kubeconfig, cluster).client


def choose(context: str | None, pinned: Path, kubeconfig: str | None = None, cluster: str | None = None) -> Choice:
    """Finds the context and writes it to `pinned`. A pod's account serves only if no context or file is named.

    Each new provider reads its kubeconfig anew. With the user's own file, a `kubectl config
    use-context` would send later runs to another cluster.
    """
    settings = client.Configuration()
    listed, files = _kubeconfigs(kubeconfig)
    written = {}
    try:
        if files:
            chosen = _only(context, files, cluster)
            namespace = chosen["contexts"][0]["context"].get("namespace")
            written[pinned] = json.dumps(chosen).encode()
            pinned.touch(0o600)
            pinned.write_bytes(written[pinned])
            config.load_kube_config(
                str(pinned),
                client_configuration=settings,
                persist_config=False,
                temp_file_path=str(pinned.parent),
            )
            certificates = map(Path, filter(None, (settings.ssl_ca_cert, settings.cert_file, settings.key_file)))
            written |= {path: path.read_bytes() for path in certificates if path.parent == pinned.parent}
            for entry in chosen["users"]:
                if token_file := entry["user"].get("tokenFile"):
                    settings.refresh_api_key_hook = partial(_read_token, Path(token_file))
        elif os.environ.get("KUBERNETES_SERVICE_HOST"):
            if context or kubeconfig:
                raise NoClusterError(
                    f"no cluster: there is no kubeconfig at {listed}. "
                    "Put one there or, to use this pod's own account, name no kubeconfig and no context"
                )
            config.load_incluster_config(settings)
            namespace = _POD_NAMESPACE.read_text().strip() if _POD_NAMESPACE.is_file() else None
        else:
            raise NoClusterError(
                f"no cluster: there is no kubeconfig at {listed}. Set KUBECONFIG, or run `upkeep sandbox up`"
            )
    except yaml.MarkedYAMLError as error:
        # Its full text quotes the line, which may hold a token.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise NoClusterError(f"the kubeconfig at {listed} is not valid YAML at line {line}") from None
    except (config.ConfigException, yaml.YAMLError, OSError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise NoClusterError(f"cannot use the kubeconfig at {listed}: {error}") from None
    token = settings.api_key.get("BearerToken", "")
    # The HTTP library would refuse it too, but quote it.
    if not (token.isascii() and token.isprintable()):
        raise NoClusterError(f"cannot use the kubeconfig at {listed}: its token has a line break or a stray character")
    return Choice(Client(settings, str(namespace or "default")), pinned if files else None, written)


def context_names() -> list[str]:
    return _context_names(yaml.safe_load(file.read_bytes()) or {} for file in _kubeconfigs(None)[1])


def _context_names(documents: Iterable[Json]) -> list[str]:
    return sorted({entry["name"] for document in documents for entry in document.get("contexts") or []})


def _kubeconfigs(given: str | None) -> tuple[str, list[Path]]:
    """Returns the search path, and the files on it that exist."""
    listed = given or os.environ.get("KUBECONFIG") or "~/.kube/config"
    # Unlike Path's, this expansion leaves a ~ that it cannot resolve.
    paths = map(Path, map(os.path.expanduser, listed.split(os.pathsep)))
    return listed, [path for path in paths if path.is_file()]


def _read_token(file: Path, settings: Any) -> None:
    """Reads the token file again, which the `kubernetes` package does only once. An empty file is ignored."""
    with suppress(OSError):
        if token := file.read_text().strip():
            settings.api_key["BearerToken"] = f"Bearer {token}"


def _only(context: str | None, files: list[Path], cluster: str | None) -> Json:
    documents = [(file, yaml.safe_load(file.read_bytes()) or {}) for file in files]

    def entry(section: str, name: str) -> Json:
        for file, document in documents:
            for candidate in document.get(f"{section}s") or []:
                if candidate["name"] == name:
                    return {
                        "name": name,
                        section: _anchored(candidate.get(section) or {}, file.resolve().parent),
                    }
        raise config.ConfigException(f"it has no {section} named {name!r}")

    current = (document.get("current-context") for _, document in documents)
    name, known = context or next(filter(None, current), ""), _context_names(document for _, document in documents)
    if name not in known:
        lack = f"no context named {name!r}" if name else "no current context"
        raise config.ConfigException(f"it has {lack}" + (f"; --context takes {', '.join(known)}" if known else ""))
    chosen = entry("context", name)
    if cluster:
        chosen["context"]["cluster"] = cluster
    user = chosen["context"].get("user")
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": chosen["name"],
        "contexts": [chosen],
        "clusters": [entry("cluster", chosen["context"]["cluster"])],
        "users": [entry("user", user)] if user else [],
    }


def _anchored(entry: Json, folder: Path) -> Json:
    """Returns the entry with absolute paths, since those in a kubeconfig are relative to that file."""
    anchored = entry | {key: str(folder / entry[key]) for key in _FILE_FIELDS if entry.get(key)}
    if os.sep in (command := (entry.get("exec") or {}).get("command", "")):
        anchored["exec"] = entry["exec"] | {"command": str(folder / command)}
    return anchored
