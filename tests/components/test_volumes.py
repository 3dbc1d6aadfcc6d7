import pytest
from hypothesis import given
from hypothesis import strategies as st
from kubernetes.utils import parse_quantity

from upkeep.components.registry import KINDS
from upkeep.components.workloads.volumes import claim_spec, mismatches
from upkeep.kube.quantities import amount


@given(st.sampled_from(["1", "1.5", "+20", ".5"]), st.sampled_from(["", "m", "k", "M", "E", "Ki", "Gi", "e3", "E-2"]))
def test_amounts_agree_with_the_kubernetes_client(number, suffix):
    assert amount(number + suffix) == parse_quantity(number + suffix)


def test_a_key_in_a_users_own_map_does_not_retain():
    spec = {"retain_storage": False, "browser": {"ingress": {"annotations": {"example.com/retain-headers": "x"}}}}

    assert not KINDS["ServerManager"]._built_in.retains_data({"spec": spec})


def test_only_what_cannot_be_applied_is_a_mismatch():
    actual = claim_spec("2Gi", "standard", "ReadWriteOnce")

    assert mismatches("data", claim_spec("3Gi", None, "ReadWriteOnce"), actual) == []
    assert mismatches("data", claim_spec("2G", "fast", "ReadWriteOnce"), actual) == [
        "claim data keeps its storageClassName standard, not fast",
        "claim data keeps its size 2Gi, not 2G",
    ]


@pytest.mark.parametrize("kind", ["DevcontainerApp", "ServerManager"])
@pytest.mark.parametrize(
    "spec",
    [
        {"retain": True},
        {"retention": True},
        {"retainStorage": "yes"},
        {"storge": {"retain": True}},
        {"server": {"retain_storage": 1}},
    ],
)
def test_a_misplaced_request_for_retention_still_retains(kind, spec):
    assert KINDS[kind]._built_in.retains_data({"spec": spec})
    assert not KINDS[kind]._built_in.retains_data({"spec": {"retain": False}})
