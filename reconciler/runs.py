"""What the daemon and its worker processes say to each other."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from upkeep.components.api import Json
from upkeep.components.child import Child
from upkeep.components.kind import App


@dataclass(frozen=True)
class Toolchain:
    pulumi: Path
    provider: Path
    kubeconfig: Path
    """Does not exist where the daemon runs in the cluster."""
    passphrase: str = field(repr=False)


@dataclass(frozen=True)
class Program:
    kind: str
    app: App[Any]
    children: list[Child]


@dataclass(frozen=True)
class Run:
    stack: str
    checkpoint: Json | None
    program: Program | None
    """None destroys the stack."""


@dataclass(frozen=True)
class Outcome:
    checkpoint: Json | None = None
    """None if the run left nothing that can be trusted."""
    error: str | None = None
