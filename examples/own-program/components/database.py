"""A component of the team's own."""

import pulumi
import pulumi_kubernetes as k8s


class Database(pulumi.ComponentResource):
    """A name in the cluster for a PostgreSQL server that runs outside it."""

    url: pulumi.Output[str]

    def __init__(self, name: str, *, host: str, namespace: pulumi.Input[str]) -> None:
        super().__init__("team:index:Database", name)
        service = k8s.core.v1.Service(
            name,
            metadata={"namespace": namespace},
            spec={"type": "ExternalName", "external_name": host},
            opts=pulumi.ResourceOptions(parent=self),
        )
        self.url = pulumi.Output.format("jdbc:postgresql://{}:5432/{}", service.metadata.name, name)
        self.register_outputs({"url": self.url})
