"""Say why frontmatter is not YAML, entry by entry, and read what its author meant.

A parser stops at its first complaint, and in its own terms. Trying each entry alone finds every fault at once,
and leaves data in which a host can look for more.
"""

import re
import textwrap

from subagentd import limits
from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, Replacement, Span
from subagentd.formats.known_keys import Vocabulary
from subagentd.formats.text import merge_conflict, newline_of, unix_newlines
from subagentd.formats.yaml import causes, loader
from subagentd.formats.yaml.entries import Entry, entries
from subagentd.formats.yaml.loader import Failure, Flavour
from subagentd.formats.yaml.quoting import block

_MOST_ENTRIES = 1000
_BOLD_KEY = regex.deferred(r"^\*\*(?:name|description):?\*\*", re.MULTILINE | re.IGNORECASE)
_ODD_INDENT = regex.deferred(r"^ *[\t\xa0][ \t\xa0]*", re.MULTILINE)
_LOOKS_LIKE_BODY = regex.deferred(r"^(?:#{1,6} |You are )", re.MULTILINE)


def recover(
    text: str, span: Span, flavour: Flavour, vocabulary: Vocabulary, failure: Failure
) -> tuple[Document, list[Fault]]:
    """`failure` is what the parser made of the whole span."""
    if fault := merge_conflict(text, span) or _bold_key(text, span):
        return Document(whole=False), [fault]
    is_explained = failure.fault.code == "too-large" or failure.fault.fix
    found = [] if is_explained else entries(text, span, vocabulary)
    if not found or len(found) > _MOST_ENTRIES:
        return Document(whole=False), [failure.fault]
    recovery = _Recovery(text, flavour, found)
    for entry in found:
        recovery.take(entry)
    faults = recovery.faults(last=found[-1])
    if not faults:
        recovery.document.whole = False
    return recovery.document, faults or [failure.fault]


def _bold_key(text: str, span: Span) -> Fault | None:
    bold = _BOLD_KEY.search(text, *span)
    return (
        Fault("syntax", "This key is written in Markdown bold", "Remove the asterisks", bold.span()) if bold else None
    )


def run_on_fault(text: str, entry: Entry, *, last: bool, stays_invalid: bool = False) -> Fault:
    """For a value whose further lines YAML does not take as part of it. The fix keeps those lines, as a block.

    `stays_invalid` says that another entry has a fault with no fix.
    """
    span = entry.value_start, entry.span[1]
    further = text[entry.line.end : span[1]]
    if last and entry.runs_on and _LOOKS_LIKE_BODY.search(further):
        return _unfenced(entry)
    indented = not entry.runs_on
    lines = [entry.value, *(line.rstrip() for line in textwrap.dedent(unix_newlines(further)).split("\n")[1:])]
    shown = "\n".join(line.strip() if indented else line for line in lines).strip().split("\n")
    margin, newline = entry.line.text[: entry.line.indent], newline_of(text)
    replaced, value = span, block(shown, margin, newline, folded=indented)
    if stays_invalid:  # a reader that repairs invalid YAML line by line would quote a `|` on the key's line
        replaced, value = (entry.key_span[1], span[1]), f":{newline}{margin}  {value}"
    elif not entry.value:
        value = f" {value}"
    if indented:
        cause = f"`{entry.key}` runs over several lines and contains a colon or another sign that needs quotes"
    else:
        cause = f"`{entry.key}` runs over several lines that are not indented"
    fix = Replacement(f"Make `{entry.key}` one value", replaced, value)
    return Fault("syntax", cause, f"Write `{entry.key}: |` and indent the text below it", span, fix)


def _unfenced(entry: Entry) -> Fault:
    line = (entry.loose_lines() or entry.rest)[0]
    cause = "This line is inside the frontmatter but is not `key: value`"
    return Fault("syntax", cause, "Indent it under its key, or put the closing `---` above it", (line.start, line.end))


