from upkeep.cli.showcase import DEMO_NAMESPACE, manifests
from upkeep.components.registry import KINDS


def test_the_demo_applies_every_kind_in_its_own_namespace():
    namespace, *others = manifests("http://charts.example.com")

    (repo,) = (manifest for manifest in others if manifest["kind"] == "Repo")
    assert {manifest["kind"] for manifest in others} >= set(KINDS)
    assert {manifest["metadata"]["namespace"] for manifest in others if manifest is not repo} == {DEMO_NAMESPACE}
    assert namespace["metadata"]["name"] == repo["spec"]["mirror"]["namespace"] == DEMO_NAMESPACE
    assert repo["spec"]["url"] == "http://charts.example.com"
