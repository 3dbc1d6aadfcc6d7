"""Every name that the last release offers to users and their programs is still there."""

import json
import re

import pytest

from tests.release.installed import CURRENT
from tests.release.schemas import fields, schema_of

pytestmark = pytest.mark.slow

EXPORTS = """\
from upkeep import components, stacks

for module in (components, stacks):
    print(*(f"{module.__name__}.{name}" for name in module.__all__ if hasattr(module, name)))
"""


def command_line(installed, *command):
    """Each command, alone and with each of its flags and variables, as the help lists them."""
    options, _, commands = installed.upkeep(*command, "--help").partition("\nOptions:\n")[2].partition("\nCommands:\n")
    spellings = re.findall(r"^  (-[\w-]+(?:(?:,| /) -[\w-]+)*)", options, re.MULTILINE)
    names = re.findall(r"-[\w-]+", " ".join(spellings)) + re.findall(r"env\s+var:\s+(\w+)", options)
    found = {" ".join(["upkeep", *command, name]).strip() for name in ["", *names]}
    for name in re.findall(r"^  (\w[\w-]*)", commands, re.MULTILINE):
        found |= command_line(installed, *command, name)
    return found


def exports(installed):
    return set(installed.python("-c", EXPORTS).split())


def crd_fields(installed):
    found = set()
    for crd in json.loads(installed.upkeep("crds", "-o", "json")):
        for version in crd["spec"]["versions"]:
            found |= {f"{crd['metadata']['name']}/{version['name']} {path}" for path in fields(schema_of(version))}
    return found


@pytest.mark.parametrize(
    ("names", "samples"),
    [
        (command_line, {"upkeep sandbox up", "upkeep run -n", "upkeep run --namespace", "upkeep run UPKEEP_KIND"}),
        (exports, {"upkeep.components.ServerManager", "upkeep.stacks.deploy"}),
        (crd_fields, {"repos.application.kubesphere.io/v2 spec.filter.include[]"}),
    ],
    ids=["commands and flags", "exported names", "CRD fields"],
)
def test_nothing_of_the_release_is_gone(installed, names, samples):
    released = names(installed("0.2.0"))

    assert samples <= released
    assert sorted(released - names(CURRENT)) == []
