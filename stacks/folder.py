"""The static program: one stack for a folder of manifests."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import pulumi
import pulumi_kubernetes as k8s

from upkeep.components.child import Child, Ref, with_live_fields
from upkeep.components.documents import without
from upkeep.components.kinds import KINDS
from upkeep.components.model import InvalidSpecError
from upkeep.components.operator.component import Operator
from upkeep.components.settings import parse_settings
from upkeep.components.volumes import mismatches
from upkeep.kube.client import ApiError, Client
from upkeep.kube.connection import NoClusterError
from upkeep.stacks.encrypted_config import EncryptedConfig
from upkeep.stacks.live import providers_cluster
from upkeep.stacks.manifests import MISTAKES, Entry, ManifestError, load
from upkeep.stacks.readiness import Watch, export_when_ready, provider_timeouts, timeout_setting
from upkeep.stacks.revealing import UNSET, in_clear
from upkeep.stacks.single import declare_app
from upkeep.stacks.trespass import Found, check_ownership


def declare_folder(folder: str | PathLike[str] | None) -> None:
    path = Path(folder or pulumi.Config().get("manifests") or Path("stacks", pulumi.get_stack()))
    try:
        settings = parse_settings(pulumi.Config().get_object("settings") or {}, KINDS.values())
        environment = load([path], settings, EncryptedConfig())
    except InvalidSpecError as error:
        raise pulumi.RunError(f"{MISTAKES}\nthe stack's `settings`: {error}") from None
    except ManifestError as error:
        raise pulumi.RunError(f"{MISTAKES}\n{error}") from None
    seconds = timeout_setting()
    clear = [in_clear(entry) for entry in environment.apps]
    client, found = _checked_cluster(clear)

    # Deleting a namespace would take along all that others keep in it.
    retain = pulumi.ResourceOptions(retain_on_delete=True)
    namespaces = {
        metadata["name"]: k8s.core.v1.Namespace(metadata["name"], metadata=metadata, opts=retain)
        for metadata in environment.namespaces
    }
    for spec in environment.operators:
        opts = pulumi.ResourceOptions(depends_on=list(namespaces.values()), custom_timeouts=provider_timeouts(seconds))
        operator = Operator("operator", spec, opts=opts)
        pulumi.export("Operator", {"namespace": operator.namespace, "serviceAccount": operator.service_account})
    watches = []
    for entry, opened in zip(environment.apps, clear, strict=True):
        used = {child.ref.namespace for child in opened.children}
        needed = [namespace for name, namespace in namespaces.items() if name in used]
        own = [pair for pair in zip(entry.children, opened.children, strict=True) if pair[1].ref not in found.borrowed]
        children = [_as_declared(child, plain.ref, found) for child, plain in own]
        opts = pulumi.ResourceOptions(depends_on=needed, custom_timeouts=provider_timeouts(seconds))
        component = declare_app(entry.kind, entry.app, children=children, opts=opts)
        watches.append(Watch(client, replace(opened, children=[plain for _, plain in own]), component, seconds))
    export_when_ready(watches)


def _as_declared(child: Child, ref: Ref, found: Found) -> Child:
    if claim := found.claims.get(ref):
        for message in mismatches(ref.name, child.manifest["spec"], without(claim["spec"], ["resources"])):
            pulumi.log.warn(message)
        return with_live_fields(child, claim)
    # With a plain name, moving a password into the config changes no logical name, which would delete the child.
    return child if ref.name == UNSET else child.marked(name=ref.name)


def _checked_cluster(entries: list[Entry]) -> tuple[Client | None, Found]:
    try:
        client = providers_cluster()
        return client, check_ownership(client, entries)
    except (NoClusterError, ApiError) as error:
        # A preview must work without a cluster.
        if not pulumi.runtime.is_dry_run():
            raise pulumi.RunError(f"cannot check who owns the objects to be written: {error}") from None
        pulumi.log.info(f"not checked against a cluster: {error}")
        return None, Found(set(), {})
