"""The pods of a workspace: its own, and the one that reads its `devcontainer.json`."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from upkeep.components import k8s
from upkeep.components.apps.devcontainer.kept_folders import kept_folders
from upkeep.components.apps.devcontainer.login import LOGIN, PREPARE
from upkeep.components.apps.devcontainer.settings_script import runs_at_login, settings_script
from upkeep.components.apps.devcontainer.workspace import CONTAINER, Devcontainer, Workspace, ssh_port
from upkeep.components.workloads.pods import UPKEEP_USER, Container, Mounts, Volume, confinement, non_root, verbatim
from upkeep.kube.documents import compact, dig, without
from upkeep.kube.types import Json

REPORT = "report"
TOOLS_IMAGE = "upkeep.dev/tools-image"
KEEPS_FILES = "upkeep.dev/keeps-files"
"""On a pod whose home and `/workspaces` are on its volume."""
_SETTINGS = "upkeep.dev/settings"
_MOUNTS = "/etc/devcontainer"
"""The scripts expect each of the volumes `files`, `keys` and `git` in a folder of its name here."""
COMMANDS = f"{_MOUNTS}/files/commands.sh"
_RUN, _PROGRAMS = "/run/devcontainer", "/opt/devcontainer"
_ROOTLESS_ID = 1000
_FOR_GIT = re.compile(r"(?i:\w+_proxy)|GIT_\w+|SSL_CERT_\w+")


def files_name(app: Devcontainer) -> str:
    return f"{app.name}-devcontainer"


def annotations(workspace: Workspace, claim_mounts: list[Json], tools_image: str) -> dict[str, str]:
    """Returns the pod's own. The settings are there, so that a running pod never sees those of its successor."""
    login = compact(user=workspace.user, forwards=list(workspace.config.forwards))
    tools = {TOOLS_IMAGE: tools_image} if workspace.uses_tools else {}
    settings = settings_script(workspace, kept_folders(workspace, claim_mounts))
    return {LOGIN: json.dumps(login), _SETTINGS: settings, KEEPS_FILES: "true"} | tools


def workspace_pod(app: Devcontainer, workspace: Workspace, claim_mounts: list[Json], tools_image: str) -> Json:
    spec, run = app.spec, k8s.volume("run", empty_dir={})
    volumes = {
        mount["mountPath"]: k8s.volume(mount["name"]).mounted(**without(mount, ["name", "mountPath"]))
        for mount in claim_mounts
    }
    files, programs = _files(app, with_settings=True), k8s.volume("programs", empty_dir={})
    shared = volumes | {f"{_MOUNTS}/files": files, _RUN: run}
    accounts = {"/etc/passwd": run.mounted(sub_path="passwd")} if spec.rootless else {}
    sshd = {_PROGRAMS: programs.mounted(read_only=True)} if spec.rootless else {}

    def container(name: str, arguments: Sequence[str], mounts: Mounts, **fields: Any) -> Container:
        # Some runtimes withhold what sshd needs to confine its children and to record a login.
        as_root = {"runAsUser": 0, "capabilities": {"add": ["AUDIT_WRITE", "SYS_CHROOT"]}}
        usual = {
            "image": workspace.image,
            "env": spec.workload.env,
            "resources": workspace.resources,
            "security_context": without(confinement(), ["readOnlyRootFilesystem"]) if spec.rootless else as_root,
        }
        return _running(name, arguments, mounts, **usual | fields)

    def init() -> Iterator[Container]:
        ours = {"image": tools_image, "env": _git_variables(app)}
        if spec.rootless:
            yield container("tools", [], shared | {_PROGRAMS: programs}, **ours)
        yield container(PREPARE, [], shared)
        if (url := spec.workload.git_repository_url) or spec.dotfiles:
            # Only this container gets the credentials, so their Secret may be deleted afterwards.
            mounts = shared | accounts | _secret("git", git := spec.workload.git_secret_name, optional=True)
            arguments = [verbatim(url or ""), *filter(None, [git])]
            yield container("clone", arguments, mounts, **ours if workspace.uses_tools else {})

    port, keys = ssh_port(spec), _secret("keys", spec.workload.ssh_public_key_secret_name, optional=False)
    own = _own_mounts(workspace, kept_folders(workspace, claim_mounts), volumes["/data"], files)
    main = container(
        CONTAINER,
        [str(port), *spec.workload.command],
        shared | sshd | keys | accounts | dict(own),
        script="start",
        # The extra ports go undeclared, so that publishing one restarts nothing.
        ports=[port],
        startup_probe=_startup_probe(),
        readiness_probe={"tcpSocket": {"port": port}},
    )
    little = {"cpu": "10m", "memory": "16Mi"}
    reporting = {"requests": little, "limits": little | {"cpu": "100m"}}
    report = container(REPORT, [], {f"{_MOUNTS}/files": files, _RUN: run}, env=(), resources=reporting)
    ids = dict.fromkeys(("runAsUser", "runAsGroup", "fsGroup"), _ROOTLESS_ID)
    return k8s.pod_spec(
        main,
        *([report] if spec.dotfiles or spec.git_ref or spec.devcontainer else []),
        init=list(init()),
        enable_service_links=False,
        pull_secrets=spec.workload.image_pull_secrets,
        # Otherwise each start would open every file on the volume to the group.
        security_context=(non_root() | app.settings.ids(**ids) | {"fsGroupChangePolicy": "OnRootMismatch"})
        if spec.rootless
        else None,
    )