class _Recovery:
    def __init__(self, text: str, flavour: Flavour, found: list[Entry]) -> None:
        self._text = text
        self._flavour = flavour
        self._margin = min(entry.line.indent for entry in found)
        self._broken: list[tuple[Entry, Fault | None]] = []
        self._anchors: set[str] = set()
        self.document = Document()

    def take(self, entry: Entry) -> None:
        result = loader.load(self._text, entry.span, self._flavour)
        if isinstance(result, Document) and not entry.runs_on and entry.line.indent == self._margin:
            self._anchors.update(re.findall(r"&([\w-]+)", self._text[slice(*entry.span)]))
            self.document.data |= result.data
            self.document.key_spans |= result.key_spans
            self.document.value_spans |= result.value_spans
        elif isinstance(result, Failure) and self._is_alias_to_another_entry(result.fault):
            self.document.whole = False
        else:
            self._broken.append((entry, result.fault if isinstance(result, Failure) else None))

    def _is_alias_to_another_entry(self, fault: Fault) -> bool:
        start, end = fault.span or (0, 0)
        return self._text.startswith("*", start) and self._text[start + 1 : end] in self._anchors

    def faults(self, last: Entry) -> list[Fault]:
        broken = self._broken[: limits.DIAGNOSTICS_PER_FILE]

        def explained(*, stays_invalid: bool) -> list[Fault]:
            found = ((entry, self._explain(entry, entry is last, stays_invalid) or said) for entry, said in broken)
            return [self._try_fix(entry, fault) for entry, fault in found if fault]

        faults = explained(stays_invalid=False)
        fixable = sum(fault.fix is not None for fault in faults)
        return explained(stays_invalid=True) if 0 < fixable < len(faults) else faults

    def _explain(self, entry: Entry, last: bool, stays_invalid: bool) -> Fault | None:
        if not entry.key or self._flavour.forbidden.search(self._text, *entry.span):  # the parser's complaint names it
            return None
        if entry.line.indent != self._margin:
            span = entry.line.start, entry.key_span[0]
            fix = Replacement(f"Line up `{entry.key}`", span, " " * self._margin)
            return Fault("syntax", f"`{entry.key}` is indented unlike the other keys", "Line it up", span, fix)
        if fault := causes.bad_separator(entry):
            return fault
        if entry.runs_on or (entry.rest and entry.is_bare and entry.is_prose and not entry.loose_lines()):
            return run_on_fault(self._text, entry, last=last, stays_invalid=stays_invalid)
        if fault := self._odd_indent(entry) or causes.in_items(self._text, entry):
            return fault
        if entry.loose_lines() and entry.value[:1] not in ("[", "{", '"', "'"):
            return _unfenced(entry)
        if entry.rest or not entry.value:
            return None
        return causes.on_one_line(entry)

    def _odd_indent(self, entry: Entry) -> Fault | None:
        start, end = entry.line.end, entry.span[1]
        if not (first := _ODD_INDENT.search(self._text, start, end)):
            return None
        what = "a tab" if "\t" in first[0] else "a no-break space"
        spaces = _ODD_INDENT.sub(lambda odd: odd[0].replace("\t", "  ").replace("\xa0", " "), self._text[start:end])
        fix = Replacement("Indent with spaces", (start, end), spaces)
        return Fault("syntax", f"This line is indented with {what}", "Indent with spaces", first.span(), fix)

    def _try_fix(self, entry: Entry, fault: Fault) -> Fault:
        """Keep the fix only if the entry parses with it, and take the value that it gives."""
        if fix := fault.fix:
            fixed = self._text[entry.line.start : fix.span[0]] + fix.text + self._text[fix.span[1] : entry.span[1]]
            result = loader.load(fixed, (0, len(fixed)), self._flavour)
            if isinstance(result, Document) and list(result.data) == [entry.key]:
                self.document.data |= result.data
                self.document.key_spans[entry.key,] = entry.key_span
                return fault
        self.document.whole = False
        return Fault(fault.code, fault.cause, fault.remedy, fault.span)
