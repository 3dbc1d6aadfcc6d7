"""The static program: one stack for a folder of manifests."""

from os import PathLike
from pathlib import Path

import pulumi
import pulumi_kubernetes as k8s

from upkeep.components.kinds import KINDS
from upkeep.components.model import InvalidSpecError
from upkeep.components.operator.component import Operator
from upkeep.components.settings import parse_settings
from upkeep.stacks.encrypted_config import EncryptedConfig
from upkeep.stacks.manifests import MISTAKES, ManifestError, load
from upkeep.stacks.single import declare_app
from upkeep.stacks.trespass import check_ownership


def declare_folder(folder: str | PathLike[str] | None) -> None:
    path = Path(folder or pulumi.Config().get("manifests") or Path("stacks", pulumi.get_stack()))
    try:
        settings = parse_settings(pulumi.Config().get_object("settings") or {}, KINDS.values())
        environment = load([path], settings, EncryptedConfig())
    except InvalidSpecError as error:
        raise pulumi.RunError(f"{MISTAKES}\nthe stack's `settings`: {error}") from None
    except ManifestError as error:
        raise pulumi.RunError(f"{MISTAKES}\n{error}") from None
    if not environment.apps and not environment.operators:
        raise pulumi.RunError(f"{MISTAKES}\n{path}: holds no app; to remove all apps, run `pulumi destroy`")
    borrowed = check_ownership(environment.apps)

    # Deleting a namespace would take along all that others keep in it.
    retain = pulumi.ResourceOptions(retain_on_delete=True)
    namespaces = {
        metadata["name"]: k8s.core.v1.Namespace(metadata["name"], metadata=metadata, opts=retain)
        for metadata in environment.namespaces
    }
    for spec in environment.operators:
        operator = Operator("operator", spec, opts=pulumi.ResourceOptions(depends_on=list(namespaces.values())))
        pulumi.export("Operator", {"namespace": operator.namespace, "serviceAccount": operator.service_account})
    for entry in environment.apps:
        used = {child.ref.namespace for child in entry.children}
        needed = [namespace for name, namespace in namespaces.items() if name in used]
        children = [child for child in entry.children if child.ref not in borrowed]
        outputs = declare_app(entry.kind, entry.app, children=children, opts=pulumi.ResourceOptions(depends_on=needed))
        pulumi.export(entry.title, outputs)
