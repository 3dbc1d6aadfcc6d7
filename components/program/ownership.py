"""Keeps a static stack from taking over objects that are not its own, as the provider silently would."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from upkeep.components.core.child import OWNER, OWNER_UID, STACK, conflict, controller
from upkeep.components.program.cluster import Cluster
from upkeep.kube.documents import dig
from upkeep.kube.types import CLAIM, Json, Ref


@dataclass(frozen=True)
class Survey:
    """What the cluster has under one app's names."""

    app: Ref
    existing: Mapping[Ref, Json]
    shared: frozenset[Ref]
    """The children for which anyone's object of that name will do."""
    in_state: bool
    """Whether the stack had the app before this run."""
    has_custom_resource: bool

    @property
    def owner(self) -> str:
        return f"{self.app.api.kind}/{self.app.name}"


def own_objects(survey: Survey, cluster: Cluster) -> dict[Ref, Json]:
    static = {ref: live for ref, live in survey.existing.items() if _is_static(live, survey.owner)}
    # Earlier releases recorded no stack. Such children are the app's if the stack had it, or if only claims are left.
    unmarked = [ref for ref, live in static.items() if not stack_of(live) and ref not in survey.shared]
    takes_unmarked = survey.in_state or all(ref.api == CLAIM for ref in unmarked)
    # Another stack may have been given one of this one's former names since.
    names = {cluster.stack, *(cluster.former_names if survey.in_state else ()), *([None] if takes_unmarked else [])}
    return {ref: live for ref, live in static.items() if stack_of(live) in names}


def refusals(survey: Survey, cluster: Cluster) -> Iterator[str]:
    """Yields each reason why the stack may not write the app, with the way out."""
    own, title = own_objects(survey, cluster), survey.app.title
    foreign = {ref: live for ref, live in survey.existing.items() if ref not in own and ref not in survey.shared}
    other_stacks = {ref: live for ref, live in foreign.items() if _is_static(live, survey.owner)}
    # A custom resource that is new or paused has no children to show that the name is taken.
    if survey.has_custom_resource and not own:
        yield (
            f"{title} is the daemon's: the cluster has a custom resource of that name. Rename the app, take it out "
            f"of this stack, or run `{deletion(survey.app)}`, which deletes its volumes unless they are retained"
        )
        return
    if other_stacks:
        yield other_stack(title, other_stacks, cluster)
    for ref, live in foreign.items():
        if ref not in other_stacks:
            yield f"{title}: {conflict(ref, live, survey.owner)}{_adoption(ref, live, survey, cluster)}"


def _adoption(ref: Ref, live: Json, survey: Survey, cluster: Cluster) -> str:
    """Says how a plain object's manifest can take over the live one, where that is safe."""
    if ref != survey.app or is_the_daemons(live):
        return ""
    # Pulumi would delete an app's child by name, after it has applied the plain object.
    if dig(live, "metadata", "annotations", OWNER) and ref.api != CLAIM:
        return ". To move it out of an app, remove it there and run `pulumi up` first"
    place = f" -n {ref.namespace}" if ref.namespace else ""
    marks = f"{OWNER}={survey.owner} {STACK}={cluster.stack}"
    return f". To make it this stack's, run `kubectl annotate --overwrite{place} {_for_kubectl(ref)} {marks}`"


def _for_kubectl(ref: Ref) -> str:
    # A custom kind may have the name of another group's.
    group = f".{ref.api.group}" if "." in ref.api.group and not ref.api.group.endswith(".k8s.io") else ""
    return f"{ref.api.kind.lower()}{group}/{ref.name}"


def other_stack(title: str, objects: Mapping[Ref, Json], cluster: Cluster) -> str:
    """Says whose the objects are, and how to hand them over."""
    name = next(filter(None, map(stack_of, objects.values())), None)
    whose = f"the stack {name}" if name else "another static stack, which has not run since upkeep was upgraded"
    commands = []
    for namespace in sorted({ref.namespace for ref in objects}):
        names = " ".join(_for_kubectl(ref) for ref in objects if ref.namespace == namespace)
        place = f" -n {namespace}" if namespace else ""
        commands.append(f"`kubectl annotate --overwrite{place} {names} {STACK}={cluster.stack}`")
    return (
        f"{title} belongs to {whose}. Give this one another namespace or name. "
        f"If that stack no longer has it, hand it over with {' and '.join(commands)}"
    )


def deletion(app: Ref) -> str:
    place = f" -n {app.namespace}" if app.namespace else ""
    return f"kubectl delete {app.api.plural}.{app.api.group} {app.name}{place}"


def stack_of(live: Json) -> str | None:
    name: str | None = dig(live, "metadata", "annotations", STACK)
    return name


def is_ours(live: Json, cluster: Cluster) -> bool:
    """Tells whether neither the daemon nor another stack has marked the object."""
    return not is_the_daemons(live) and stack_of(live) in {None, cluster.stack, *cluster.former_names}


def is_the_daemons(live: Json) -> bool:
    return bool(controller(live) or dig(live, "metadata", "labels", OWNER_UID))


def _is_static(live: Json, owner: str) -> bool:
    return dig(live, "metadata", "annotations", OWNER) == owner and not is_the_daemons(live)
