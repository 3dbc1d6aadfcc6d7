"""Decides when an app drains, sleeps and wakes. The daemon remembers nothing: every input is in the cluster."""

from dataclasses import dataclass

from upkeep.components.sleep.protocol import Phase, Request


@dataclass(frozen=True)
class Facts:
    request: str | None
    """The waker's."""
    is_wanted: bool
    """Someone has asked for the app by an annotation."""
    may_sleep: bool
    """Every pod has reported idle, the waker is ready, and no rollout, migration or backup is under way."""
    leads_to_waker: bool
    """The live Service does."""
    is_stopped: bool
    """The live workload asks for no pods."""
    is_serving: bool
    """It has a ready pod that is not about to end."""


def next_phase(phase: Phase, facts: Facts) -> Phase:
    confirmed = facts.request == Request.SLEEP and not facts.is_wanted
    may_drain = facts.may_sleep and not facts.is_wanted
    if phase is Phase.SLEEPING:
        # Never straight to Awake, since the cache may still show a pod that was just stopped.
        return Phase.SLEEPING if confirmed else Phase.WAKING
    if phase is Phase.AWAKE:
        return Phase.DRAINING if may_drain and facts.request == Request.IDLE else Phase.AWAKE
    if phase is Phase.DRAINING:
        # A run that was killed may have stopped the workload without recording the phase.
        if confirmed and (facts.is_stopped or (may_drain and facts.leads_to_waker)):
            return Phase.SLEEPING
        if may_drain and facts.request in (Request.IDLE, Request.SLEEP):
            return Phase.DRAINING
    return Phase.AWAKE if facts.is_serving else Phase.WAKING