def reader_pod(app: Devcontainer) -> Json:
    spec, git = app.spec, app.spec.workload.git_secret_name
    given = [spec.devcontainer and spec.devcontainer.path, spec.git_ref, spec.workload.git_repository_url]
    scratch = {"/tmp": k8s.volume("scratch", empty_dir={}), f"{_MOUNTS}/files": _files(app, with_settings=False)}
    reader = _running(
        "read",
        [*(verbatim(text or "") for text in given), *filter(None, [git])],
        scratch | _secret("git", git, optional=False),
        image=app.settings.tools_image,
        env=_git_variables(app),
        resources={"requests": {"cpu": "50m", "memory": "128Mi"}, "limits": {"cpu": "1", "memory": "512Mi"}},
        security_context=confinement(),
    )
    placement = {field: dig(spec.pod_template, "spec", field) for field in ("nodeSelector", "tolerations")}
    return k8s.pod_spec(
        reader,
        automount_service_account_token=False,
        enable_service_links=False,
        pull_secrets=spec.workload.image_pull_secrets,
        restart_policy="Never",
        security_context=non_root() | app.settings.ids(runAsUser=UPKEEP_USER, fsGroup=UPKEEP_USER),
        **placement,
    )


def _running(name: str, arguments: Sequence[str], mounts: Mounts, script: str = "", **fields: Any) -> Container:
    """Returns a container that runs a script, by default the one of its name."""
    usual: Json = {"command": ["/bin/sh", f"{_MOUNTS}/files/{script or name}.sh"], "image_pull_policy": "IfNotPresent"}
    return k8s.container(
        name, args=list(arguments), mounts=mounts, termination_message_policy="FallbackToLogsOnError", **usual | fields
    )


def _own_mounts(
    workspace: Workspace, folders: Mapping[str, str], data: Volume, files: Volume
) -> Iterator[tuple[str, Volume]]:
    """Yields what the workspace's container alone mounts. `prepare` must see the image's own home."""

    def in_data(name: str) -> Volume:
        return data.mounted(sub_path="/".join(filter(None, (data.options.get("subPath"), name))))

    for path, name in folders.items():
        yield path, in_data(name)
    for path in workspace.config.workspace_mounts:
        yield path, in_data("workspace")
    if workspace.spec.rootless:
        yield "/etc/profile.d/00-devcontainer.sh", files.mounted(sub_path="profile.sh")
    if runs_at_login(workspace):
        yield "/etc/ssh/sshrc", files.mounted(sub_path="sshrc.sh")


def _startup_probe() -> Json:
    # A day for the commands up to `waitFor`, since a restart would only run them again.
    is_ready = ["/bin/sh", "-c", f"[ -e {_RUN}/state/ready ]"]
    return {"exec": {"command": is_ready}, "periodSeconds": 2, "timeoutSeconds": 10, "failureThreshold": 43200}


def _git_variables(app: Devcontainer) -> list[Any]:
    """Returns those that git reads. Others, such as PATH, are meant for the workspace's image."""
    return [env for env in app.spec.workload.env if _FOR_GIT.fullmatch(env.name)]


def _files(app: Devcontainer, *, with_settings: bool) -> Volume:
    scripts = {"name": files_name(app)}
    settings = {"path": "settings.sh", "fieldRef": {"fieldPath": f"metadata.annotations['{_SETTINGS}']"}}
    both = {"sources": [{"configMap": scripts}, {"downwardAPI": {"items": [settings]}}]}
    source = {"projected": both} if with_settings else {"config_map": scripts}
    return k8s.volume("files", **source).mounted(read_only=True)


def _secret(name: str, secret: str | None, *, optional: bool) -> dict[str, Volume]:
    source = {"secretName": secret, "defaultMode": 0o400, "optional": optional}
    return {} if secret is None else {f"{_MOUNTS}/{name}": k8s.volume(name, secret=source).mounted(read_only=True)}
