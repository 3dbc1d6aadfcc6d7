"""The build leaves out the Go SDK's typed resources, which only these components import."""

import json

import pytest

from tests.support.cluster import Cluster
from tests.support.pulumi_cli import Project
from tests.support.upstream import chart_archive
from upkeep.kube.types import CONFIG_MAP
from upkeep.sandbox.programs import kubernetes_provider

PROGRAM = """
from importlib.metadata import version

import pulumi
import pulumi_kubernetes as k8s

components = [
    k8s.helm.v4.Chart("chart", chart="hello.tgz"),
    k8s.yaml.v2.ConfigFile("file", file="file.yaml"),
]
# Before 4.30, the Python class cannot read this component's outputs.
opts = pulumi.ResourceOptions(version=version("pulumi-kubernetes"))
pulumi.ComponentResource("kubernetes:kustomize/v2:Directory", "directory", {"directory": "overlay"}, opts, remote=True)
pulumi.export("classes", [each.resources.apply(lambda made: [type(r).__name__ for r in made]) for each in components])
pulumi.export("data", components[1].resources[0].apply(lambda made: made.data))
"""


def config_map(name):
    return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"a": "b"}})


@pytest.mark.slow
def test_the_helm_yaml_and_kustomize_components_give_typed_resources(own_sandbox, tmp_path):
    if b"=>\t./sdk" not in kubernetes_provider().read_bytes():
        pytest.skip("the provider here was downloaded, or built with the whole SDK")
    project = Project(tmp_path, own_sandbox.kubeconfig)
    (project.folder / "hello.tgz").write_bytes(chart_archive("hello", "1.0.0"))
    (project.folder / "overlay").mkdir()
    files = {
        "__main__.py": PROGRAM,
        "file.yaml": config_map("file"),
        "overlay/kustomization.yaml": "resources: [map.yaml]",
        "overlay/map.yaml": config_map("directory"),
    }
    for name, text in files.items():
        (project.folder / name).write_text(text)

    project.up()

    assert project.outputs() == {"classes": [["ConfigMap"]] * 2, "data": {"a": "b"}}
    assert all(Cluster(own_sandbox.kubeconfig).get(CONFIG_MAP, name) for name in ("chart", "file", "directory"))
    assert project.preview() == []
