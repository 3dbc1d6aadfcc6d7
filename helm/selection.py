"""Which charts and versions are wanted."""

from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Selection:
    include: tuple[str, ...] = ()
    """Shell patterns. With none, every chart is included."""
    exclude: tuple[str, ...] = ()
    versions: str = ""
    """A range as Helm writes it, such as `>=1.2 <2` or `^1.2`."""
    latest: int | None = None
    """Keep only so many of each chart's highest versions."""
    prereleases: bool = True

    def wants(self, chart: str) -> bool:
        included = not self.include or any(fnmatchcase(chart, pattern) for pattern in self.include)
        return included and not any(fnmatchcase(chart, pattern) for pattern in self.exclude)
