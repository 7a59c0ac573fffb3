"""The package that a project's agent belongs to."""

from subagentd.catalog import CATALOG
from subagentd.hostkit.sources import Found


def package_of(found: Found) -> str | None:
    """The folder that contains its tool's folder or config. None for a collection, and for what is not a project's."""
    source = found.source
    if source.scope != "project":
        return None
    path = f"{source.path or found.path}/"
    end = max((path.rfind(f"/{marker}/") for marker in CATALOG[source.origin].markers), default=-1)
    return path[:end] or "/" if end >= 0 else None
