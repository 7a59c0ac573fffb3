"""Apply a diagnostic's fix to the bytes of its file."""

from subagentd.formats.text import BOM, apply_edits
from subagentd.model import Diagnostic


def apply_fix(data: bytes, diagnostic: Diagnostic) -> bytes:
    """Ranges do not count a byte order mark, except in the diagnostic that is about it."""
    text = data.decode()
    mark = BOM if text.startswith(BOM) and diagnostic.code != "encoding" else ""
    return (mark + apply_edits(text[len(mark) :], diagnostic.fix.edits if diagnostic.fix else ())).encode()
