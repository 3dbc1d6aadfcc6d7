"""Moves the secret outputs among a workload's variables into a Secret of the app's."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pulumi
from pulumi.runtime.rpc import unwrap_rpc_secret

from upkeep.components.core.child import OWNER, Child, spec_hash_of, with_live_fields
from upkeep.components.program.clear_secrets import is_variable, secret_paths, value_at
from upkeep.components.program.cluster import Cluster
from upkeep.components.program.state import last_outputs, resolved
from upkeep.components.schema.deferred import with_value
from upkeep.components.schema.inputs import derive
from upkeep.components.schema.model import FieldPath
from upkeep.components.workloads.inline_secrets import secret_data, secret_mark, with_pod_annotation
from upkeep.kube.client import Client
from upkeep.kube.documents import digest
from upkeep.kube.errors import ApiError
from upkeep.kube.pod_templates import pod_annotation
from upkeep.kube.types import CRON_JOB, JOB, POD, SECRET, SPEC_HASH, Json, Ref

_MARK = "upkeep.dev/variables"
_KEY = re.compile(r"[A-Za-z_][\w.-]{0,200}", re.ASCII)
_REFERENCE = re.compile(r"\$\([A-Za-z_][\w.-]*\)")


@dataclass(frozen=True)
class _Variable:
    path: FieldPath
    """Of its entry in `env`."""
    name: str
    value: Any
    text: str | None
    """None if a preview does not know it."""


def secrets_moved(
    cluster: Cluster, app: Ref, children: Sequence[Child], component: pulumi.Resource | None
) -> list[Child]:
    """Returns the children, followed by the Secret if one is needed.

    A workload that runs with the values in clear stays as it is, until a change restarts its pods anyway.
    """
    found = {index: variables for index, child in enumerate(children) if (variables := _movable(app, child))}
    if not found:
        return list(children)
    kept = _kept(cluster, {index: children[index] for index in found}, component) if component else set()
    name, namespace = f"{app.name}-{app.api.kind.lower()}-env", children[min(found)].ref.namespace
    result, stored = list(children), dict[str, _Variable]()
    # Long-running pods choose their keys first, so that a new Job changes none of them.
    for index in sorted(found, key=lambda index: children[index].api in (JOB, CRON_JOB)):
        child, names = children[index], ", ".join(dict.fromkeys(variable.name for variable in found[index]))
        if index in kept:
            pulumi.log.warn(
                f"{app.title}: {names} stands in clear in its {child.api.kind}, as an earlier upkeep wrote it. "
                "It moves into a Secret with the next change that restarts those pods"
            )
        elif resolved(child.ref.namespace) != resolved(namespace):
            pulumi.log.warn(f"{app.title}: {names} stands in clear in a {child.api.kind} of another namespace")
        else:
            result[index] = _moved(app, child, name, [(_key(each, stored), each) for each in found[index]])
    if not stored:
        return result
    data = secret_data(**{key: derive(_as_expanded, variable.value) for key, variable in stored.items()})
    manifest = {"apiVersion": "v1", "kind": SECRET.kind, "metadata": {"name": name, "namespace": namespace}}
    secret = Child(SECRET, manifest | {"data": data}, retained=any(children[index].retained for index in found))
    marks = {OWNER: f"{app.api.kind}/{app.name}", SPEC_HASH: derive(digest, data)}
    return [*result, secret.marked(labels={"app.kubernetes.io/managed-by": "upkeep"}, annotations=marks)]


def _movable(app: Ref, child: Child) -> list[_Variable]:
    variables = []
    for path in filter(lambda path: is_variable(child, path), secret_paths(child)):
        entry = value_at(child.manifest, path[:-1])
        variable = _Variable(path[:-1], resolved(entry["name"]) or "", entry["value"], resolved(entry["value"]))
        if _REFERENCE.search((variable.text or "").replace("$$", "")):
            pulumi.log.warn(
                f"{app.title}: {variable.name} stands in clear in its {child.api.kind}, since Kubernetes expands no "
                "$(NAME) in a Secret. Give the secret part a variable of its own, or write $$ for a plain $"
            )
        else:
            variables.append(variable)
    return variables


def _as_expanded(text: str) -> str:
    """Returns what the kubelet makes of a variable's `value`, so that the move changes nothing for the app."""
    return text.replace("$$", "$")


def _key(variable: _Variable, stored: dict[str, _Variable]) -> str:
    """Stores the value under the variable's name, or under a numbered one if that holds another value."""
    key = stem = variable.name if _KEY.fullmatch(variable.name) else digest(variable.name)
    number = 1
    while stored.setdefault(key, variable).text != variable.text:
        key = f"{stem}.{(number := number + 1)}"
    return key


def _moved(app: Ref, child: Child, secret: str, variables: Sequence[tuple[str, _Variable]]) -> Child:
    manifest = child.manifest
    for key, variable in variables:
        source = {"secretKeyRef": {"name": secret, "key": key}}
        manifest = with_value(manifest, variable.path, {"name": variable.name, "valueFrom": source})
    # The hash was made from the values.
    spec_hash = secret_mark(spec_hash_of(manifest), app.title)
    child = replace(child, manifest=manifest).marked(annotations={SPEC_HASH: spec_hash})
    values = derive(json.dumps, [variable.value for _, variable in variables])
    return child if child.api == CRON_JOB else with_pod_annotation(child, _MARK, secret_mark(values, app.title))


def _kept(cluster: Cluster, workloads: dict[int, Child], component: pulumi.Resource) -> set[int]:
    """Returns the workloads that only the move would restart, and records them for a preview without a cluster."""
    record = pulumi.ComponentResource(
        "upkeep:stack:Variables", component.pulumi_resource_name, None, pulumi.ResourceOptions(parent=component)
    )
    last = unwrap_rpc_secret(last_outputs(record).get("inClear"))
    kept = {}
    for index, child in workloads.items():
        manifest = resolved(child.manifest)
        if manifest is None or child.api == CRON_JOB:
            continue
        pods = digest(manifest if child.api in (POD, JOB) else manifest["spec"]["template"])
        if cluster.client:
            stays = _runs_in_clear(cluster.client, replace(child, manifest=manifest))
        elif last is None:
            stays = not cluster.moves_secrets and bool(last_outputs(component))
        else:
            stays = pods in last
        if stays:
            kept[index] = pods
    record.register_outputs({"version": 1, "inClear": pulumi.Output.secret(" ".join(kept.values()))})
    return set(kept)


def _runs_in_clear(client: Client, child: Child) -> bool:
    """Tells whether the live workload's pods are what the child asks for, with no variable moved."""
    live = None
    try:
        live = client.get(child.ref)
        if not live or pod_annotation(child.api, live, _MARK):
            return False
        if spec_hash_of(live) == spec_hash_of(child.manifest) or child.api in (POD, JOB):
            return spec_hash_of(live) == spec_hash_of(child.manifest)
        # A new secret must not reach the API server in a workload, not even in a dry run.
        if not _values(child.manifest) <= _values(live):
            return False
        applied = client.dry_run_apply(child.api, with_live_fields(child, live).manifest)
        return bool(applied["spec"]["template"] == live["spec"]["template"])
    except ApiError:
        # A preview's credentials may only read. In doubt nothing is restarted.
        return live is not None


def _values(workload: Json) -> set[tuple[str, str]]:
    pod = workload["spec"]["template"]["spec"]
    entries = [entry for part in (*pod.get("initContainers", []), *pod["containers"]) for entry in part.get("env", [])]
    return {(entry["name"], entry["value"]) for entry in entries if entry.get("value")}
