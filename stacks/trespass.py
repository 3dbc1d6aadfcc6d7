"""Keeps a static stack from taking over objects that are not its own, as the provider silently would."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pulumi

from upkeep.components.api import Json
from upkeep.components.child import OWNER, OWNER_UID, Child, Ref, conflict, controller
from upkeep.components.documents import dig
from upkeep.kube.client import ApiError, Client
from upkeep.kube.connection import NoClusterError, connect
from upkeep.stacks.manifests import Entry


def check_ownership(entries: Sequence[Entry]) -> set[Ref]:
    """Stop at a conflict. Returns the shared children that someone else has already made."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            foreign = list(_foreign(_providers_cluster(Path(folder)), entries))
        except (NoClusterError, ApiError) as error:
            # A preview must work without a cluster.
            if not pulumi.runtime.is_dry_run():
                raise pulumi.RunError(f"cannot check who owns the objects to be written: {error}") from None
            pulumi.log.info(f"not checked against a cluster: {error}")
            return set()
    conflicts = [f"{entry.title}: {conflict(child.ref, live)}" for entry, child, live in foreign if not child.shared]
    if conflicts:
        raise pulumi.RunError("\n".join(conflicts))
    return {child.ref for _, child, _ in foreign}


def _providers_cluster(folder: Path) -> Client:
    settings = pulumi.Config("kubernetes")
    kubeconfig = pulumi.runtime.config.get_config(settings.full_key("kubeconfig"))
    # The provider takes a path or the file's text.
    if kubeconfig and ("\n" in kubeconfig or kubeconfig.startswith("{")):
        (folder / "given").write_text(kubeconfig)
        kubeconfig = str(folder / "given")
    return connect(settings.get("context"), folder / "kubeconfig", kubeconfig)


def _foreign(client: Client, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Child, Json]]:
    wanted = [(entry, child) for entry in entries for child in entry.children]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(client.get, [child.ref for _, child in wanted]))
    for (entry, child), live in zip(wanted, found, strict=True):
        ours = dig(live, "metadata", "annotations", OWNER) == child.manifest["metadata"]["annotations"][OWNER]
        if live and (not ours or controller(live) or dig(live, "metadata", "labels", OWNER_UID)):
            yield entry, child, live
