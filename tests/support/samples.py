from pathlib import Path

import pytest

from upkeep.components.registry import KINDS

CHECKOUT = Path(__file__).parents[2]
APP = KINDS["AppService"].api
WEB = {
    "image": "web:1",
    "size": 1,
    "hostname": "web.example.com",
    "ports": [{"port": 80, "targetPort": 8080}],
}


def shared_data(*parts):
    """Other projects' files, which are read in place and never copied into this one."""
    path = CHECKOUT.parent.joinpath("shared", "data", *parts)
    if not path.exists():
        pytest.skip(f"needs ../shared/data/{'/'.join(parts)}, which is not part of this repository")
    return path


def open_crd(api):
    """A CRD that takes anything, standing for another project's."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": api.version, "served": True, "storage": True, "schema": schema}
    approval = {"api-approved.kubernetes.io": "unapproved, for tests"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{api.plural}.{api.group}", "annotations": approval},
        "spec": {
            "group": api.group,
            "scope": "Namespaced" if api.namespaced else "Cluster",
            "names": {"kind": api.kind, "plural": api.plural},
            "versions": [version | {"subresources": {"status": {}}}],
        },
    }


def render(kind, spec, name="web", live=None, **metadata):
    """The children of a spec, by kind."""
    app = KINDS[kind].parse({"metadata": {"name": name, **metadata}, "spec": spec})
    return {child.api.kind: child.manifest for child in KINDS[kind].children(app, live)}
