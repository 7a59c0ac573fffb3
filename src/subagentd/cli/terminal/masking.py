"""Keep the values of MCP servers' `env` and `headers` out of text output, however a host spells those keys."""

import re
from collections.abc import Iterable
from typing import Any

MASK = "***"

_KEY = r"(?:env|environment|[\w-]{0,20}headers)"
_SECRET_KEY = re.compile(_KEY, re.IGNORECASE)
_OPENS_VALUE = re.compile(rf"""(?:^|[{{,.\[-])\s{{0,200}}["']?{_KEY}["']?\s{{0,20}}(?:[:=]|\.\S+\s*=)""", re.IGNORECASE)
_OPENS_TABLE = re.compile(rf"""\s*\[(?:.*\.)?\s?["']?{_KEY}["']?\s?[.\]]""", re.IGNORECASE)
_STRING = re.compile(r""""[^"]*"|'[^']*'""")
_LINE_KEY = re.compile(r"""\s*(?:["']?[\w-]+["']?\s*(?::(?=\s|$)|=(?=\s)))?""")


def masked(value: Any, *, is_secret: bool = False) -> Any:
    """A copy of JSON data. The names of variables and headers stay."""
    if isinstance(value, dict):
        return {
            key: masked(item, is_secret=is_secret or bool(_SECRET_KEY.fullmatch(str(key))))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [masked(item, is_secret=is_secret) for item in value]
    return MASK if is_secret else value


def secret_lines(lines: Iterable[str]) -> set[int]:
    """The zero-based numbers of the lines of YAML, TOML or JSON that may contain such a value.

    It goes by indents and brackets, since the files that get quoted are often those that no parser accepts.
    """
    found = set()
    in_table, block_indent, open_brackets = False, None, 0
    for number, line in enumerate(lines):
        content = line.strip()
        if not content:
            continue
        if content == "---":
            in_table, block_indent, open_brackets = False, None, 0
            continue
        indent = len(line) - len(line.lstrip()) + 2 * content.startswith("- ")
        if open_brackets > 0:
            open_brackets += _bracket_balance(line)
        elif block_indent is not None and (indent > block_indent or content.startswith("#") or line[0] == "\t"):
            pass
        elif content.startswith("[") and not _OPENS_VALUE.search(line):
            in_table, block_indent = bool(_OPENS_TABLE.match(line)), None
            continue
        elif opening := _OPENS_VALUE.search(line):
            block_indent, open_brackets = indent, _bracket_balance(line[opening.end() :])
            if not line[opening.end() :].strip():
                continue
        elif not in_table:
            block_indent = None
            continue
        found.add(number)
    return found


def masked_line(line: str) -> str:
    """One of the `secret_lines`, with only its first key left."""
    key = _LINE_KEY.match(line)
    return f"{key[0] if key else ''} {MASK}"


def _bracket_balance(line: str) -> int:
    bare = _STRING.sub("", line)
    return sum(map(bare.count, "{[")) - sum(map(bare.count, "}]"))
