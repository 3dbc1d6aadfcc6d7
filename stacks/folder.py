"""The static program: one stack for a folder of manifests."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from upkeep.components.core.child import Child
from upkeep.components.kinds.checks import KindError
from upkeep.components.kinds.kind import Kind
from upkeep.components.kinds.settings import parse_settings
from upkeep.components.operator.component import Operator
from upkeep.components.program.admission import Candidate, admit
from upkeep.components.program.cluster import checked_cluster
from upkeep.components.program.state import last_outputs, started_at
from upkeep.components.registry import KINDS, discover, register
from upkeep.components.schema.model import InvalidSpecError
from upkeep.kube.types import CLAIM
from upkeep.loader.environment import MISTAKES, Entry, Environment, ManifestError, load
from upkeep.stacks.claims import Claims
from upkeep.stacks.config import EncryptedConfig
from upkeep.stacks.readiness import Watch, export_when_ready, provider_timeouts, timeout_setting
from upkeep.stacks.single import empty_component
from upkeep.stacks.unsecret import UNSET, in_clear


def declare_folder(folder: str | PathLike[str] | None, kinds: Iterable[Kind[Any]]) -> None:
    _register(kinds)
    environment, seconds = _load(folder), timeout_setting()
    limited = pulumi.ResourceOptions(custom_timeouts=provider_timeouts(seconds))
    clear = [in_clear(entry) for entry in environment.apps]

    # Every check comes before the first resource that writes to the cluster.
    used = sorted({child.ref.namespace for entry in clear for child in entry.children})
    cluster = checked_cluster(None, used, required=True)
    components = [empty_component(entry.kind, entry.app, limited) for entry in environment.apps]
    exported = last_outputs(pulumi.runtime.get_root_resource())
    candidates = [
        Candidate.of(component, entry.ref, _named(entry, opened), assumed=entry.title in exported)
        for component, entry, opened in zip(components, environment.apps, clear, strict=True)
    ]
    admitted = admit(cluster, candidates, required=True)
    claims = Claims(cluster, candidates, exported)

    namespaces = _declare_namespaces(environment)
    for spec in environment.operators:
        operator = Operator(
            "operator", spec, opts=limited.merge(pulumi.ResourceOptions(depends_on=[*namespaces.values()]))
        )
        pulumi.export("Operator", {"namespace": operator.namespace, "serviceAccount": operator.service_account})
    watches = []
    for component, opened, children in zip(components, clear, admitted, strict=True):
        own = [opened.children[index] for index in children]
        needed = [namespace for name, namespace in namespaces.items() if name in {child.ref.namespace for child in own}]
        component._declare_children(list(children.values()), cluster, needed)
        watches.append(Watch(cluster.client, replace(opened, children=own), component, seconds))
    claims.save(made for component in components for (api, _), made in component._resources.items() if api == CLAIM)
    export_when_ready(watches, then=claims.conclude)


def _register(kinds: Iterable[Kind[Any]]) -> None:
    try:
        for kind in kinds:
            register(kind)
    except KindError as error:
        raise pulumi.RunError(f"{MISTAKES}\n{error}") from None
    # An object of a kind that failed to load is refused as unknown, so nothing is deleted.
    for problem in discover():
        pulumi.log.warn(problem)


def _load(folder: str | PathLike[str] | None) -> Environment:
    path = Path(folder or pulumi.Config().get("manifests") or Path("stacks", pulumi.get_stack()))
    try:
        settings = parse_settings(pulumi.Config().get_object("settings") or {}, KINDS.values())
        environment = load([path], settings, EncryptedConfig(), started_at())
    except InvalidSpecError as error:
        raise pulumi.RunError(f"{MISTAKES}\nthe stack's `settings`: {error}") from None
    except ManifestError as error:
        raise pulumi.RunError(f"{MISTAKES}\n{error}") from None
    for warning in environment.warnings:
        pulumi.log.warn(warning)
    return environment


def _named(entry: Entry, opened: Entry) -> Sequence[Child]:
    """Gives each child its plain name, so that moving a password into the config changes no logical name."""
    pairs = zip(entry.children, opened.children, strict=True)
    return [child if plain.ref.name == UNSET else child.marked(name=plain.ref.name) for child, plain in pairs]


def _declare_namespaces(environment: Environment) -> dict[str, pulumi.Resource]:
    # Deleting a namespace would take along all that others keep in it.
    retain = pulumi.ResourceOptions(retain_on_delete=True)
    return {
        metadata["name"]: k8s.core.v1.Namespace(metadata["name"], metadata=metadata, opts=retain)
        for metadata in environment.namespaces
    }
