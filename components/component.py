"""Turns an app's rendered children into Pulumi resources under one component."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, ClassVar, Generic, TypeVar

import pulumi
from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from upkeep.components.api import CLAIM, JOB, POD, ROLE, SERVICE, Api, Json
from upkeep.components.child import FIELD_MANAGER, RENDERING, Child, rendering_of
from upkeep.components.documents import dig
from upkeep.components.inputs import is_pending
from upkeep.components.kind import App, Kind, S
from upkeep.components.model import InvalidSpecError, Model, problems_in
from upkeep.components.outline import outline_annotation
from upkeep.components.volumes import mismatches

R = TypeVar("R", bound=pulumi.CustomResource)

_TYPED_GROUPS = {
    "",
    "apiextensions.k8s.io",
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
        annotations: Mapping[str, str] | None = None,
        settings: Model | Mapping[str, Any] | None = None,
        opts: pulumi.ResourceOptions | None = None,
        _rendered: Sequence[Child] | None = None,
    ) -> None:
        """
        :param resource_name: The component's logical name.
        :param spec: The kind's spec, or a mapping of its fields in Python's or the manifest's spelling.
        :param name: The app's name in Kubernetes, if not `resource_name`.
        :param namespace: The namespace of its children. It must exist.
        :param annotations: Those that the kind reads from its manifest, if any.
        :param settings: The kind's keys of the daemon's `--config` file, if it has any.
        :param opts: Its `custom_timeouts` limit the wait for each workload.
        """
        app = replace(
            self._validate(name or resource_name, namespace, spec),
            annotations=annotations or {},
            settings=self.kind.settings.model_validate(settings or {}),
        )
        # upkeep's own programs render first, so that the children they checked are exactly those applied.
        children = self.kind.render(app) if _rendered is None else _rendered
        super().__init__(f"upkeep:index:{self.kind.api.kind}", resource_name, None, opts)

        self._rendered, self._timeouts = children, opts.custom_timeouts if opts else None
        self._resources: dict[tuple[Api, str], pulumi.CustomResource] = {}
        for child in children:
            child_name = child.ref.name
            suffix = child.api.kind.lower() if is_pending(child_name) else child_name
            logical_name = resource_name if child_name == app.name else f"{resource_name}/{suffix}"
            resource = self._resources[child.api, child_name] = self._declare(logical_name, child)
            if child.api == CLAIM:
                _warn_of_mismatches(resource, child)
        self._outputs = self._expose(app)
        self.register_outputs(self._outputs)

    def _expose(self, app: App[S]) -> dict[str, pulumi.Output[Any]]:
        """Set the component's attributes, and return those that are its outputs."""
        raise NotImplementedError

    def _observed(self, status: Json) -> Json:
        """The outputs that a status knows better than Pulumi's state, or alone. Keys are spelt as in the status."""
        return {self.kind.address[-1]: dig(status, *self.kind.address)}

    async def _is_applied(self) -> bool:
        """Waits until the engine is done with every child, and tells whether it wrote them as they were declared."""
        for child in self._rendered:
            resource: Any = self._resources[child.api, child.ref.name]
            written = rendering_of({"metadata": await resource.metadata.future()})
            if written != await pulumi.Output.from_input(rendering_of(child.manifest)).future():
                return False
        return True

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
        # A workload follows all that is listed before it. A Service goes first, because only a real write
        # shows whether its node ports are in range, and a refusal must find the other children unchanged.
        # A Role cannot be bound before it exists.
        earlier = [
            resource for (api, _), resource in self._resources.items() if child.awaited or api in (SERVICE, ROLE)
        ]
        return declare(self, logical_name, child, earlier, self._timeouts)


def declare(
    parent: pulumi.Resource,
    logical_name: str,
    child: Child,
    earlier: Sequence[pulumi.Resource],
    timeouts: pulumi.CustomTimeouts | None,
) -> pulumi.CustomResource:
    directives = {
        # A fixed manager lets a rebuilt stack remove the fields that an earlier one set.
        "pulumi.com/patchFieldManager": FIELD_MANAGER,
        "pulumi.com/patchForce": "true",
        **outline_annotation(child.manifest),
    }
    if not child.awaited:
        directives["pulumi.com/skipAwait"] = "true"
    # Keyword arguments must be in Python's spelling. Below them, the SDK takes Kubernetes' own.
    fields = {to_snake(key): value for key, value in child.marked(annotations=directives).manifest.items()}
    # The provider compares with the live object, where a webhook's sidecar would look like an edit.
    by_hash = child.api in (POD, JOB)
    opts = pulumi.ResourceOptions(
        parent=parent,
        depends_on=earlier,
        custom_timeouts=timeouts if child.awaited else None,
        ignore_changes=[*child.live_fields, *(["spec"] if by_hash else [])],
        retain_on_delete=child.retained or None,
        replace_on_changes=[f'metadata.annotations["{RENDERING}"]'] if by_hash else None,
        delete_before_replace=by_hash or None,
    )

    if child.api.group in _TYPED_GROUPS:
        package = child.api.group.partition(".")[0] or "core"
        constructor = getattr(import_module(f"pulumi_kubernetes.{package}.{child.api.version}"), child.api.kind)
    else:
        constructor = import_module("pulumi_kubernetes.apiextensions").CustomResource
    resource: pulumi.CustomResource = constructor(logical_name, opts=opts, **fields)
    return resource


def balancer_output(service: Any) -> pulumi.Output[str | None] | None:
    """The address of a Service's load balancer, if it had one when Pulumi last read it."""

    def address(status: Any) -> str | None:
        entries = status.load_balancer.ingress if status and status.load_balancer else None
        return entries[0].hostname or entries[0].ip if entries else None

    return service.status.apply(address) if service else None


def _warn_of_mismatches(claim: Any, child: Child) -> None:
    """`ignore_changes` saves the volume, and would otherwise drop the edit without a word."""

    def warn(actual: Any) -> None:
        spec = {"storageClassName": actual.storage_class_name, "accessModes": actual.access_modes}
        for message in mismatches(child.ref.name, child.manifest["spec"], spec):
            pulumi.log.warn(message, claim)

    claim.spec.apply(warn)
