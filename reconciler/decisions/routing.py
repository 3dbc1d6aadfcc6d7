"""Keeps an object's routes off the hosts that belong to others."""

from collections.abc import Sequence
from dataclasses import replace

from upkeep.components.workloads.hosts import Clash, Standing, is_route, routes_of, without_hosts
from upkeep.reconciler.decisions.planning import DesiredState


def giving_way(desired: DesiredState, clashes: Sequence[Clash]) -> DesiredState:
    """Returns the desired state of an object that has lost a host. Its other children go ahead."""
    # A conflict that is only reported leaves the live route as the spec has it.
    clashes = [clash for clash in clashes if clash.removes_live_route or clash.loser.standing is not Standing.LIVE]
    if not clashes:
        return desired
    routes = [child for child in desired.children if is_route(child.api)]
    others = [child for child in desired.children if not is_route(child.api)]
    if all(clash.loser.standing is not Standing.LIVE for clash in clashes):
        # An edit to a taken host leaves the app at its present address.
        live = {ref for ref in desired.seen if is_route(ref.api)}
        return replace(desired, children=others, held=desired.held | live)

    # A live route takes another app's requests, as after two writes at once.
    lost = {clash.loser.route for clash in clashes}
    for child in routes:
        hosts = {route.host for route in routes_of(child.api, child.manifest) if route in lost}
        left = without_hosts(child, hosts) if hosts else child
        if left:
            others.append(left)
    return replace(desired, children=others)
