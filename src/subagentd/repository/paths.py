"""Two questions about absolute paths."""

import os
from pathlib import Path


def git_root(path: str) -> str | None:
    return next((str(one) for one in (Path(path), *Path(path).parents) if os.path.lexists(one / ".git")), None)


def is_below(path: str, folder: str) -> bool:
    """A folder counts as below itself."""
    return path == folder or path.startswith(os.path.join(folder, ""))
