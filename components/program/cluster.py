"""Records which cluster a stack is in, and refuses any other."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import pulumi
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.settings import get_monitor

from upkeep.components.program.provider import Provider, can_patch, client_of, creates_over_existing, writes_files
from upkeep.components.program.state import last_outputs
from upkeep.kube.client import Client
from upkeep.kube.connection import NoClusterError
from upkeep.kube.documents import dig
from upkeep.kube.errors import ApiError
from upkeep.kube.types import NAMESPACE, Ref

_MOVE = "moveToCluster"
# Its UID lasts as long as the cluster. For users who may not read it, their own namespaces serve.
_SYSTEM = "kube-system"


@dataclass(frozen=True)
class Cluster:
    client: Client | None
    """None if nothing can be checked, as in a preview without cluster access."""
    stack: str
    """This stack, as PROJECT/STACK, after its organization if the backend has those."""
    former_names: frozenset[str] = frozenset()
    """The stack's names before `pulumi stack rename`."""
    can_patch: bool = False
    moves_secrets: bool = False
    """Whether a release that moves secret variables into a Secret has run this stack before."""
    declared_claims: set[Ref] = field(default_factory=set)
    """Those of all the program's apps so far."""


_checked: WeakKeyDictionary[pulumi.Resource, dict[str, Cluster]] = WeakKeyDictionary()
"""By the root of each run, since one process may run many programs, and then by the provider's name."""


def checked_cluster(provider: Provider, namespaces: Iterable[str], *, required: bool = False) -> Cluster:
    """Returns the provider's cluster, or raises `RunError` if the stack was made in another.

    A cluster that cannot be read fails `pulumi up` only if it is `required`.
    """
    root = pulumi.runtime.get_root_resource()
    # A backend without organizations gives this fixed word.
    organization = [] if (name := pulumi.get_organization()) in (None, "", "organization") else [name]
    stack = "/".join([*organization, pulumi.get_project(), pulumi.get_stack()])
    if not root or is_mocked() or writes_files(provider):
        return Cluster(None, stack)
    known, name = _checked.setdefault(root, {}), provider.pulumi_resource_name if provider else "default"
    if name not in known:
        known[name] = _check(
            pulumi.ComponentResource("upkeep:stack:Cluster", name), provider, stack, namespaces, required
        )
    return known[name]


def is_mocked() -> bool:
    """Tells whether the program runs in a unit test, which must reach no cluster."""
    return isinstance(get_monitor(), MockMonitor)


def unchecked(error: Exception, *, required: bool) -> None:
    """Reports that the cluster could not be read. A preview must work without one."""
    if pulumi.runtime.is_dry_run():
        pulumi.log.info(f"not checked against a cluster: {error}")
    elif required:
        raise pulumi.RunError(f"cannot check who owns the objects to be written: {error}") from None
    else:
        pulumi.log.warn(f"upkeep cannot check the cluster, or who owns the objects to be written: {error}")


def _check(
    record: pulumi.ComponentResource, provider: Provider, stack: str, namespaces: Iterable[str], required: bool
) -> Cluster:
    last = last_outputs(record)
    if last.get("serverSideApply") and not can_patch(provider):
        raise pulumi.RunError(
            f"the stack {stack} cannot change to client-side apply, in which the provider would delete a claim "
            "together with its patch; turn `enableServerSideApply` back on"
        )
    if can_patch(provider) and not creates_over_existing(provider):
        pulumi.log.warn(
            "this provider cannot take back a claim that the stack kept, or an app whose state was lost; run "
            "`pulumi config set kubernetes:upsertExistingObjects true`, or set it on your own provider"
        )
    recorded: dict[str, str] = last.get("namespaces", {})
    try:
        client = client_of(provider)
        found = _uids(client, [_SYSTEM, *recorded, *namespaces])
    except (NoClusterError, ApiError) as error:
        unchecked(error, required=required)
        return Cluster(None, stack, can_patch=can_patch(provider), moves_secrets="movesSecrets" in last)

    common = [_SYSTEM] if _SYSTEM in recorded and _SYSTEM in found else sorted(recorded.keys() & found.keys())
    if differing := [name for name in common if recorded[name] != found[name]]:
        name, recorded = differing[0], {}
        if pulumi.Config().get(_MOVE) not in found.values():
            raise pulumi.RunError(
                f"the stack {stack} is in another cluster than {client.server}: it was last at {last['server']}, "
                f"where the namespace {name} had another UID. Choose that cluster's kubeconfig or context. To move "
                f"the stack here on purpose, run `pulumi config set {_MOVE} {found[name]}` and `pulumi up --refresh`"
            )
    names = sorted({stack, *last.get("stacks", [])})
    place = {"server": client.server, "namespaces": recorded | found}
    modes = {"serverSideApply": can_patch(provider), "movesSecrets": True}
    record.register_outputs({"version": 1, **place, "stacks": names, **modes})
    return Cluster(client, stack, frozenset(names) - {stack}, can_patch(provider))


def _uids(client: Client, namespaces: Iterable[str]) -> dict[str, str]:
    """Returns the UID of each namespace that exists and may be read."""
    uids = {}
    for name in filter(None, dict.fromkeys(namespaces)):
        try:
            uids[name] = dig(client.get(Ref(NAMESPACE, "", name)), "metadata", "uid")
        except ApiError as error:
            if error.code != 403:
                raise
    return {name: uid for name, uid in uids.items() if uid}
