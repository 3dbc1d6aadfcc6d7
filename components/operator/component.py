"""The Operator component."""

from collections.abc import Mapping
from typing import Any

import pulumi

from upkeep.components.operator.children import children
from upkeep.components.operator.definitions import overwrite_refusal
from upkeep.components.operator.spec import OperatorSpec, parse_spec
from upkeep.components.program.admission import admit_installation
from upkeep.components.program.cluster import checked_cluster
from upkeep.components.program.rendering import rendered
from upkeep.components.program.resources import ANY_TYPE, declare
from upkeep.components.registry import discover
from upkeep.kube.types import CRD, NAMESPACE


class Operator(pulumi.ComponentResource):
    """The daemon, in the cluster. Destroying it leaves the CRDs, every app and the state."""

    namespace: pulumi.Output[str]
    """Resolves once the daemon is ready."""
    service_account: pulumi.Output[str]
    """The name under which a cloud can grant access to a backend."""

    def __init__(
        self,
        resource_name: str,
        spec: OperatorSpec | Mapping[str, Any] | None = None,
        *,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        """
        :param resource_name: The component's logical name.
        :param spec: The spec, or a mapping of its fields in Python's or a manifest's spelling.
        """
        for problem in discover():
            pulumi.log.warn(problem)
        rendering = rendered(lambda spec: children(parse_spec(spec)), spec=parse_spec(spec or {}))
        valid = rendering.arguments["spec"]
        super().__init__("upkeep:index:Operator", resource_name, None, opts)

        timeouts = opts.custom_timeouts if opts else None
        resources: list[pulumi.CustomResource] = []
        home: list[pulumi.CustomResource] = []
        cluster = checked_cluster(self.get_provider(ANY_TYPE), [valid.namespace])
        if cluster.client and not valid.take_over:
            definitions = [child.manifest for child in rendering.children if child.api == CRD]
            if refusal := overwrite_refusal(cluster.client, definitions):
                raise pulumi.RunError(f"{refusal}. Name only other `kinds`, or stop that operator and set `takeOver`")
        for child in admit_installation(cluster, rendering.children):
            logical_name = "/".join(filter(None, (resource_name, child.ref.namespace, child.ref.name)))
            # The daemon starts after its permissions are there, and stops before they go.
            resources.append(declare(self, logical_name, child, list(resources if child.awaited else home), timeouts))
            if child.api == NAMESPACE:
                home = resources[-1:]

        running = resources[-1].id
        self.namespace = running.apply(lambda _: valid.namespace)
        self.service_account = running.apply(lambda _: valid.name)
        self.register_outputs({"namespace": self.namespace, "serviceAccount": self.service_account})
