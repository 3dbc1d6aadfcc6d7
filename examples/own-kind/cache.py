"""A whole operator: `upkeep run --kind-module cache.py` keeps a Valkey server for each Cache."""

from typing import Literal

from upkeep.components import App, Desired, Kind, Model, k8s


class CacheSpec(Model):
    """An in-memory cache that speaks the Redis protocol."""

    image: str = "valkey/valkey:8.1"
    """The server's image."""
    megabytes: int = 64
    """How much it holds before it evicts."""
    eviction: Literal["allkeys-lru", "allkeys-lfu", "noeviction"] = "allkeys-lru"
    """What goes first when it is full."""
    storage: k8s.Quantity | None = None
    """The size of a volume that keeps the data across restarts. Without it, a restart empties the cache."""


def render(app: App[CacheSpec]) -> Desired:
    spec = app.spec
    mounts = {"/data": k8s.claim(app, size=spec.storage)} if spec.storage else {}
    server = k8s.container(
        "valkey",
        spec.image,
        args=["--maxmemory", f"{spec.megabytes}mb", "--maxmemory-policy", spec.eviction],
        ports=[6379],
        # The server needs room beside the data.
        resources={"requests": {"memory": f"{spec.megabytes + 32}Mi"}},
        readiness_probe={"tcpSocket": {"port": 6379}},
    )
    pod = k8s.pod_spec(server, mounts=mounts)
    return Desired([k8s.deployment(app, pod), k8s.service(app, pod), *mounts.values()])


KIND = Kind(
    "example.com/v1",
    "Cache",
    spec=CacheSpec,
    render=render,
    owns=[k8s.CLAIM, k8s.DEPLOYMENT, k8s.SERVICE],
    columns={"Address": ".status.address"},
)
