"""Parse YAML as a host rewrites it, and keep the spans pointing into the text that its author wrote."""

from bisect import bisect_right
from collections.abc import Collection

from subagentd.formats.document import Document, Span
from subagentd.formats.yaml import loader
from subagentd.formats.yaml.loader import Failure, Flavour

Edit = tuple[Span, str]


def load_rewritten(text: str, span: Span, edits: Collection[Edit], flavour: Flavour) -> Document | Failure:
    """`edits` do not overlap. With any, a failure's span is not moved, so do not show it."""
    if not edits:
        return loader.load(text, span, flavour)
    pieces: list[str] = []
    done, length = span[0], 0
    stretches = []  # each starts at one place in the new text and another in the old, where it also has an end
    for (start, end), replacement in sorted(edits):
        stretches.append((length, done, end))
        pieces += [text[done:start], replacement]
        length += start - done + len(replacement)
        done = end
    stretches.append((length, done, span[1]))
    rewritten = "".join(pieces) + text[done : span[1]]
    document = loader.load(rewritten, (0, len(rewritten)), flavour)
    if isinstance(document, Failure):
        return document

    def original(offset: int) -> int:
        new, old, end = stretches[bisect_right(stretches, offset, key=lambda stretch: stretch[0]) - 1]
        return min(old + offset - new, end)

    def moved(part: Span) -> Span:
        start = original(part[0])
        return start, start + len(text[start : original(part[1])].rstrip())

    keys, values = (
        {path: moved(part) for path, part in spans.items()} for spans in (document.key_spans, document.value_spans)
    )
    return Document(document.data, keys, values, [(key, moved(part)) for key, part in document.repeated_keys])
