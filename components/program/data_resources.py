"""Notes each ConfigMap and Secret that a Pulumi program declares, since the SDK cannot list a program's resources."""

from weakref import WeakKeyDictionary

import pulumi

from upkeep.kube.types import CONFIG_MAP, SECRET

DATA_TYPES = {f"kubernetes:core/v1:{api.kind}": api for api in (CONFIG_MAP, SECRET)}

_noted: WeakKeyDictionary[pulumi.Resource, list[pulumi.Resource]] = WeakKeyDictionary()


def start_noting() -> None:
    """Does nothing outside a running program."""
    root = pulumi.runtime.get_root_resource()
    if root is None:
        return
    noted = _noted[root] = []

    def note(args: pulumi.ResourceTransformationArgs) -> None:
        # An app's own children roll no other app, as in a folder.
        is_an_apps = args.opts.parent and args.opts.parent.pulumi_resource_type.startswith("upkeep:")
        if args.type_ in DATA_TYPES and not is_an_apps:
            noted.append(args.resource)

    pulumi.runtime.register_stack_transformation(note)


def noted_resources() -> list[pulumi.Resource]:
    root = pulumi.runtime.get_root_resource()
    return list(_noted.get(root, [])) if root else []
