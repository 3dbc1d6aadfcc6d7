"""Compares text with the golden files, or writes them anew under `make goldens`."""

import difflib
import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

GOLDEN = Path(__file__).with_name("golden")


def assert_golden(folder, texts):
    """The folder must hold exactly these texts, by file name."""
    home = GOLDEN / folder
    if os.environ.get("REWRITE_GOLDENS"):
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        for name, text in texts.items():
            (home / name).write_text(text)
    pinned = {file.name: file.read_text() for file in home.iterdir()}
    lines = []
    for name in sorted(pinned.keys() | texts.keys()):
        old, new = (side.get(name, "").splitlines() for side in (pinned, texts))
        lines += difflib.unified_diff(old, new, f"golden/{folder}/{name}", "now", lineterm="")
    if lines:
        pytest.fail("\n".join([*lines, "If this change is meant, run `make goldens`."]), pytrace=False)


class _Dumper(yaml.SafeDumper):
    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(documents):
    return yaml.dump_all(documents, Dumper=_Dumper, default_flow_style=None, width=120)


def as_lines(entries):
    """One line for each entry, so that a difference shows its whole path."""
    return "".join(f"{key} {json.dumps(entries[key], sort_keys=True)}\n" for key in sorted(entries))
