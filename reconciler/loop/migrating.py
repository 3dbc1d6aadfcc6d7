"""Runs a kind's migration under the daemon. The children wait for it, and no worker does."""

from collections.abc import Mapping
from dataclasses import replace
from pkgutil import resolve_name

from upkeep.components.core.status import State
from upkeep.kube.client import Client
from upkeep.kube.types import CLAIM, Json, Ref
from upkeep.reconciler.decisions.custom_resource import CustomResource
from upkeep.reconciler.decisions.planning import DesiredState, Planner
from upkeep.reconciler.decisions.result import Result
from upkeep.reconciler.engine.runner import Runner
from upkeep.reconciler.loop.applying import read_owned, write_children

_POLL_SECONDS = 3
_RETRY_SECONDS = 15


def wait_for_migration(client: Client, resource: CustomResource, owned: Mapping[Ref, Json]) -> Result | None:
    """Advances the migration. Returns a result unless the children may be written or deleted now."""
    name = resource.kind._built_in.migration
    obstacle = resolve_name(name)(client, owned) if name else None
    if obstacle is None:
        return None
    if obstacle.state is State.STALLED:
        return Result(obstacle, failed=True, synced=not resource.deleting, requeue_after=_RETRY_SECONDS)
    return Result(obstacle, requeue_after=_POLL_SECONDS)


def migrate_before_write(runner: Runner, desired: DesiredState) -> Result | None:
    """Does the same ahead of a write. Claims are written even after a failure, since a larger one may be the cure."""
    if not desired.resource.kind._built_in.migration:
        return None
    owned = read_owned(runner.client, desired, [])
    result = wait_for_migration(runner.client, desired.resource, owned)
    if result and result.failed:
        _write_claims(runner, desired, owned)
    return result


def _write_claims(runner: Runner, desired: DesiredState, owned: Mapping[Ref, Json]) -> None:
    claims = [child for child in desired.children if child.api == CLAIM]
    others = {*desired.refs, *desired.seen} - {claim.ref for claim in claims}
    only_claims = replace(desired, children=claims, held=frozenset(others))
    planner = Planner()
    plan = planner.plan(only_claims, owned, only_claims.last_applied)
    if plan.writes:
        write_children(runner, only_claims, plan, planner, lambda written: None)
