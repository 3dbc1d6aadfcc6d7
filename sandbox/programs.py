"""The programs that upkeep runs: which release of each, and where it comes from."""

import os
import pwd
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from upkeep.sandbox.cache import COMPLETE, cache_folder, entry_folder, fill_once
from upkeep.sandbox.conda import conda_entry, conda_programs
from upkeep.sandbox.errors import SetupError
from upkeep.sandbox.progress import Say, silent
from upkeep.sandbox.provider_build import MODULE, MODULE_FILES, build_provider

KUBERNETES_VERSION = "1.34.3"
PROVIDER_VERSION = "4.25.0"
# The release on conda-forge, and the oldest that upkeep is tested with.
PULUMI_VERSION = "3.125.0"

_KUBERNETES = (
    "etcd==3.4.16",
    f"kubernetes-server=={KUBERNETES_VERSION}",
    f"kubernetes-client=={KUBERNETES_VERSION}",
    "kubernetes-helm==3.19.0",
)
_PULUMI = (f"pulumi-core=={PULUMI_VERSION}", f"pulumi-sdk-python=={PULUMI_VERSION}")
_PROVIDER_BINARY = "pulumi-resource-kubernetes"
_INSTALL_PLUGIN = ("plugin", "install", "resource", "kubernetes", PROVIDER_VERSION, "--exact")


def kubernetes_bin(say: Say = silent) -> Path:
    """Returns the folder with etcd, the Kubernetes control plane, kubectl and Helm."""
    return conda_programs("kubernetes", _KUBERNETES, say)


def pulumi_cli(say: Say = silent) -> Path:
    """Returns the Pulumi CLI, the user's own if it is usable. Its Python language host is in the same folder."""
    if own := _own_pulumi():
        return own
    # The packages depend on a Python of their own, which would shadow ours once this folder is on PATH.
    return conda_programs("pulumi", _PULUMI, say, dependencies=False) / "pulumi"


def kubernetes_provider(say: Say = silent) -> Path:
    """Returns the provider's binary: the installed plugin, else Pulumi's download, else a build."""

    def fill(folder: Path) -> None:
        if is_offline() or not _download_provider(folder / _PROVIDER_BINARY, say):
            build_provider(folder / _PROVIDER_BINARY, say)

    if plugin := _installed_plugin(_pulumi_home()):
        return plugin
    return fill_once(_provider_entry(), fill, say) / _PROVIDER_BINARY


def present() -> tuple[Path | None, Path | None, Path | None]:
    """Returns the Pulumi CLI, the provider and kubectl, each if it is already installed."""

    def cached(entry: Path, program: str) -> Path | None:
        return entry / program if (entry / COMPLETE).exists() else None

    return (
        _own_pulumi() or cached(conda_entry("pulumi", _PULUMI, dependencies=False), "bin/pulumi"),
        _installed_plugin(_pulumi_home()) or cached(_provider_entry(), _PROVIDER_BINARY),
        cached(conda_entry("kubernetes", _KUBERNETES), "bin/kubectl"),
    )


def is_offline() -> bool:
    return os.environ.get("UPKEEP_OFFLINE", "").lower() in {"1", "true", "yes"}


def install_provider_plugin(say: Say = silent) -> None:
    """Installs the provider in the user's plugin folder. On PATH instead, it causes a warning in each run."""
    home = _pulumi_home()
    if _installed_plugin(home):
        return
    binary = kubernetes_provider(say)
    say(f"Adding the Kubernetes provider to {home / 'plugins'}")
    try:
        run_program(pulumi_cli(say), *_INSTALL_PLUGIN, "--file", str(binary), "--reinstall", timeout=120)
    except SetupError as error:
        raise SetupError(f"cannot add the Kubernetes provider to {home / 'plugins'}: {error}") from error


def plugin_folder(home: Path) -> Path:
    return home / "plugins" / f"resource-kubernetes-v{PROVIDER_VERSION}"


def _own_pulumi() -> Path | None:
    if found := shutil.which("pulumi"):
        own = Path(found).resolve()
        if not own.is_relative_to(cache_folder().resolve()) and _is_usable(own):
            return own
    return None


def _provider_entry() -> Path:
    return entry_folder("provider", [(MODULE / name).read_text() for name in MODULE_FILES])


def _is_usable(cli: Path) -> bool:
    if not cli.with_name("pulumi-language-python").exists():
        return False
    try:
        version = _release(run_program(cli, "version", timeout=30))
    except SetupError:
        return False
    return _release(PULUMI_VERSION) <= version < (4,)


def _release(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])


def _pulumi_home() -> Path:
    if chosen := os.environ.get("PULUMI_HOME"):
        return Path(chosen).absolute()
    # Pulumi asks the user database first, which differs from $HOME in many containers.
    try:
        return Path(pwd.getpwuid(os.getuid()).pw_dir, ".pulumi")
    except KeyError:
        return Path(os.environ.get("HOME", "/"), ".pulumi")


def _installed_plugin(home: Path) -> Path | None:
    folder = plugin_folder(home)
    unfinished = folder.with_name(f"{folder.name}.partial")
    binary = folder / _PROVIDER_BINARY
    return binary if os.access(binary, os.X_OK) and not unfinished.exists() else None


def _download_provider(binary: Path, say: Say) -> bool:
    cli = pulumi_cli(say)
    say(f"Downloading the Kubernetes provider {PROVIDER_VERSION}")
    with TemporaryDirectory(dir=binary.parent) as home:
        try:
            run_program(cli, *_INSTALL_PLUGIN, timeout=600, PULUMI_HOME=home)
        except SetupError as error:
            say(f"The download failed: {error}")
            return False
        if plugin := _installed_plugin(Path(home)):
            plugin.rename(binary)
    return binary.exists()


def run_program(cli: Path, *args: str, timeout: float, **env: str) -> str:
    try:
        result = subprocess.run(
            [cli, *args],
            env=os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "true"} | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SetupError(str(error)) from error
    if result.returncode != 0:
        raise SetupError(result.stderr.strip().rpartition("\n")[2] or f"exit code {result.returncode}")
    return result.stdout
