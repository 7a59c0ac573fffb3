"""A mistake in `.subagentd.toml` stops `check`, which would otherwise judge by rules that nobody chose."""

import os
from collections.abc import Iterable

from subagentd.errors import ConfigError
from subagentd.model import Diagnostic
from subagentd.project.config import FILE_NAME


def require_valid(diagnostics: Iterable[Diagnostic]) -> None:
    mistakes = [
        f"{one.path}:{one.range.start.line + 1 if one.range else 1}: {one.message}"
        for one in diagnostics
        if one.severity == "error" and os.path.basename(one.path or "") == FILE_NAME
    ]
    if mistakes:
        raise ConfigError(" ".join(mistakes))
