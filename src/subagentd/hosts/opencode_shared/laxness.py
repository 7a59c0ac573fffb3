"""Edits after which a strict parser reads invalid YAML as js-yaml 3 does.

It skips the tabs before a key, except that they set the column of a map or a list that starts there. And where a
value has plainly ended, it takes the rest of the line for the next entry.
"""

import re
from collections.abc import Collection, Iterator

from subagentd.formats import regex
from subagentd.formats.document import Span
from subagentd.formats.yaml.rewriting import Edit

_LINE = regex.deferred(r"^(?P<spaces> *+)(?P<tabs>[ \t]*+)(?P<text>[^\r\n]++)", re.MULTILINE)
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_KEY = regex.deferred(rf"(?:{_QUOTED}|[^\"'#](?:[^:#]|:(?![ \t]|$)|(?<![ \t])#)*+)[ \t]*+:(?:[ \t]++|$)")
_HYPHENS = regex.deferred(r"(?:-(?:[ \t]++|$))*+")
_FLOW = rf"[\[{{](?:{_QUOTED}|[^\[\]{{}}\"'])*+[\]}}]"
_ENDED_VALUE = regex.deferred(rf"(?:{_QUOTED}|{_FLOW}|(?=\?(?:[ \t]|$)))(?P<gap>[ \t]*+)(?=[^#:])")
_BLOCK_HEADER = regex.deferred(r"[|>][-+1-9]{0,2}[ \t]*+(?:#|$)")


def lax_edits(text: str, span: Span, blocks: Collection[int] = ()) -> Iterator[Edit]:
    """`blocks` are the starts of the lines whose values other edits turn into blocks."""
    parent, awaits_value, in_block = -1, True, False
    for line in _LINE.finditer(text, *span):
        indent, (at, end) = len(line["spaces"]), line.span("text")
        if (in_block and indent > parent) or line["text"].startswith("#"):
            continue
        hyphens = _HYPHENS.match(text, at, end)
        assert hyphens
        if line["tabs"]:
            starts_here = awaits_value and (indent > parent or (indent == parent and bool(hyphens[0])))
            yield line.span("tabs"), " " * len(line["tabs"]) * starts_here
        key = _KEY.match(text, hyphens.end(), end)
        at = key.end() if key else hyphens.end()
        if key or hyphens[0]:
            parent = indent + (len(hyphens[0]) if key else hyphens[0].rindex("-"))
        in_block = line.start() in blocks or bool(_BLOCK_HEADER.match(text, at, end))
        awaits_value = at == end or text[at] == "#"
        while key and not (in_block or hyphens[0]) and (value := _ENDED_VALUE.match(text, key.end(), end)):
            yield value.span("gap"), "\n" + line["spaces"]
            key = _KEY.match(text, value.end(), end)
