"""The manifests from which the golden files are made."""

import json
from pathlib import Path

import yaml

INPUTS = Path(__file__).with_name("inputs")
SETTINGS = Path(__file__).with_name("settings.yaml")


def apps():
    """Each input by its name, as a copy that shares no part with another."""
    listed = [app for file in sorted(INPUTS.iterdir()) for app in yaml.safe_load(file.read_text())["items"]]
    return {app["metadata"]["name"]: app for app in json.loads(json.dumps(listed))}
