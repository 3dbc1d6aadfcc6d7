"""Turns an app's rendered children into Pulumi resources under one component."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, ClassVar, Generic, TypeVar

import pulumi
from pydantic import ValidationError

from upkeep.components.api import SERVICE, Api
from upkeep.components.child import FIELD_MANAGER, Child
from upkeep.components.inputs import is_pending
from upkeep.components.kind import App, Kind, S
from upkeep.components.model import InvalidSpecError, problems_in

R = TypeVar("R", bound=pulumi.CustomResource)

_TYPED_GROUPS = {
    "",
    "apps",
    "autoscaling",
    "batch",
    "networking.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
}


class AppComponent(pulumi.ComponentResource, Generic[S]):
    kind: ClassVar[Kind[Any]]

    def __init__(
        self,
        resource_name: str,
        spec: S | Mapping[str, Any],
        *,
        name: str | None = None,
        namespace: pulumi.Input[str] = "default",
        opts: pulumi.ResourceOptions | None = None,
        _rendered: Sequence[Child] | None = None,
    ) -> None:
        """
        :param resource_name: The component's logical name.
        :param spec: The kind's spec, or a mapping of its fields in Python's or the manifest's spelling.
        :param name: The app's name in Kubernetes, if not `resource_name`.
        :param namespace: The namespace of its children. It must exist.
        """
        app = self._validate(name or resource_name, namespace, spec)
        # The daemon renders first, so that the children it checked are exactly those applied.
        children = self.kind.render(app) if _rendered is None else _rendered
        super().__init__(f"upkeep:index:{self.kind.api.kind}", resource_name, None, opts)

        self._resources: dict[tuple[Api, str], pulumi.CustomResource] = {}
        for child in children:
            child_name = child.ref.name
            logical_name = resource_name if child_name == app.name else f"{resource_name}/{child_name}"
            self._resources[child.api, child_name] = self._declare(logical_name, child)
        self._outputs = self._expose(app)
        self.register_outputs(self._outputs)

    def _expose(self, app: App[S]) -> dict[str, pulumi.Output[Any]]:
        """Set the component's attributes, and return those that are its outputs."""
        raise NotImplementedError

    def _find(self, type_: type[R], api: Api, name: str) -> R | None:
        resource = self._resources.get((api, name))
        return resource if isinstance(resource, type_) else None

    def _validate(self, name: str, namespace: Any, spec: S | Mapping[str, Any]) -> App[S]:
        if is_pending(namespace):
            namespace = pulumi.Output.from_input(namespace)
        problems = self.kind.naming_problems(name, "default" if is_pending(namespace) else namespace)
        try:
            valid = self.kind.spec.model_validate(dict(spec) if isinstance(spec, Mapping) else spec)
        except ValidationError as error:
            problems += problems_in(error, self.kind.spec, "spec")
        if problems:
            raise InvalidSpecError(*problems)
        return App(name, namespace, valid)

    def _declare(self, logical_name: str, child: Child) -> pulumi.CustomResource:
        directives = {
            # A fixed manager lets a rebuilt stack remove the fields that an earlier one set.
            "pulumi.com/patchFieldManager": FIELD_MANAGER,
            "pulumi.com/patchForce": "true",
        }
        if not child.awaited:
            directives["pulumi.com/skipAwait"] = "true"
        fields = dict(child.marked(annotations=directives).manifest)
        del fields["apiVersion"], fields["kind"]
        # A workload follows all that is listed before it. A Service goes first, because only a real write
        # shows whether its node ports are in range, and a refusal must find the other children unchanged.
        earlier = [resource for (api, _), resource in self._resources.items() if child.awaited or api == SERVICE]
        opts = pulumi.ResourceOptions(parent=self, depends_on=earlier, ignore_changes=list(child.live_fields))

        if child.api.group in _TYPED_GROUPS:
            package = child.api.group.partition(".")[0] or "core"
            constructor = getattr(import_module(f"pulumi_kubernetes.{package}.{child.api.version}"), child.api.kind)
        else:
            constructor = import_module("pulumi_kubernetes.apiextensions").CustomResource
            fields |= {"api_version": child.api.api_version, "kind": child.api.kind}
        resource: pulumi.CustomResource = constructor(logical_name, opts=opts, **fields)
        return resource
