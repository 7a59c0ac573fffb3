"""The `auth` key, which contains credentials. A file that has it is never quoted."""

import re

from msgspec.structs import replace

from subagentd.formats import frontmatter
from subagentd.formats.document import Document
from subagentd.formats.frontmatter import Fences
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
