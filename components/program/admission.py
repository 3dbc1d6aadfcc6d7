"""Compares a static stack's children with the cluster before any is declared."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pulumi

from upkeep.components.core.child import STACK, Child, spec_hash_of, with_live_fields
from upkeep.components.program.clear_secrets import exposures, with_slow_hash
from upkeep.components.program.cluster import Cluster, unchecked
from upkeep.components.program.marker import markers
from upkeep.components.program.node_ports import taken_ports
from upkeep.components.program.ownership import Survey, deletion, is_ours, other_stack, own_objects, refusals, stack_of
from upkeep.components.program.rollouts import as_last_attempted, fitted_deployment, fitted_job
from upkeep.components.program.secret_variables import secrets_moved
from upkeep.components.program.state import last_outputs, resolved
from upkeep.components.schema.inputs import derive
from upkeep.components.workloads import volumes
from upkeep.kube.client import Client
from upkeep.kube.documents import dig, replaced
from upkeep.kube.errors import ApiError, is_invalid
from upkeep.kube.successor import check_successor
from upkeep.kube.types import CLAIM, DEPLOYMENT, LEASE, POD, SECRET, SERVICE, SPEC_HASH, STORAGE_CLASS, Json, Ref


@dataclass(frozen=True)
class Candidate:
    """An app that the program asks for, with its outputs resolved as far as the checks need them."""

    app: Ref
    children: Sequence[Child]
    refs: Sequence[Ref]
    """Of each child. A name or namespace that a preview does not know is None."""
    in_state: bool
    component: pulumi.Resource | None = None
    """None for a plain object, which is its own app."""

    @classmethod
    def of(cls, component: pulumi.Resource, app: Ref, children: Sequence[Child], *, assumed: bool) -> "Candidate":
        """Resolves the names. The app is in the state if its component has outputs there, or if that is `assumed`."""
        refs = [Ref(ref.api, resolved(ref.namespace), resolved(ref.name)) for ref in (app, *(c.ref for c in children))]
        return cls(refs[0], children, refs[1:], assumed or bool(last_outputs(component)), component)


def admit(cluster: Cluster, candidates: Sequence[Candidate], *, required: bool = False) -> list[dict[int, Child]]:
    """Returns each app's children to declare, by their index, or raises `RunError` before anything is written.

    An app with secret variables gains a Secret, after its own children.
    """
    _refuse(reason for candidate in candidates for reason in (*_daemon_fields(candidate), *_exposures(candidate)))
    candidates = [_without_secrets(cluster, candidate) for candidate in candidates]
    _refuse(_repeated_secrets(candidates))
    surveys = _surveys(cluster, candidates, required)
    _refuse(reason for survey in surveys for reason in refusals(survey, cluster))
    taken = _taken_ports(cluster, candidates, surveys)
    if required:
        _refuse(taken)
    # A user's own program may free the port before it gets to this app.
    for message in taken:
        pulumi.log.warn(message)
    admitted = [_children(cluster, *pair) for pair in zip(candidates, surveys, strict=True)]
    for survey in surveys:
        # The daemon refuses a latecomer, so that must not stop the stack too.
        if survey.has_custom_resource:
            title = survey.app.title
            pulumi.log.warn(f"{title} is this stack's, but has a custom resource too; run `{deletion(survey.app)}`")
        own = own_objects(survey, cluster)
        if not survey.in_state and any(ref.api != CLAIM for ref in own):
            pulumi.log.warn(
                f"{survey.app.title} runs under this stack's name but is not in its state, so it is taken over. "
                "If a stack of the same name in another backend has it, stop here"
            )
        _mark_existing(cluster, own)
    cluster.declared_claims.update(ref for candidate in candidates for ref in candidate.refs if ref.api == CLAIM)
    return admitted


def admit_installation(cluster: Cluster, children: Sequence[Child]) -> list[Child]:
    """Returns the operator's children to declare. It takes over an installation of its name, unless another stack's."""
    refs = [child.ref for child in children if not child.retained]
    existing = {ref: live for ref in refs if cluster.client and (live := cluster.client.get(ref))}
    if taken := {ref: live for ref, live in existing.items() if not is_ours(live, cluster)}:
        raise pulumi.RunError(other_stack("the operator", taken, cluster))
    _mark_existing(cluster, existing)
    return [child if child.retained else _marked(child, cluster) for child in children]


def _refuse(reasons: Iterable[str]) -> None:
    if message := "\n".join(reasons):
        raise pulumi.RunError(message)


def _daemon_fields(candidate: Candidate) -> Iterator[str]:
    component: Any = candidate.component
    if component and (problem := component.kind.needs_daemon(component._app.spec)):
        yield f"{candidate.app.title}: {problem}"


def _exposures(candidate: Candidate) -> Iterable[str]:
    kind = getattr(candidate.component, "kind", None)
    # Earlier releases took a secret wherever a user's own kind puts it, and in a Repo's URL.
    is_lenient = bool(kind and (kind.source or not kind.is_built_in))
    return exposures(candidate.app, candidate.children, is_lenient=is_lenient)


def _without_secrets(cluster: Cluster, candidate: Candidate) -> Candidate:
    app, component = candidate.app, candidate.component
    children = [with_slow_hash(app, child) for child in secrets_moved(cluster, app, candidate.children, component)]
    added = [Ref(child.api, resolved(child.ref.namespace), child.ref.name) for child in children[len(candidate.refs) :]]
    return replace(candidate, children=children, refs=[*candidate.refs, *added])


def _repeated_secrets(candidates: Sequence[Candidate]) -> Iterator[str]:
    counts = Counter(ref for candidate in candidates for ref in candidate.refs if ref.api == SECRET and ref.name)
    for ref in (ref for ref, times in counts.items() if times > 1):
        yield f"{ref.title} is the name under which an app keeps its secret variables; give yours another"


def _taken_ports(cluster: Cluster, candidates: Sequence[Candidate], surveys: Sequence[Survey]) -> list[str]:
    services = {
        ref: child.manifest
        for candidate in candidates
        for ref, child in zip(candidate.refs, candidate.children, strict=True)
        if ref.api == SERVICE
    }
    existing = {ref: live for survey in surveys for ref, live in survey.existing.items()}
    return list(taken_ports(cluster.client, services, existing)) if cluster.client else []


def _surveys(cluster: Cluster, candidates: Sequence[Candidate], required: bool) -> list[Survey]:
    try:
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(partial(_survey, cluster.client), candidates))
    except ApiError as error:
        unchecked(error, required=required)
        return [_survey(None, candidate) for candidate in candidates]


def _survey(client: Client | None, candidate: Candidate) -> Survey:
    def get(ref: Ref) -> Json | None:
        return client.get(ref) if client and None not in ref else None

    existing = {ref: live for ref in candidate.refs if (live := get(ref))}
    shared = frozenset(ref for ref, child in zip(candidate.refs, candidate.children, strict=True) if child.shared)
    try:
        has_custom_resource = candidate.app not in candidate.refs and get(candidate.app) is not None
    except ApiError as error:
        # A static stack needs no permission for custom resources.
        if error.code != 403:
            raise
        has_custom_resource = False
    return Survey(candidate.app, existing, shared, candidate.in_state, has_custom_resource)


def _children(cluster: Cluster, candidate: Candidate, survey: Survey) -> dict[int, Child]:
    own, children = own_objects(survey, cluster), {}
    for index, (ref, child) in enumerate(zip(candidate.refs, candidate.children, strict=True)):
        if cluster.client and ref in own and ref.api == CLAIM:
            child = _fitted_claim(cluster.client, child, own[ref])
            if ref == candidate.app:
                _check_claim_edit(cluster.client, child)
        if cluster.client and ref.api == CLAIM and not (child.retained or markers(own.get(ref, {}))):
            child = replace(child, retained=not _may_get_marker(cluster.client, ref, own.get(ref)))
        if cluster.client and ref in own and ref.api == POD:
            child = _fitted_pod(cluster.client, survey, child, own[ref])
        if cluster.client and ref in own and ref.api == DEPLOYMENT:
            child = fitted_deployment(cluster.client, ref, child, own[ref])
        if child.random_keys:
            child = with_live_fields(child, own.get(ref))
        if child.runs_first:
            last = None if _mounts_a_new_claim(child, candidate, survey) else own.get(ref)
            child = fitted_job(ref, child, last) if cluster.client else as_last_attempted(child)
        if ref in own or ref not in survey.existing:
            children[index] = _marked(child, cluster)
    return children


def _mounts_a_new_claim(job: Child, candidate: Candidate, survey: Survey) -> bool:
    """Tells whether what the Job did has gone with its volume."""
    listed = dig(job.manifest, "spec", "template", "spec", "volumes", default=[])
    mounted = [dig(volume, "persistentVolumeClaim", "claimName") for volume in listed]
    return any(ref.api == CLAIM and ref.name in mounted and ref not in survey.existing for ref in candidate.refs)


def _fitted_claim(client: Client, child: Child, live: Json) -> Child:
    """Leaves out what the claim cannot take, with a warning, so that the app's other edits go through."""

    def can_expand(storage_class: str) -> bool:
        try:
            return volumes.allows_expansion(client.get(Ref(STORAGE_CLASS, "", storage_class)))
        except ApiError as error:
            if error.code != 403:
                raise
            return True

    if (wanted := resolved(child.manifest["spec"])) is None:
        return child
    for message in volumes.unapplied(live, wanted, can_expand):
        pulumi.log.warn(message)
    fitted = volumes.fitted(wanted, live, can_expand)
    spec = child.manifest["spec"] | ({} if fitted == wanted else {"resources": fitted["resources"]})
    return with_live_fields(replace(child, manifest=child.manifest | {"spec": spec}), live)


