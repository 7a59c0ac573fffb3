"""Take typed values from a document by a host's table of keys, reporting each fault on the way."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, cast

from msgspec.structs import replace

from subagentd import limits
from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, KeyPath, Replacement, Span, cite, excerpt
from subagentd.formats.plain import kind_of, plain
from subagentd.formats.text import line_span
from subagentd.formats.yaml.quoting import quoted
from subagentd.hostkit.parsing.key_table import KeyTable
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import FLAG, TEXT, Label, Mismatch, Shape, choice, label, mismatches
from subagentd.hostkit.parsing.spelling import if_you_meant
from subagentd.model import Code, Severity

_ONE_LINE = regex.deferred(r"[^\r\n*&!][^\r\n]*")


class Fields:
    """Reads one document's top-level values. Each getter reports a bad value, and then returns its default."""

    def __init__(self, report: Report, document: Document, table: KeyTable, *, strict: bool = False) -> None:
        """With `strict`, a value of the wrong type refuses the file; without, it is ignored."""
        self.report = report
        self.document = document
        self.data = document.data
        self.table = table
        self._strict = strict
        self.explained: set[str] = set()
        report.name_span = document.value_spans.get(("name",))

    def spelling(self, name: str) -> str | None:
        """The first of a key's spellings that is present."""
        key = self.get(name)[0]
        return key if key in self.data else None

    def get(self, name: str) -> tuple[str, Any]:
        """The key as it is written, and its value; None when it is absent."""
        for key in self.table.spellings[name]:
            if key in self.data:
                return key, self.data[key]
        return name, None

    def span(self, path: KeyPath, *, of_key: bool = False) -> Span:
        """Where a value stands, or failing that its key, or whatever contains it."""
        keys, values = self.document.key_spans, self.document.value_spans
        while path:
            for spans in (keys, values) if of_key else (values, keys):
                if (span := spans.get(path)) and span[0] < span[1]:
                    return span
            path = path[:-1]
        return line_span(self.report.text, 0)

    def refuse(
        self, path: KeyPath, cause: str, remedy: str, code: Code = "invalid-field", *, write: str | None = None
    ) -> None:
        """`write` is what a fix puts in the value's place."""
        self.report.refuse(Fault(code, cause, remedy, self.span(path), self._fix(path, write)))

    def refuse_key(self, path: KeyPath, cause: str, remedy: str, code: Code = "invalid-field") -> None:
        self.report.refuse(Fault(code, cause, remedy, self.span(path, of_key=True)))

    def warn(
        self, path: KeyPath, code: Code, cause: str, effect: str, remedy: str, *, write: str | None = None
    ) -> None:
        self.report.warn(Fault(code, cause, remedy, self.span(path), self._fix(path, write)), effect)

    def warn_key(self, path: KeyPath, code: Code, cause: str, effect: str, remedy: str) -> None:
        self.report.warn(Fault(code, cause, remedy, self.span(path, of_key=True)), effect)

    def note_key(self, path: KeyPath, code: Code, cause: str, effect: str, remedy: str) -> None:
        self.report.add("info", Fault(code, cause, remedy, self.span(path, of_key=True)), effect)

    def _fix(self, path: KeyPath, text: str | None) -> Replacement | None:
        span = self.document.value_spans.get(path)
        return Replacement(f"Write {cite(text)}", span, text) if span and text else None

    def barred_in_plugin(self, key: str) -> None:
        remedy = "Copy the agent into a project or user folder to keep it"
        self.warn_key((key,), "ignored-field", f"A plugin's agent cannot have `{key}`", "ignores it", remedy)

    def written(self, path: KeyPath) -> str | None:
        """A value's own text, if that is one line with no anchor, alias or tag."""
        span = self.document.value_spans.get(path)
        match = span and _ONE_LINE.fullmatch(self.report.text, *span)
        return match[0] if match else None

    def check(
        self, path: KeyPath, value: Any, shape: Shape, severity: Severity = "warning", label: Label = label
    ) -> bool:
        """Report each place where a value departs from its shape, and say whether there is none."""
        found = list(islice(mismatches(path, value, shape, label), limits.DIAGNOSTICS_PER_FILE))
        for mismatch in found:
            self.reject(mismatch, severity)
        return not found

    def check_all(self, shapes: Mapping[str, Shape], label: Label = label) -> None:
        """Refuse the file for each top-level value that does not have its key's shape."""
        for key, value in self.data.items():
            if shape := shapes.get(key):
                self.check((key,), value, shape, "error", label)

    def reject(self, mismatch: Mismatch, severity: Severity = "error") -> None:
        """The host refuses the file if it is strict or this is an error. Otherwise it ignores the value."""
        span, written = self.span(mismatch.path), self.written(mismatch.path)
        correction = quoted(written) if written and mismatch.needs_quotes else mismatch.correction
        fix = None
        if written and correction:
            is_quoted_word = written[0] in "\"'" and correction[0].isalpha() and correction not in FLAG.choices
            title = "Quote the value" if mismatch.needs_quotes else f"Write {cite(correction)}"
            fix = Replacement(title, span, quoted(correction) if is_quoted_word else correction)
        fault = Fault("invalid-field", mismatch.cause, mismatch.remedy, span, fix)
        if not (self._strict or severity == "error"):
            self.report.add(severity, replace(fault, code="ignored-field"), "ignores it")
        elif pitfall := self._pitfall_at(span):
            self.report.refuse(replace(pitfall, code="invalid-field"), instead_of=pitfall)
        else:
            self.report.refuse(fault)

    def _pitfall_at(self, value: Span) -> Fault | None:
        """One on the value's line, such as ` #` or curly quotes, is the real cause."""
        for severity, fault, _ in self.report.findings:
            is_pitfall = severity == "warning" and fault.fix and fault.code in ("truncated-value", "invalid-field")
            if is_pitfall and fault.span and value[0] <= fault.span[0] <= line_span(self.report.text, value[0])[1]:
                return fault
        return None

    def required_text(self, name: str, *, trim: bool = True, mistaken_for: tuple[str, ...] = ()) -> str:
        """Text that must be present and not blank. After a fault it is empty."""
        if name not in self.data:
            self._missing(name, mistaken_for)
            return ""
        value = self.data[name]
        if isinstance(value, str) and (text := value.strip() if trim else value):
            return text
        if value is None or isinstance(value, str):
            self.refuse((name,), f"`{name}` is empty", "Give it a value")
        elif isinstance(value, list | dict):
            self.refuse(
                (name,), f"`{name}` is {kind_of(value)}, not text", "Quote it, or write it as one piece of text"
            )
        else:
            cause = f"`{name}` is read as {kind_of(value)}, not as text"
            self.reject(Mismatch((name,), cause, "Put it in quotes", needs_quotes=True))
        return ""

    def _missing(self, name: str, mistaken_for: tuple[str, ...]) -> None:
        meant = (key for key in self.unknown_keys() if self.table.suggest(key) == name)
        if key := next(meant, None) or next((key for key in mistaken_for if key in self.data), None):
            self.explained.add(key)
            why = "keys are case-sensitive" if key.lower() == name else "that is another key"
            cause = f"`{name}` is written as {excerpt(key)}, and {why}"
            self.report.refuse(self.rename("missing-field", key, name, cause))
        elif nested := next((path for path in self.document.key_spans if path[-1] == name and _is_in_maps(path)), None):
            self.explained.add(str(nested[0]))
            cause = f"`{name}` is not at the top level: it belongs to {excerpt(str(nested[0]))} above it"
            self.refuse_key(nested, cause, "Move it to the top, unindented", "missing-field")
        elif self.document.whole:
            self.refuse((), f"`{name}` is missing", f"Add it: {self.table.by_name[name].summary}", "missing-field")

    def optional(self, name: str, shape: Shape, severity: Severity = "warning") -> Any:
        """None when the value is absent, empty or bad."""
        key, value = self.get(name)
        return value if value is not None and self.check((key,), value, shape, severity) else None

    def text(self, name: str) -> str | None:
        value = self.get(name)[1]
        return value if isinstance(value, str | None) else self.optional(name, TEXT)

    def flag(self, name: str) -> bool:
        return self.optional(name, FLAG) is True

    def count(self, name: str, least: int) -> int | None:
        shape = Shape(f"a whole number from {least}", (int,), lambda value: least <= value < 2**63)
        return cast("int | None", self.optional(name, shape))

    def choice(self, name: str, *, any_case: bool = False, severity: Severity = "warning") -> str | None:
        """`severity` is that of a string which is not among the key's values."""
        if (value := self.text(name)) is None:
            return None
        allowed = self.table.by_name[name].values
        if (wanted := value.strip().lower() if any_case else value) in allowed:
            return wanted
        self.optional(name, choice(*allowed), severity)
        return None

    def unknown_keys(self) -> list[str]:
        known = self.table.key_of
        return [key for key in self.data if key not in known][: limits.DIAGNOSTICS_PER_FILE]

    def rename(self, code: Code, key: str, meant: str, cause: str) -> Fault:
        span = self.span((key,), of_key=True)
        free = self.spelling(self.table.key_of[meant].name) is None and (key,) in self.document.key_spans
        fix = Replacement(f"Rename {cite(key)} to `{meant}`", span, meant) if free else None
        return Fault(code, cause, if_you_meant(meant), span, fix)

    def extra(self, *kept: str) -> dict[str, Any]:
        """The keys that are not in the table, and those of it that a definition has no field for."""
        known = self.table.key_of
        return {key: plain(value) for key, value in self.data.items() if key not in known or key in kept}


def _is_in_maps(path: KeyPath) -> bool:
    """Whether a key here may have slipped in. An item of a list has a `name` of its own."""
    return all(isinstance(step, str) for step in path)


def mcp_entries(servers: Any) -> list[str | dict[str, Any]] | None:
    """A list of names and maps as it is; a map as one entry per key; None for anything else."""
    if isinstance(servers, dict):
        return [{name: plain(config)} for name, config in servers.items()]
    if isinstance(servers, list) and all(isinstance(server, str | dict) for server in servers):
        return list(plain(servers))
    return None
