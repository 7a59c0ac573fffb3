"""The second chance that Claude Code gives to frontmatter that is not YAML."""

import json
import re
from bisect import bisect_right

from subagentd.formats.document import Document, KeyPath, Span
from subagentd.formats.yaml import loader

FLAVOUR = loader.Flavour(control_characters=True, collection_keys=True, unindented_quotes=False)
_REWRITTEN = re.compile(r"^(?:[A-Za-z_-]+:[ \t]+(?P<value>\S[^\r\n]*)|\t+)", re.MULTILINE)
_INDICATOR = re.compile(r": |[{}\[\]*&#!|>%@`]")


def repair(text: str, span: Span) -> Document | None:
    """Take odd one-line values literally, turn leading tabs into spaces, and parse again."""
    pieces: list[str] = []
    done, length = span[0], 0
    landmarks = [(0, span[0])]  # equal places in the repaired text and in the original
    for match in _REWRITTEN.finditer(text, *span):
        if match["value"] is None:
            (start, end), replacement = match.span(), "  " * len(match[0])
        elif _needs_quotes(value := match["value"].rstrip()):
            (start, end), replacement = match.span("value"), json.dumps(value, ensure_ascii=False)
        else:
            continue
        pieces += [text[done:start], replacement]
        length += start - done + len(replacement)
        landmarks.append((length, done := end))
    repaired = "".join(pieces) + text[done : span[1]]
    document = loader.load(repaired, (0, len(repaired)), FLAVOUR)
    if not isinstance(document, Document):
        return None

    def original(offset: int) -> int:
        there, here = landmarks[bisect_right(landmarks, offset, key=lambda landmark: landmark[0]) - 1]
        return here + offset - there

    def moved(spans: dict[KeyPath, Span]) -> dict[KeyPath, Span]:
        return {path: (original(start), original(end)) for path, (start, end) in spans.items()}

    repeated = [(key, (original(start), original(end))) for key, (start, end) in document.repeated_keys]
    return Document(document.data, moved(document.key_spans), moved(document.value_spans), repeated)


def _needs_quotes(value: str) -> bool:
    if (value[0] in "\"'" and value.endswith(value[0])) or not _INDICATOR.search(value):
        return False
    if value.startswith("[") and value.endswith("]"):
        return not isinstance(loader.load(f"a: {value}", (0, len(value) + 3), FLAVOUR), Document)
    return True
