"""Collect the faults that one host finds in one file."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec.structs import replace

from subagentd import limits
from subagentd.formats import regex, toml_data
from subagentd.formats.document import Document, Fault, Span
from subagentd.formats.text import Lines, decode, unix_newlines
from subagentd.hostkit.diagnostics import NO_START, diagnose, host_fails
from subagentd.hostkit.parsing.outline import masked_tail, outline
from subagentd.hostkit.parsing.references import Kind, Reference
from subagentd.hostkit.result import FixSubject, ParseResult, Prompt
from subagentd.model import Agent, Diagnostic, Edit, Fix, Position, Range, Severity

_NAME_LINE = regex.deferred(r"""^[ \t]{0,9}name ?[:=][ \t]*["'“]?([^"'”\r\n]{1,256})""", re.MULTILINE | re.IGNORECASE)
_LONGEST_CACHED_HEAD = 100
_BOM_RANGE = Range(Position(0, 0), Position(0, 1))


def guess_name(text: str) -> str | None:
    hidden, lines = outline(text).hidden, unix_newlines(text[:4096]).split("\n")
    line = _NAME_LINE.search("\n".join(line for at, line in enumerate(lines) if at not in hidden))
    return (line[1].strip() or None) if line else None


_BOM_FAULT = Fault("encoding", "The file starts with a UTF-8 byte order mark (BOM)", "Save it without one")


@lru_cache(maxsize=256)
def _range_after(head: str, length: int) -> Range:
    """Of a word in ASCII. Every parse keeps the range of its name, and few of those differ."""
    start = Lines(head).position(len(head))
    return Range(start, Position(start.line, start.character + length))


class Finding(NamedTuple):
    """A fault, how grave it is in one host, and what that host does about it."""

    severity: Severity
    fault: Fault
    effect: str


class Report:
    """One file's decoded text, and the faults found in it so far. `refusal` is what the host does after an error."""

    def __init__(self, host: str, data: bytes, refusal: str = "does not load this file") -> None:
        self.host = host
        self.decoded = decode(data)
        self.text = self.decoded.text
        self.lines = Lines(self.text)
        self.name_span: Span | None = None
        self._findings: list[Finding] = []
        self._references: list[Reference] = []
        self._refused = False
        self._refusal = refusal
        self._failure: Diagnostic | None = None
        self._data = data

    @property
    def findings(self) -> Sequence[Finding]:
        return self._findings

    @property
    def refused(self) -> bool:
        return self._refused

    @property
    def host_objects(self) -> bool:
        """Whether there is an error beyond our own limits on size, which say nothing of how the host fares."""
        return any(severity == "error" and fault.code != "too-large" for severity, fault, _ in self._findings)

    def restart(self, refusal: str) -> None:
        """Go on to a part of the text that stands or falls by itself."""
        self._refused, self._findings, self._refusal = False, [], refusal

    @contextmanager
    def stage(self) -> Iterator[None]:
        """Inside it, `refused` tells only of what is found there."""
        earlier, self._refused = self._refused, False
        yield
        self._refused |= earlier

    def refuse(self, fault: Fault, *, instead_of: Fault | None = None) -> None:
        """`instead_of` is an earlier fault that turns out to be the cause."""
        if instead_of:
            self.drop(lambda one: one.fault is instead_of)
        self._refused = True
        self.add("error", fault, self._refusal)

    def stop_host(self, effect: str = NO_START) -> None:
        """The refusal takes every other agent with it."""
        self._failure = host_fails(self.host, effect=effect)

    def warn(self, fault: Fault, effect: str) -> None:
        self.add("warning", fault, effect)

    def add(self, severity: Severity, fault: Fault, effect: str) -> None:
        # Warnings must not crowd out the error that explains a refusal.
        if len(self._findings) < limits.DIAGNOSTICS_PER_FILE // (1 if severity == "error" else 2):
            self._findings.append(Finding(severity, fault, effect))

    def refer(self, kind: Kind, target: str, effect: str, span: Span, **more: Any) -> None:
        """Note something outside the file that it names. `more` are fields of `Reference`."""
        if len(self._references) < limits.REFERENCES_PER_FILE:
            self._references.append(Reference(kind, target, effect, self.lines.range(span), **more))

    def revise(self, change: Callable[[Finding], Finding | None]) -> None:
        """Reword each finding so far, or drop it for None. A refusal stands."""
        self._findings = list(filter(None, map(change, self._findings)))

    def drop(self, is_moot: Callable[[Finding], bool]) -> None:
        self._findings = [one for one in self._findings if not is_moot(one)]

    def run_on_around(self, key: Span) -> Fault | None:
        """The fault of a description that runs on, if this key is really one of its lines."""
        cuts = (one.fault for one in self._findings if one.fault.code == "truncated-value")
        return next((cut for cut in cuts if cut.span and cut.span[0] <= key[0] < cut.span[1]), None)

    def check_encoding(self, *, takes_bom: bool, replaces_bytes: bool = False) -> None:
        if self.decoded.bom and not takes_bom:
            self.refuse(_BOM_FAULT)
        if fault := self.decoded.fault:
            if replaces_bytes and not self.decoded.wide:
                self.warn(fault, "reads it as the replacement character")
            else:
                self.refuse(fault)

    def forgive(self, effect: str) -> None:
        """The host loads the file in spite of the errors so far."""
        self._refused = False
        self.revise(lambda one: Finding("info" if one.severity == "info" else "warning", one.fault, effect))

    def excuse_note(self) -> bool:
        """A file that was taken for a note is not faulted for its encoding. Says whether it was taken so."""
        if is_note := any(severity == "info" for severity, _, _ in self._findings):
            self.revise(lambda one: one._replace(severity="info"))
        return is_note

    def diagnostics(self) -> tuple[Diagnostic, ...]:
        found = []
        for severity, fault, effect in sorted(self._findings, key=lambda item: item.fault.span or (0, 0)):
            diagnostic = diagnose(self.host, severity, fault, effect, self.lines)
            if fault is _BOM_FAULT:  # the one range that counts the mark
                fix = Fix("Remove the byte order mark", (Edit(_BOM_RANGE, ""),))
                diagnostic = replace(diagnostic, range=_BOM_RANGE, fix=fix)
            # Edits to text that is not what the bytes say would damage them.
            found.append(replace(diagnostic, fix=None) if self.decoded.fault else diagnostic)
        return (*found, self._failure) if self._failure else tuple(found)

    def result(
        self, agent: Agent | None = None, prompt: str = "", details: Any = None, *, is_bare: bool = False
    ) -> ParseResult:
        """`agent` counts only if nothing has refused the file."""
        if self.refused:  # it is not even listed
            self.drop(lambda one: one.fault.code == "cannot-start")
        diagnostics = self.diagnostics() if self._findings or self._failure else ()
        subject = FixSubject(self._data) if any(one.fix for one in diagnostics) else None
        name = (agent and agent.name) or None
        if self.refused or agent is None:
            return ParseResult(
                name=(name or guess_name(self.text) or "")[:256] or None,
                diagnostics=diagnostics,
                is_bare=is_bare,
                details=details,
                fix_subject=subject,
                outline=outline(self.text),
                meant=agent,
            )
        return ParseResult(
            agent,
            Prompt.of(masked_tail(self.text, prompt)),
            name,
            diagnostics,
            self.name_span and self._name_range(*self.name_span),
            is_bare=is_bare,
            details=details,
            fix_subject=subject,
            outline=outline(self.text),
            references=tuple(self._references),
        )

    def _name_range(self, start: int, end: int) -> Range:
        if start <= _LONGEST_CACHED_HEAD and (name := self.text[start:end]) and name.isascii() and name.isprintable():
            return _range_after(self.text[:start], len(name))
        return self.lines.range((start, end))


def read_toml(report: Report, *, replaces_bytes: bool = False) -> Document | None:
    """None when the text is not TOML, which refuses the file."""
    report.check_encoding(takes_bom=True, replaces_bytes=replaces_bytes)
    document = toml_data.load(report.text)
    if isinstance(document, Fault):
        report.refuse(document)
        return None
    return document
