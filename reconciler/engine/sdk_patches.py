"""Switches off work of Pulumi's SDK whose result nobody sees in a worker. It takes a third of the worker's time."""

from typing import Any

import pulumi.log
import pulumi.runtime.resource
import pulumi.runtime.rpc
from pulumi.runtime.proto.source_pb2 import StackTrace
from pulumi.runtime.rpc import resolve_outputs


def trim_sdk() -> None:
    # Each message is a blocking call to the CLI, which drops it.
    pulumi.log.debug = lambda *arguments, **options: None
    # The Python stack is sent with each resource, to be kept in the state.
    pulumi.runtime.resource._get_stack_trace = StackTrace
    pulumi.runtime.rpc.resolve_outputs = _resolve_fewer_outputs


def _resolve_fewer_outputs(res: Any, serialized_props: Any, outputs: Any, *arguments: Any, **options: Any) -> None:
    """Leaves out the two largest outputs of a child, which no component reads. The state still has them."""
    outputs.fields.pop("__inputs", None)
    if "metadata" in outputs.fields:
        outputs.fields["metadata"].struct_value.fields.pop("managedFields", None)
    resolve_outputs(res, serialized_props, outputs, *arguments, **options)
