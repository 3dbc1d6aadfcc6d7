"""Finds what in a pod template would give access to the node, and through it to other namespaces."""

from collections.abc import Iterator
from typing import Any

from upkeep.components.schema.inputs import is_output
from upkeep.components.schema.model import FieldPath, Problem
from upkeep.components.schema.pod_fields import DIRECTIVE, type_at
from upkeep.kube.documents import entries

_CAPABILITIES = (
    # Those of Pod Security's `baseline`.
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP"),
    *("SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
    # Proxies, debuggers and databases need these.
    *("IPC_LOCK", "NET_ADMIN", "NET_RAW", "SYS_PTRACE"),
)
_VOLUMES = (
    *("configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected"),
    "secret",
)
_ALLOWED: dict[tuple[str, str], tuple[object, ...]] = {
    ("V1PodSpec", "hostIPC"): (False,),
    ("V1PodSpec", "hostNetwork"): (False,),
    ("V1PodSpec", "hostPID"): (False,),
    ("V1ContainerPort", "hostPort"): (0,),
    # The kubelet makes these requests, from the node.
    ("V1HTTPGetAction", "host"): ("",),
    ("V1TCPSocketAction", "host"): ("",),
    ("V1SecurityContext", "privileged"): (False,),
    ("V1SecurityContext", "procMount"): ("Default",),
    ("V1WindowsSecurityContextOptions", "hostProcess"): (False,),
    ("V1AppArmorProfile", "type"): ("RuntimeDefault", "Localhost"),
    ("V1SeccompProfile", "type"): ("RuntimeDefault", "Localhost"),
    ("V1SELinuxOptions", "type"): ("", "container_t", "container_init_t", "container_kvm_t", "container_engine_t"),
    ("V1SELinuxOptions", "role"): ("",),
    ("V1SELinuxOptions", "user"): ("",),
}
_ARMOR = "container.apparmor.security.beta.kubernetes.io/"
"""The annotation that came before `appArmorProfile`."""
_REFUSED = "is not allowed, since it would let the pod reach beyond its namespace"


def host_access(value: Any, path: FieldPath = ()) -> Iterator[Problem]:
    """Yields a problem for each such field of a patch whose shape is valid."""
    for key, item in entries(value):
        if item is None or key == DIRECTIVE or is_output(item):
            continue
        parent, place = type_at(path), (*path, key)
        if parent == "V1Volume" and key not in ("name", *_VOLUMES):
            yield Problem(place, f"{_REFUSED}; use a claim on a PersistentVolume")
        elif path[-2:] == ("capabilities", "add") and item not in _CAPABILITIES:
            yield Problem(place, f"{_REFUSED}; a template may add {', '.join(sorted(_CAPABILITIES))}")
        elif item not in _ALLOWED.get((parent, key), (item,)) or (str(key).startswith(_ARMOR) and item == "unconfined"):
            yield Problem(place, f"{_REFUSED}; remove it")
        else:
            yield from host_access(item, place)
