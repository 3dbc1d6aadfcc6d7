"""The daemon ignores a field that it does not know, but never one that was meant for a known one."""

import pytest

from upkeep.components import Desired, Kind, Model
from upkeep.components.registry import KINDS
from upkeep.components.schema.model import InvalidSpecError
from upkeep.kube.documents import replaced

SPECS = {
    # With the defaults that the API server stores.
    "ServerManager": {"storage": "1Gi", "retain_storage": False, "server": {"image": "game", "working_dir": "/data"}},
    "DevcontainerApp": {"statefulset": {"image": "dev"}, "persistentHome": False, "storage": {"retain": False}},
}


def parse(kind, path, value=True):
    document = {"metadata": {"name": "app"}, "spec": replaced(SPECS[kind], path, value)}
    return KINDS[kind].parse(document, ignore_unknown=True)


@pytest.mark.parametrize(
    ("kind", "written", "meant"),
    [
        ("ServerManager", "backups", "backup"),
        ("ServerManager", "restoreFrom", "restore_from"),
        ("ServerManager", "retainStorage", "retain_storage"),
        ("ServerManager", "retain-storage", "retain_storage"),
        ("ServerManager", "retain", "retain_storage"),
        ("ServerManager", "server.On", "on"),
        ("ServerManager", "server.port", "ports"),
        ("ServerManager", "server.envs", "env"),
        ("ServerManager", "server.retain_storage", "spec.retain_storage"),
        ("ServerManager", "runAsUser", "spec.server.run_as_user"),
        ("DevcontainerApp", "persistenthome", "persistentHome"),
        ("DevcontainerApp", "persistent_home", "persistentHome"),
        ("DevcontainerApp", "storage.retian", "retain"),
        ("DevcontainerApp", "storage.retan", "retain"),
        ("DevcontainerApp", "storage.rettain", "retain"),
        ("DevcontainerApp", "storage.retein", "retain"),
        ("DevcontainerApp", "retain", "spec.storage.retain"),
        ("DevcontainerApp", "retainStorage", "spec.storage.retain"),
        ("DevcontainerApp", "statefulset.gitRepositoryUrl", "gitRepositoryURL"),
    ],
)
def test_a_near_miss_of_a_known_field_is_refused(kind, written, meant):
    with pytest.raises(InvalidSpecError) as refusal:
        parse(kind, written)

    assert str(refusal.value) == f"spec.{written}: unknown field; did you mean {meant}?"


def test_a_near_miss_in_a_list_is_refused():
    with pytest.raises(InvalidSpecError, match=r"ports\[0\].nodePort: unknown field; did you mean node_port"):
        parse("ServerManager", "server.ports", [{"port": 7777, "nodePort": 30777}])


def test_a_near_miss_in_a_users_own_kind_is_refused():
    class CacheSpec(Model):
        eviction_policy: str = "lru"

    kind = Kind("example.com/v1", "Cache", spec=CacheSpec, render=lambda app: Desired([]), owns=())

    with pytest.raises(InvalidSpecError, match="did you mean evictionPolicy"):
        kind.parse({"metadata": {"name": "cache"}, "spec": {"evictionPolicies": "none"}}, ignore_unknown=True)


@pytest.mark.parametrize(
    ("kind", "written"),
    [
        ("ServerManager", "id"),
        ("ServerManager", "server.motd"),
        ("ServerManager", "server.name"),
        ("ServerManager", "server.resources.claims"),
        ("DevcontainerApp", "suspend"),
        ("DevcontainerApp", "startingDeadlineSeconds"),
        ("DevcontainerApp", "failedJobsHistoryLimit"),
        ("DevcontainerApp", "statefulset.name"),
    ],
)
def test_a_field_that_resembles_no_other_is_ignored_with_a_warning(kind, written):
    (warning,) = parse(kind, written).warnings

    assert warning.startswith(f"spec.{written}: unknown field")
