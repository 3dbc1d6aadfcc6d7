"""Reads why a workload is not ready."""

from collections.abc import Mapping

from upkeep.kube.client import Client
from upkeep.kube.types import EVENT, POD, Json


def labelled_pods(client: Client, namespace: str, labels: Mapping[str, str]) -> list[Json]:
    return client.select(POD, namespace, ",".join(f"{key}={value}" for key, value in labels.items()))


def last_creation_failure(client: Client, workload: Json) -> str | None:
    fields = f"involvedObject.uid={workload['metadata']['uid']},reason=FailedCreate"
    events = client.select(EVENT, workload["metadata"]["namespace"], fields=fields)
    latest: Json = max(events, key=lambda event: event.get("lastTimestamp") or "", default={})
    return latest.get("message")
