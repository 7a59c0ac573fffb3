"""Apply a diagnostic's fix to the bytes of its file."""

from functools import wraps

from msgspec.structs import replace

from subagentd.formats.text import BOM, apply_edits
from subagentd.hostkit.result import AgentParser, ParseResult
from subagentd.model import Diagnostic

_FIXES_TRIED = 5


def apply_fix(data: bytes, diagnostic: Diagnostic) -> bytes:
    """Ranges do not count a byte order mark, except in the diagnostic that is about it."""
    text = data.decode()
    mark = BOM if text.startswith(BOM) and diagnostic.code != "encoding" else ""
    return (mark + apply_edits(text[len(mark) :], diagnostic.fix.edits if diagnostic.fix else ())).encode()


def with_harmless_fixes(rules: AgentParser) -> AgentParser:
    """Withhold any fix that would get a file refused which loads today."""

    @wraps(rules)
    def checked(data: bytes) -> ParseResult:
        parsed = rules(data)
        fixable = [diagnostic for diagnostic in parsed.diagnostics if diagnostic.fix]
        if parsed.agent is None or not fixable:
            return parsed
        harmless = [one for one in fixable[:_FIXES_TRIED] if rules(apply_fix(data, one)).agent]
        kept = (one if one in harmless else replace(one, fix=None) for one in parsed.diagnostics)
        return replace(parsed, diagnostics=tuple(kept))

    return checked
