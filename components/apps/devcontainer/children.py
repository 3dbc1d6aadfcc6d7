"""Renders a DevcontainerApp's children."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from upkeep.components import k8s
from upkeep.components.apps.devcontainer.claims import OWN_MOUNTS, claim_spec, claims, mounts, template_name
from upkeep.components.apps.devcontainer.controls import replicas, restart_stamp
from upkeep.components.apps.devcontainer.spec import SSH_PORT_NAME, DevcontainerAppSpec
from upkeep.components.core.app import App, Desired
from upkeep.components.core.child import Child, controller
from upkeep.components.schema.inputs import derive
from upkeep.components.workloads.pod_template import templated
from upkeep.components.workloads.pods import Container, Volume, verbatim
from upkeep.kube.documents import compact, dig, without
from upkeep.kube.types import CONFIG_MAP, SERVICE, SPEC_HASH, STATEFUL_SET, Json

Devcontainer = App[DevcontainerAppSpec]

_CONTAINER = "devcontainer"
_MOUNTS = "/etc/devcontainer"
"""The scripts expect each of the volumes `files`, `keys` and `git` in a folder of its name here."""


def render(app: Devcontainer) -> Desired:
    current = _live_stateful_set(app)
    selected = dig(current, "spec", "selector", "matchLabels", default={})
    labels = {"app": app.name, "devstar-resource-type": "devstar-devcontainer"} | selected
    made = [
        _service(app, labels, app.live.child(SERVICE, app.name) if app.live else None),
        _files(app, labels),
        *claims(app, current, labels),
        _stateful_set(app, labels, template_name(app, current), current),
    ]
    return Desired(made)


def _live_stateful_set(app: Devcontainer) -> Json | None:
    """Returns the app's StatefulSet, or the original operator's, which is not a watched child until adopted."""
    if own := app.live and app.live.child(STATEFUL_SET, app.name):
        return own
    other = app.live.lookup(STATEFUL_SET, app.name) if app.live else None
    owner = controller(other or {}) or {}
    return other if (owner.get("kind"), owner.get("name")) == ("DevcontainerApp", app.name) else None


def _service(app: Devcontainer, labels: dict[str, str], current: Json | None) -> Child:
    def port(name: str, number: int, target: int, node_port: int | None = None) -> Json:
        return compact(name=name, protocol="TCP", port=number, targetPort=target, nodePort=node_port or None)

    service = app.spec.service
    # A node port follows its port's number or name. The original operator's SSH port, its first, may share neither.
    first = dig(current, "spec", "ports", default=[{}])[0]
    numbers = {service.service_port, *(extra.number for extra in service.extra_ports)}
    ours = dig(current, "metadata", "annotations", SPEC_HASH)
    inherited = None if ours or first.get("port") in numbers else first.get("nodePort")
    ports = [
        port(SSH_PORT_NAME, service.service_port, app.spec.workload.container_port, service.node_port or inherited),
        *(port(extra.label, extra.number, extra.container_port) for extra in service.extra_ports),
    ]
    spec = {"type": "NodePort", "selector": labels, "ports": ports}
    return Child(SERVICE, app.manifest(SERVICE, labels=labels, spec=spec))


def _files(app: Devcontainer, labels: dict[str, str]) -> Child:
    """Returns the ConfigMap of scripts and keys. They are outside the pod template, so a change restarts nothing."""
    keys = derive("\n".join, [*app.spec.workload.ssh_public_key_list, ""])
    data = _scripts() | compact(authorized_keys=keys or None)
    return Child(CONFIG_MAP, app.manifest(CONFIG_MAP, _files_name(app), labels=labels, data=data))


def _files_name(app: Devcontainer) -> str:
    return f"{app.name}-devcontainer"


@cache
def _scripts() -> dict[str, str]:
    found = sorted(files(__package__).iterdir(), key=lambda file: file.name)
    return {file.name: file.read_text() for file in found if file.name.endswith(".sh")}


def _stateful_set(app: Devcontainer, labels: dict[str, str], template: str, current: Json | None) -> Child:
    names = [container["name"] for container in dig(current, "spec", "template", "spec", "containers", default=[])]
    # Under another name ours would run beside the original operator's container, not in its place.
    container = names[0] if names and _CONTAINER not in names else _CONTAINER
    fixed = {
        "selector": {"matchLabels": labels},
        "serviceName": app.name,
        # With OrderedReady, a broken pod would have to become ready before the edit that fixes it could replace it.
        "podManagementPolicy": "Parallel",
        "volumeClaimTemplates": [{"metadata": {"name": template}, "spec": claim_spec(app.spec.storage)}],
    }
    claim_mounts = mounts(template, current)
    metadata = compact(labels=labels, annotations=restart_stamp(app.annotations, current))
    pod = templated(app.spec, {"metadata": metadata, "spec": _pod(app, claim_mounts)})
    pod["spec"]["containers"][0]["name"] = container
    spec = fixed | {"replicas": replicas(app.annotations), "template": pod}
    annotations = {OWN_MOUNTS: json.dumps(claim_mounts, sort_keys=True)} if app.spec.pod_template else None
    manifest = app.manifest(STATEFUL_SET, labels=labels, annotations=annotations, spec=spec)
    return Child(STATEFUL_SET, manifest, live_fields=tuple(f"spec.{field}" for field in fixed), awaited=True)


def _pod(app: Devcontainer, claim_mounts: list[Json]) -> Json:
    workload = app.spec.workload
    url, port = workload.git_repository_url, workload.container_port
    workspace = {
        mount["mountPath"]: k8s.volume(mount["name"]).mounted(**without(mount, ["name", "mountPath"]))
        for mount in claim_mounts
    }

    def running(name: str, script: str, arguments: list[str], secrets: dict[str, Volume], **fields: Any) -> Container:
        files = {"files": k8s.volume("files", config_map={"name": _files_name(app)}), **secrets}
        return k8s.container(
            name,
            workload.image,
            image_pull_policy="IfNotPresent",
            command=["/bin/sh", f"{_MOUNTS}/files/{script}"],
            args=arguments,
            env=workload.env,
            resources=workload.resources,
            # Some runtimes withhold what sshd needs to confine its children and to record a login.
            security_context={"runAsUser": 0, "capabilities": {"add": ["AUDIT_WRITE", "SYS_CHROOT"]}},
            termination_message_policy="FallbackToLogsOnError",
            mounts={f"{_MOUNTS}/{folder}": volume.mounted(read_only=True) for folder, volume in files.items()},
            **fields,
        )

    main = running(
        _CONTAINER,
        "start.sh",
        [str(port), *workload.command],
        _secret_volume("keys", workload.ssh_public_key_secret_name, optional=False),
        # The extra ports go undeclared, so that publishing one restarts nothing.
        ports=[port],
        # Ten minutes to install sshd.
        startup_probe={"tcpSocket": {"port": port}, "periodSeconds": 1, "failureThreshold": 600},
        readiness_probe={"tcpSocket": {"port": port}},
    )
    # Only the clone container gets the git credentials, so their Secret may be deleted afterwards.
    git = workload.git_secret_name
    clone = url and running(
        "clone", "clone.sh", [verbatim(url), *filter(None, [git])], _secret_volume("git", git, optional=True)
    )
    return k8s.pod_spec(
        main,
        init=[clone] if clone else [],
        mounts=workspace,
        enable_service_links=False,
        pull_secrets=workload.image_pull_secrets,
    )


def _secret_volume(name: str, secret: str | None, *, optional: bool) -> dict[str, Volume]:
    source = {"secretName": secret, "defaultMode": 0o400, "optional": optional}
    return {} if secret is None else {name: k8s.volume(name, secret=source)}
