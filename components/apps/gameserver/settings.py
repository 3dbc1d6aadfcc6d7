"""The original operator's configuration file."""

from upkeep.components.schema.fields import DnsLabel, ObjectName
from upkeep.components.schema.model import SnakeModel
from upkeep.components.workloads.identity import ToolsSettings


class Middleware(SnakeModel):
    name: ObjectName
    namespace: DnsLabel | None = None


class BrowserMiddleware(SnakeModel):
    middleware: Middleware | None = None


class ServerManagerSettings(ToolsSettings):
    default_domain: str = ""
    domain_label: str = ""
    browser_middleware: BrowserMiddleware | None = None
