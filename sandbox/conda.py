"""Installs programs from conda-forge, with no conda client."""

from collections.abc import Sequence
from pathlib import Path

from upkeep.sandbox.cache import entry_folder, fill_once
from upkeep.sandbox.errors import SetupError
from upkeep.sandbox.progress import Say, silent


def conda_programs(name: str, specs: Sequence[str], say: Say = silent, *, dependencies: bool = True) -> Path:
    """Installs pinned packages, such as `["traefik==3.7.1"]`, and returns their `bin` folder."""

    def fill(prefix: Path) -> None:
        import asyncio

        wanted = ", ".join(specs)
        say(f"Installing {wanted} from conda-forge")
        try:
            asyncio.run(_install(specs, prefix, dependencies=dependencies))
        except Exception as error:  # Rattler's errors have no narrower base in common.
            cause = " ".join(str(error).split())
            raise SetupError(
                f"cannot install {wanted} from conda-forge: {cause}. Check the network and any proxy, "
                f"or copy {prefix} from a machine of the same kind where `upkeep setup --sandbox` has run"
            ) from error

    return fill_once(conda_entry(name, specs, dependencies=dependencies), fill, say) / "bin"


def conda_entry(name: str, specs: Sequence[str], *, dependencies: bool = True) -> Path:
    return entry_folder(name, specs if dependencies else [*specs, "no dependencies"])


async def _install(specs: Sequence[str], prefix: Path, *, dependencies: bool) -> None:
    from tempfile import TemporaryDirectory

    from rattler import Gateway, MatchSpec, VirtualPackage, install, solve

    # Inside the prefix, so that files are linked instead of copied and a retry clears a broken download.
    with TemporaryDirectory(dir=prefix) as downloads:
        records = await solve(
            ["conda-forge"],
            specs,
            gateway=Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=VirtualPackage.detect(),
        )
        if not dependencies:
            records = [record for record in records if any(MatchSpec(spec).matches(record) for spec in specs)]
        await install(records, prefix, cache_dir=Path(downloads, "packages"), show_progress=False)
