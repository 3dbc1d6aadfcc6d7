import resource
import subprocess

import pytest

from tests.support.command import UPKEEP
from upkeep.loader.environment import ManifestError, load

APP = """\
apiVersion: app.treesir.pub.treesir.pub/v1alpha1
kind: AppService
metadata: {name: web, namespace: %s}
spec:
  image: web:1
  size: 1
"""
OVERRIDE = "apiVersion: upkeep.dev/v1\nkind: Environment\nspec:\n  overrides:\n    AppService/web:\n      spec: %s\n"
TOO_MANY, TOO_LARGE = "expands to more than 200,000 values", "is larger than 8 MiB"


def expanding(copies):
    """About 11,000 values for each copy."""
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(4))
    return f"a0: &a0 x\n{levels}all: [{'*a4,' * (copies - 1)}]\n"


def validate_in_500_mib(folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (500 * 2**20, 500 * 2**20))

    return subprocess.run([*UPKEEP, "validate", folder], preexec_fn=limit, capture_output=True, text=True, timeout=200)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (lambda: [APP % "a" + f"  args: [&text {'x' * 10**6}{', *text' * 5000}]"], TOO_LARGE),
        (lambda: [expanding(89)] * 10, TOO_MANY),
        (lambda: [APP % "a" + f"  args: [{'a,' * 4_000_000}]"], TOO_MANY),
        (lambda: [expanding(10)] * 2, TOO_MANY),
        (lambda: [APP % name + "#" * 5 * 2**20 for name in "ab"], TOO_LARGE),
        (lambda: [OVERRIDE % f"{{args: [{'x' * 10**6}]}}", *(APP % f"n{n}" for n in range(600))], TOO_LARGE),
    ],
    ids=["aliases-to-a-text", "ten-small-files", "flat-list", "values-add-up", "bytes-add-up", "repeated-override"],
)
def test_input_past_a_limit_gets_one_line_and_exit_code_2(tmp_path, files, cause):
    for number, content in enumerate(files()):
        (tmp_path / f"{number}.yaml").write_text(content)

    done = validate_in_500_mib(tmp_path)

    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert line.startswith(str(tmp_path))
    assert cause in line


def test_input_just_below_the_limits_is_read(tmp_path):
    (tmp_path / "web.yaml").write_text(APP % "a" + f"  args: [{('x' * 40 + ',') * 199_000}]")

    assert validate_in_500_mib(tmp_path).stdout == "1 app is valid\n"


@pytest.mark.parametrize("mistake", ["--- ]\n", "--- text\n"], ids=["syntax", "content"])
def test_only_the_first_mistakes_are_reported(tmp_path, mistake):
    (tmp_path / "web.yaml").write_text(mistake * 1000)

    with pytest.raises(ManifestError) as caught:
        load([tmp_path])

    assert str(caught.value).splitlines()[200:] == ["stopped after 200 mistakes; there are more"]
