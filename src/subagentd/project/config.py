"""`.subagentd.toml`: which findings a repository accepts, and what `check PATH` covers in it."""

import os
from difflib import get_close_matches
from functools import cached_property
from typing import Any, get_args

from msgspec import Struct

from subagentd import limits
from subagentd.catalog import HOST_NAMES
from subagentd.errors import LimitError
from subagentd.formats import toml_data
from subagentd.formats.document import Document, Fault, KeyPath, cite
from subagentd.formats.text import Lines, decode
from subagentd.formats.wildcards import Budget
from subagentd.model import Code, Diagnostic
from subagentd.project.patterns import PathPatterns, is_valid

FILE_NAME = ".subagentd.toml"
_KEYS = ("hosts", "exclude", "ignore", "collections", "per_file_ignores")
_MOST_PATTERNS = 1000


class Collection(Struct, frozen=True):
    """An agents folder, relative to the project root."""

    path: str
    host: str


class ProjectConfig(Struct, frozen=True, dict=True):
    """Its methods take paths relative to the project root; a folder's ends in `/`."""

    hosts: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    collections: tuple[Collection, ...] = ()
    per_file_ignores: tuple[tuple[str, tuple[str, ...]], ...] = ()

    def excludes(self, path: str) -> bool:
        """Raises `LimitError` if the patterns take too much work."""
        return bool(self.exclude) and self._excluded.selects(path)

    def ignores(self, path: str, host: str, code: str) -> bool:
        """Never raises, since a view asks while it is refreshed. Patterns that take too much work hide nothing."""
        if code in self.ignore or (self.hosts is not None and host not in (*self.hosts, "all")):
            return True
        try:
            return self.excludes(path) or (code in self._ignored and self._ignored[code].selects(path))
        except LimitError:
            return False

    @cached_property
    def _budget(self) -> Budget:
        return Budget(FILE_NAME)

    @cached_property
    def _excluded(self) -> PathPatterns:
        return PathPatterns(self.exclude, self._budget)

    @cached_property
    def _ignored(self) -> dict[str, PathPatterns]:
        """By code. Each pattern stands alone, so one with `!` selects nothing. Codes often have the same patterns."""
        patterns: dict[str, tuple[str, ...]] = {}
        for pattern, codes in self.per_file_ignores:
            for code in () if pattern.startswith("!") else set(codes):
                patterns[code] = (*patterns.get(code, ()), pattern)
        compiled = {group: PathPatterns(group, self._budget) for group in set(patterns.values())}
        return {code: compiled[group] for code, group in patterns.items()}


class Mistakes(Struct, frozen=True):
    """What is wrong with the file. It then has no effect at all. The diagnostics have no host or path yet."""

    diagnostics: tuple[Diagnostic, ...]


def parse(data: bytes) -> ProjectConfig | Mistakes:
    decoded = decode(data)
    document = decoded.fault or toml_data.load(decoded.text)
    if isinstance(document, Fault):
        return mistakes([document], decoded.text)
    checker = _Checker(document)
    config = checker.config()
    return mistakes(checker.faults, decoded.text) if checker.faults else config


def mistakes(faults: list[Fault], text: str = "") -> Mistakes:
    lines = Lines(text)
    return Mistakes(
        tuple(
            Diagnostic(
                host="",
                severity="error",
                code=fault.code,
                message=f"{fault.cause}, so subagentd does not apply this file. {fault.remedy}.",
                cause=f"{fault.cause}, so subagentd does not apply this file",
                remedy=fault.remedy,
                range=fault.span and lines.range(fault.span),
            )
            for fault in faults[: limits.DIAGNOSTICS_PER_FILE]
        )
    )


class _Checker:
    def __init__(self, document: Document) -> None:
        self.faults: list[Fault] = []
        self._document = document
        self._patterns = 0

    def config(self) -> ProjectConfig:
        data = self._document.data
        for key in data:
            self._choice((key,), key, _KEYS, "key")
        exclude = self._texts(("exclude",), data.get("exclude", []))
        per_file = data.get("per_file_ignores", {})
        if not isinstance(per_file, dict):
            self._fault(("per_file_ignores",), "`per_file_ignores` is not a table", "Map each pattern to its codes")
            per_file = {}
        return ProjectConfig(
            self._choices(("hosts",), data["hosts"], HOST_NAMES, "host") if "hosts" in data else None,
            tuple(self._pattern(("exclude", at), pattern) for at, pattern in enumerate(exclude)),
            self._choices(("ignore",), data.get("ignore", []), get_args(Code), "code"),
            self._collections(data.get("collections", [])),
            tuple(
                (self._pattern(place, place[1]), self._choices(place, per_file[place[1]], get_args(Code), "code"))
                for place in (("per_file_ignores", pattern) for pattern in per_file)
            ),
        )

    def _fault(self, place: KeyPath, cause: str, remedy: str) -> None:
        spans = self._document.value_spans, self._document.key_spans
        span = next((found for of in spans for path in (place, place[:1]) if (found := of.get(path))), None)
        self.faults.append(Fault("invalid-field", cause, remedy, span))

    def _texts(self, place: KeyPath, value: Any) -> list[str]:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return value
        self._fault(place, f"{cite(str(place[-1]))} is not a list of text", 'Write it as `["one", "two"]`')
        return []

    def _choice(self, place: KeyPath, value: str, allowed: tuple[str, ...], noun: str) -> str:
        if value not in allowed:
            near = get_close_matches(value[:99], allowed, 1)
            remedy = f"Write `{near[0]}`, if you meant that" if near else f"The {noun}s are {', '.join(allowed)}"
            self._fault(place, f"{cite(value)} is not a known {noun}", remedy)
        return value

    def _choices(self, place: KeyPath, value: Any, allowed: tuple[str, ...], noun: str) -> tuple[str, ...]:
        return tuple(
            self._choice((*place, at), item, allowed, noun) for at, item in enumerate(self._texts(place, value))
        )

    def _pattern(self, place: KeyPath, pattern: str) -> str:
        self._patterns += 1
        if self._patterns > _MOST_PATTERNS:
            self._fault(place, f"This pattern exceeds the limit of {_MOST_PATTERNS:,} patterns", "Use fewer")
        elif not is_valid(pattern):
            self._fault(place, f"{cite(pattern)} is not a valid pattern", "Write it as in .gitignore")
        return pattern

    def _collections(self, given: Any) -> tuple[Collection, ...]:
        collections = []
        for at, entry in enumerate(given if isinstance(given, list) else [None]):
            place = "collections", at
            match entry:
                case {"path": str(path), "host": str(host), **rest} if not rest:
                    if os.path.isabs(path) or ".." in path.split("/") or "\0" in path:
                        self._fault(place, f"{cite(path)} is not below the project root", "Give a path inside it")
                    collections.append(Collection(path, self._choice((*place, "host"), host, HOST_NAMES, "host")))
                case _:
                    self._fault(
                        place, "This is not a list of `{path, host}` tables", "Give each exactly those two keys"
                    )
        return tuple(collections)
