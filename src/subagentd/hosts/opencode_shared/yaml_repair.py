"""The YAML that OpenCode accepts and a strict parser does not: js-yaml 3's laxness, and OpenCode's own repair."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.formats.document import Document, Span, repeated_key
from subagentd.formats.yaml import loader
from subagentd.formats.yaml.loader import Failure
from subagentd.formats.yaml.rewriting import Edit, load_rewritten
from subagentd.hosts.opencode_shared.laxness import lax_edits
from subagentd.hosts.opencode_shared.scalars import FLAVOUR

_REPAIRABLE = regex.deferred(r"---\r?\n(.*?)\r?\n---", re.DOTALL)
_REPAIRED_LINE = regex.deferred(
    r"""^[A-Za-z_][A-Za-z0-9_]*+(?P<separator>[^\S\n]*+:[^\S\n]*+)(?P<value>(?!["'])[^:\r\n]*+:[^\r\n]*)""",
    re.MULTILINE,
)
_SPACE_BEFORE_BREAK = regex.deferred(r"(?<=[^ \t\r\n])[ \t]++(?=\r?\n)")
_MARK = "\ufdd6"  # a noncharacter, which Unicode keeps for such internal use


def load(text: str, span: Span, edits: Collection[Edit] = ()) -> Document | Failure:
    loaded = load_rewritten(text, span, edits, FLAVOUR)
    if isinstance(loaded, Failure):
        return loaded
    if not loaded.repeated_keys:
        return _with_trailing_spaces(text, loaded)
    return Failure(repeated_key(*loaded.repeated_keys[0]))


def load_laxly(text: str, span: Span) -> Document | None:
    """For text that is not valid YAML. None when js-yaml 3 refuses it too."""
    edits = list(lax_edits(text, span))
    loaded = load(text, span, edits) if edits else None
    return loaded if isinstance(loaded, Document) else None


def _with_trailing_spaces(text: str, document: Document) -> Document:
    """In a quoted description of several lines, js-yaml keeps the white space at their ends."""
    written = text[slice(*document.value_spans.get(("description",), (0, 0)))]
    if not (written.startswith(("'", '"')) and _SPACE_BEFORE_BREAK.search(written)):
        return document
    marked = "text: " + _SPACE_BEFORE_BREAK.sub(rf"\g<0>{_MARK}", written)
    again = loader.load(marked, (0, len(marked)), FLAVOUR)
    if isinstance(again, Failure):
        return document
    return replace(document, data=document.data | {"description": again.data["text"].replace(_MARK, "")})


def repair(text: str, span: Span) -> Document | Failure | None:
    """Turn each unquoted value that contains a colon into a block. None when that changes nothing."""
    if not (fenced := _REPAIRABLE.match(text)):
        return None
    edits: list[Edit] = []
    blocks = set()
    for line in _REPAIRED_LINE.finditer(text, *fenced.span(1)):
        value_end = line.start("value") + len(line["value"].rstrip())
        edits += [(line.span("separator"), ": |-\n  "), ((value_end, line.end()), "")]
        blocks.add(line.start())
    if not edits and "\r\n" not in fenced[1]:  # it also turns CRLF into LF, which counts as a change
        return None
    return load(text, span, [*edits, *lax_edits(text, span, blocks)])
