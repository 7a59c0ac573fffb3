"""Cursor's frontmatter, which is not YAML: each line is split at its first colon, and the rest is the value."""

import re

from subagentd import limits
from subagentd.formats import frontmatter, regex
from subagentd.formats.document import Document, Fault, Span, too_many_nodes
from subagentd.formats.frontmatter import USUAL_FENCES, Split
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hosts.cursor.keys import BOOLEAN, KEYS
from subagentd.model import Code, Severity

_OPENING = regex.deferred(r"(?<![^\r\n])---[^\S\n]*+\n\s*+")
_ENTRY = regex.deferred(r"^[^\S\n]*+(?P<key>[^#:\s][^:\n]*+):[^\S\n]*+(?P<value>[^\n]*)", re.MULTILINE)
_WORD = regex.deferred(r"[\w-]+")
_GOES_ON = regex.deferred(r"[^\n]*+\n(?:[^\S\n]*+\n)*+(?:[ \t]++[^#\s]|- )")
_NEAR_TRUE = regex.deferred(r"\W?(?:true|yes|on)\b", re.IGNORECASE)
_COMMENT = regex.deferred(r"(?:^|\s)#")


def split(text: str) -> Split:
    """It opens at the first line that is `---`, wherever that stands."""
    if opening := _OPENING.search(text):
        start = text.index("\n", opening.start()) + 1
        for end in (text.find("\n---", opening.end()), text.find("\n---", start)):
            if end >= 0:
                return Split((start, end), end + len("\n---"))
    as_others_do = frontmatter.split(text, USUAL_FENCES)
    empty = Fault("no-frontmatter", "The frontmatter has no line", "Add `description`, or a blank line", (0, 3))
    return Split(fault=as_others_do.fault or empty, is_note=as_others_do.is_note)


def read(text: str, span: Span) -> Document | Fault:
    """Its own keys count in any case and at any indent, and the last wins. Others are kept only from the margin."""
    document = Document()
    for count, line in enumerate(_ENTRY.finditer(text, *span)):
        if count > limits.DATA_NODES:
            return too_many_nodes(line.span("key"))
        written, value = line["key"].rstrip(), line["value"].rstrip()
        key = written.lower() if written.lower() in KEYS.key_of else written
        if key not in KEYS.key_of and not (line.start() == line.start("key") and _WORD.fullmatch(key)):
            continue
        if key in document.data and key in KEYS.key_of:
            document.repeated_keys.append((key, document.key_spans[key,]))
        document.data[key] = value
        document.key_spans[key,] = line.start("key"), line.start("key") + len(written)
        document.value_spans[key,] = line.start("value"), line.start("value") + len(value)
    return document


def check(fields: Fields, end: int) -> None:
    """Report the values that were written as YAML. None has a fix, since another tool may read the file as YAML."""
    for key, span in fields.document.repeated_keys[: limits.DIAGNOSTICS_PER_FILE]:
        cause = f"A later line also starts with `{key}:`, and counts even if it is indented"
        fields.report.warn(Fault("ignored-field", cause, "Reword or remove one", span), "ignores this one")
    for key in KEYS.known:
        if key in fields.data and (found := _misread(fields, key, end)):
            severity, code, cause, effect, remedy = found
            fields.report.add(severity, Fault(code, cause, remedy, fields.span((key,))), effect)


def _misread(fields: Fields, key: str, end: int) -> tuple[Severity, Code, str, str, str] | None:
    value = fields.data[key]
    if KEYS.key_of[key].values == BOOLEAN:
        if value.lower() in ("", *BOOLEAN):
            return None
        cause, remedy = f"The whole rest of the line is the value of `{key}`", "Write `true` or `false` alone"
        if key == "readonly" and _NEAR_TRUE.match(value):
            return "warning", "unrestricted-tools", cause, "does not make the agent read-only", remedy
        return "warning", "invalid-field", cause, "takes it for false", remedy
    if _GOES_ON.match(fields.report.text, fields.document.value_spans[key,][1], end):
        cause, remedy = f"`{key}` goes on below its line", "Write it on one line, with no `>`, `|` or list"
        return "warning", "truncated-value", cause, "reads only what follows the colon", remedy
    if value.startswith(('"', "'")) and value.endswith(value[0]):
        severity: Severity = "info" if key == "description" else "warning"
        return severity, "invalid-field", f"`{key}` is in quotes", "keeps them in the value", "Remove them"
    if key != "description" and (value.startswith("[") or _COMMENT.search(value)):
        return "warning", "invalid-field", f"`{key}` has brackets or a comment", "keeps that in the value", "Remove it"
    return None
