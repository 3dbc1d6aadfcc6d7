"""Where a test needs a slow or broken `go` or `pulumi`, a shell script plays it."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest

from tests.support.shell import Shell
from upkeep.cli.commands.programs import env, setup
from upkeep.sandbox import programs
from upkeep.sandbox.cache import fill_once
from upkeep.sandbox.errors import SetupError
from upkeep.sandbox.progress import silent

GO_THAT_BUILDS = """
kinds=$PWD/module/go/kubernetes/yaml/v2/kinds.go
[ "$2" = -m ] && mkdir -p "${kinds%/*}" && touch "$kinds" && echo "$PWD/module"
while [ $# -gt 0 ]; do [ "$1" = -o ] && echo built > "$2"; shift; done; true
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A machine with nothing on PATH and nothing cached. Returns a function that adds a program."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("PULUMI_HOME", str(tmp_path / "pulumi"))
    monkeypatch.setenv("UPKEEP_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("UPKEEP_OFFLINE", "1")

    def add(name, script=""):
        (folder / name).write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return add


def test_the_second_of_two_at_once_waits_and_does_no_work(tmp_path):
    second_waits, first_fills = threading.Event(), threading.Event()

    def slow_fill(folder):
        first_fills.set()
        assert second_waits.wait(60)
        (folder / "program").touch()

    with ThreadPoolExecutor() as pool:
        first = pool.submit(fill_once, tmp_path / "entry", slow_fill, silent)
        assert first_fills.wait(60)
        second = fill_once(tmp_path / "entry", lambda _: pytest.fail("filled twice"), lambda _: second_waits.set())

        assert (second / "program").exists()
        assert first.result() == second


def test_what_a_killed_run_left_is_discarded(tmp_path):
    killed = """
import os, pathlib, sys
from upkeep.sandbox.cache import fill_once
fill_once(pathlib.Path(sys.argv[1]), lambda to: ((to / "half").touch(), os.kill(os.getpid(), 9)), print)
"""
    subprocess.run([sys.executable, "-c", killed, tmp_path / "entry"])
    assert (tmp_path / "entry/half").exists()

    folder = fill_once(tmp_path / "entry", lambda to: (to / "whole").touch(), silent)

    assert [entry.name for entry in folder.glob("[!.]*")] == ["whole"]


def test_an_unusable_cache_folder_names_the_setting(install, monkeypatch):
    monkeypatch.setenv("UPKEEP_CACHE_DIR", str(install("a-file")))

    with pytest.raises(SetupError, match="UPKEEP_CACHE_DIR"):
        programs.kubernetes_bin()


def test_a_package_that_cannot_be_had_is_named(install):
    with pytest.raises(SetupError, match=r"cannot install etcd\[ from conda-forge"):
        programs.conda_programs("broken", ["etcd["])


@pytest.mark.parametrize(
    ("script", "has_language_host", "is_used"),
    [
        ("echo v3.277.0", True, True),
        ("echo v3.277.0", False, False),
        ("echo v3.99.0", True, False),
        ("echo v4.0.0", True, False),
        ("exit 1", True, False),
    ],
)
def test_the_users_own_pulumi_is_used_if_it_will_do(install, monkeypatch, tmp_path, script, has_language_host, is_used):
    monkeypatch.setattr(programs, "conda_programs", lambda *_, **__: tmp_path / "pinned")
    own = install("pulumi", script)
    if has_language_host:
        install("pulumi-language-python")

    assert programs.pulumi_cli() == (own if is_used else tmp_path / "pinned/pulumi")


def test_without_go_the_error_says_what_to_install(install):
    with pytest.raises(SetupError, match=r"Install Go 1\.24"):
        programs.kubernetes_provider()


def test_a_failed_build_gives_its_cause_and_a_good_one_is_not_repeated(install):
    install("go", "echo 'no space left on device' >&2; exit 1")
    with pytest.raises(SetupError, match="no space left on device"):
        programs.kubernetes_provider()

    said = []
    go = install("go", GO_THAT_BUILDS)
    binary = programs.kubernetes_provider(said.append)
    go.unlink()

    assert "minutes" in said[0]
    assert programs.kubernetes_provider() == binary


@pytest.mark.parametrize(
    ("offline", "download_works", "origin"),
    [("", True, "downloaded"), ("", False, "built"), ("1", True, "built")],
)
def test_the_provider_is_built_only_when_not_downloaded(install, monkeypatch, offline, download_works, origin):
    download = """
to=$PULUMI_HOME/plugins/resource-$4-v$5/pulumi-resource-$4
mkdir -p "${to%/*}" && echo downloaded > "$to" && chmod +x "$to"
"""
    install("pulumi", f'[ "$1" = version ] && echo v3.277.0 && exit\n{download if download_works else "exit 1"}')
    install("pulumi-language-python")
    install("go", GO_THAT_BUILDS)
    monkeypatch.setenv("UPKEEP_OFFLINE", offline)

    assert programs.kubernetes_provider().read_text() == f"{origin}\n"


def test_the_built_provider_is_the_release_of_the_locked_sdk():
    assert version("pulumi-kubernetes") == programs.BUILT_VERSION
    assert f'"{programs.BUILT_VERSION}"' in (programs.MODULE / "main.go").read_text()


def test_a_build_that_is_older_than_the_sdk_is_not_installed_under_the_sdks_name(install, monkeypatch, tmp_path):
    monkeypatch.setattr(programs, "sdk_version", lambda: "4.34.2")
    install("go", GO_THAT_BUILDS)

    assert programs.offer_provider() == [programs.kubernetes_provider().parent]
    assert not (tmp_path / "pulumi").exists()


def test_someone_with_a_cluster_gets_nothing_from_conda_forge(install, monkeypatch, capsys):
    monkeypatch.setattr(programs, "conda_programs", lambda name, *_, **__: pytest.fail(f"fetched {name}"))
    install("pulumi", "echo v3.277.0")
    install("pulumi-language-python")
    install("go", GO_THAT_BUILDS)
    own = install("kubectl")

    setup()
    capsys.readouterr()
    env()

    found = subprocess.check_output(["/bin/sh", "-c", capsys.readouterr().out + "command -v kubectl"], text=True)
    assert found == f"{own}\n"


@pytest.mark.slow
def test_without_a_kubectl_of_ones_own_it_is_fetched_at_its_first_use(tmp_path):
    shell = Shell(tmp_path, UPKEEP_CACHE_DIR=tmp_path / "cache", PATH=f"{sys.prefix}/bin:{tmp_path}/bin")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/bash").symlink_to("/bin/bash")

    before, _, after = shell.run('eval "$(upkeep env)"; echo NOW; kubectl version --client').partition("NOW")

    assert "kubernetes-server" not in before
    assert f"Client Version: v{programs.KUBERNETES_VERSION}" in after


def test_cached_programs_are_found_without_heavy_imports():
    find = "from upkeep.sandbox.programs import *; kubernetes_bin(); pulumi_cli()"
    subprocess.run([sys.executable, "-c", find], check=True)

    loaded = subprocess.check_output([sys.executable, "-c", f"{find}; import sys; print(*sys.modules)"], text=True)

    assert not {"rattler", "filelock", "asyncio"} & set(loaded.split())


def test_after_env_a_plain_shell_has_the_programs_and_the_plugin(tmp_path, monkeypatch, capsys):
    # Found before PULUMI_HOME moves, since the user's plugin may be the only copy.
    provider = programs.kubernetes_provider()
    with monkeypatch.context() as patch:
        patch.setattr(programs, "kubernetes_provider", lambda say: provider)
        monkeypatch.setenv("PULUMI_HOME", str(tmp_path))
        env()
    checks = "pulumi plugin ls && kubectl version --client && helm version && python -c 'import upkeep.sandbox'"

    output = subprocess.check_output(
        ["/bin/sh", "-c", capsys.readouterr().out + checks],
        env=os.environ | {"PATH": "/usr/bin:/bin", "PULUMI_SKIP_UPDATE_CHECK": "true"},
        cwd=tmp_path,
        text=True,
    )

    assert programs.BUILT_VERSION in output
    assert programs.KUBERNETES_VERSION in output
    assert programs.kubernetes_provider().is_relative_to(tmp_path)
