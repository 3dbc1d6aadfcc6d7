"""Switches off two debugging aids of Pulumi's SDK that nobody sees in a worker. They cost a quarter of its time."""

import pulumi.log
import pulumi.runtime.resource
from pulumi.runtime.proto.source_pb2 import StackTrace


def trim_sdk() -> None:
    # Each message is a blocking call to the CLI, which drops it.
    pulumi.log.debug = lambda *arguments, **options: None
    # The Python stack is sent with each resource, to be kept in the state.
    pulumi.runtime.resource._get_stack_trace = StackTrace
