"""A short cut past the YAML parser, for frontmatter in which every line is a simple `key: value`, as most is."""

import re

from subagentd.formats.document import Document, Span
from subagentd.formats.yaml.scalars import ScalarReader

_LINE = re.compile(r"""([A-Za-z][A-Za-z_-]{0,63}): +(([A-Za-z][^\r\n]*+)|"[^"\\\r\n]*+")(?:\r?\n|\Z)""")
_MOST_KEYS = 100


def simple_lines(text: str, span: Span, read_scalar: ScalarReader) -> Document | None:
    """The very document that the parser would give, or None at the least doubt."""
    at, end = span
    document = Document()
    data, last = document.data, at
    while at < end:
        line = _LINE.match(text, at, end)
        if not line or (key := line[1]) in data or len(data) == _MOST_KEYS:
            return None
        written, bare = line[2], line[3]
        if not written.isprintable() or (bare and (": " in bare or " #" in bare or bare[-1] in ": ")):
            return None
        data[key] = read_scalar(bare, None, True) if bare else written[1:-1]
        document.key_spans[key,] = line.span(1)
        document.value_spans[key,] = line.span(2)
        at, last = line.end(), line.end(2)
    if not data:
        return None
    document.value_spans[()] = span[0], last
    return document
