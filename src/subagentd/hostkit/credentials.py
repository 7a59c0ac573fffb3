"""The `auth` key, which contains credentials. It is never served, and a file that has it is never quoted."""

import re
from typing import Any

from msgspec.structs import replace

from subagentd.formats import frontmatter
from subagentd.formats.document import Document
from subagentd.formats.frontmatter import Fences
from subagentd.formats.plain import plain
from subagentd.hostkit.result import ParseResult

_AUTH_KEY = re.compile(r"""(?:^|[\r{,-])[ \t]*+["']?auth["']?[ \t]*+[:=：]""", re.MULTILINE | re.IGNORECASE)


def has_credentials(text: str, fences: Fences) -> bool:
    """It goes by the text, because frontmatter that does not parse must not be quoted either."""
    end = frontmatter.split(text, fences).body or len(text)
    return "auth" in text[:end].lower() and _AUTH_KEY.search(text, 0, end) is not None


def concealed(parsed: ParseResult, document: Document | None) -> ParseResult:
    """For a file that has credentials. A name that was only guessed from its lines may be `auth.name`."""
    is_guessed = not parsed.agent and not (document and document.data.get("name"))
    more = tuple(replace(one, has_credentials=True) for one in parsed.more)
    return replace(parsed, has_credentials=True, more=more, name=None if is_guessed else parsed.name)


def served_servers(servers: dict[str, Any]) -> list[str | dict[str, Any]]:
    """One entry for each MCP server. A server may itself be called `auth`."""
    return [{name: without_auth(config)} for name, config in servers.items()]


def without_auth(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_auth(item) for key, item in value.items() if key.lower() != "auth"}
    return [without_auth(item) for item in value] if isinstance(value, list) else plain(value)