def _check_claim_edit(client: Client, child: Child) -> None:
    """Refuses an edit to a plain claim's other fixed fields, for which Pulumi would try to replace it."""
    try:
        if manifest := resolved(child.manifest):
            client.dry_run_apply(CLAIM, manifest)
    except ApiError as error:
        if is_invalid(error):
            cause = str(error).splitlines()[0]
            raise pulumi.RunError(f"{child.ref.title} cannot take this edit; undo it, or rename it: {cause}") from None


def _may_get_marker(client: Client, claim: Ref, live: Json | None) -> bool:
    """Tells whether a claim's first marker can be made, and warns of what follows."""
    try:
        if claim.namespace:
            client.create(LEASE, {"metadata": {"generateName": "upkeep-", "namespace": claim.namespace}}, dry_run=True)
    except ApiError as error:
        if error.code == 403:
            pulumi.log.warn(f"`pulumi destroy` will keep {claim.title}, since its marker is refused: {error}")
            return False
    if live and not stack_of(live):
        pulumi.log.info(
            f"{claim.title} is not retained by its spec, so `pulumi destroy` deletes it, whatever a transformation says"
        )
    return True


def _fitted_pod(client: Client, survey: Survey, child: Child, live: Json) -> Child:
    """Keeps a running Pod unless its spec was edited and its successor would be accepted."""

    def checked_hash(manifest: Json) -> str | None:
        try:
            if spec_hash_of(manifest) != spec_hash_of(live):
                check_successor(client, child.api, manifest, live)
        except ApiError as error:
            # A preview may run with credentials that can only read.
            if pulumi.runtime.is_dry_run() and error.code == 403 and "cannot create resource" in str(error):
                return spec_hash_of(manifest)
            raise pulumi.RunError(f"{survey.app.title} keeps running, since its new Pod is refused: {error}") from None
        return spec_hash_of(manifest)

    # With its state lost, the provider applies the Pod anew, and the server refuses to undo a webhook's changes.
    if not survey.in_state and resolved(spec_hash_of(child.manifest)) == spec_hash_of(live):
        return replace(child, manifest=replaced(child.manifest, "spec", pulumi.Output.secret(live["spec"])))
    return child.marked(annotations={SPEC_HASH: derive(checked_hash, child.manifest)})


def _marked(child: Child, cluster: Cluster) -> Child:
    # An update by the provider would undo what kubectl has added, which can restart pods. So only new objects
    # get the annotation from the provider.
    ignored = (*child.live_fields, f'metadata.annotations["{STACK}"]')
    return replace(child.marked(annotations={STACK: cluster.stack}), live_fields=ignored)


def _mark_existing(cluster: Cluster, objects: dict[Ref, Json]) -> None:
    for ref, live in objects.items():
        if cluster.client and stack_of(live) != cluster.stack and not pulumi.runtime.is_dry_run():
            cluster.client.patch(
                ref, {"metadata": {"uid": live["metadata"]["uid"], "annotations": {STACK: cluster.stack}}}
            )
