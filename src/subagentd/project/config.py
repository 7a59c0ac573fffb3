"""`.subagentd.toml`: which findings a repository accepts, and what `check PATH` covers in it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from typing import Any, get_args

import msgspec
from msgspec import Struct

from subagentd import limits
from subagentd.catalog import HOST_NAMES
from subagentd.errors import LimitError
from subagentd.formats import toml_data
from subagentd.formats.document import Document, Fault, KeyPath, cite
from subagentd.formats.text import Lines, decode
from subagentd.formats.wildcards import Budget
from subagentd.hostkit.parsing.shapes import TEXT, TEXTS, Shape, mismatches
from subagentd.hostkit.parsing.spelling import if_you_meant
from subagentd.model import Code, Range
from subagentd.project.patterns import PathPatterns, is_valid

FILE_NAME = ".subagentd.toml"
_MOST_PATTERNS = 1000
_COLLECTION = Shape("a `{path, host}` table", (dict,), keys={"path": TEXT, "host": TEXT}, required=("path", "host"))
_KEYS = {
    **dict.fromkeys(("hosts", "exclude", "ignore"), TEXTS),
    "collections": Shape("a list of `{path, host}` tables", (list,), each=_COLLECTION),
    "per_file_ignores": Shape("a table from each pattern to its codes", (dict,), each=TEXTS),
}

Finding = tuple[Fault, Range | None]
_Mistake = tuple[KeyPath, str, str]
"""A place, a cause and a remedy."""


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


def parse(data: bytes) -> ProjectConfig | tuple[Finding, ...]:
    """A file with a mistake has no effect at all."""
    decoded = decode(data)
    document, lines = decoded.fault or toml_data.load(decoded.text), Lines(decoded.text)
    faults = [document] if isinstance(document, Fault) else _faults(document)
    if faults or isinstance(document, Fault):
        return tuple((fault, fault.span and lines.range(fault.span)) for fault in faults)
    per_file = list(document.data.get("per_file_ignores", {}).items())
    return msgspec.convert(document.data | {"per_file_ignores": per_file}, ProjectConfig)


def _faults(document: Document) -> list[Fault]:
    data, spans = document.data, (document.value_spans, document.key_spans)
    misshapen = [one for key in _KEYS if key in data for one in mismatches((key,), data[key], _KEYS[key])]
    mistakes = [(one.path, one.cause, one.remedy) for one in misshapen] or _wrong_values(data)
    return [
        Fault(
            "invalid-field",
            cause,
            remedy,
            next((of[at] for of in spans for at in (place, place[:1]) if at in of), None),
        )
        for place, cause, remedy in islice(mistakes, limits.DIAGNOSTICS_PER_FILE)
    ]


def _wrong_values(data: dict[str, Any]) -> Iterator[_Mistake]:
    per_file = {("per_file_ignores", pattern): codes for pattern, codes in data.get("per_file_ignores", {}).items()}
    yield from _unknown("key", tuple(_KEYS), (), {key: key for key in data})
    yield from _unknown("host", HOST_NAMES, ("hosts",), dict(enumerate(data.get("hosts", ()))))
    for place, codes in ((("ignore",), data.get("ignore", ())), *per_file.items()):
        yield from _unknown("code", get_args(Code), place, dict(enumerate(codes)))
    for at, entry in enumerate(data.get("collections", ())):
        yield from _unknown("key", _COLLECTION.required, ("collections", at), {key: key for key in entry})
        yield from _unknown("host", HOST_NAMES, ("collections", at), {"host": entry["host"]})
        if os.path.isabs(path := entry["path"]) or ".." in path.split("/") or "\0" in path:
            yield ("collections", at), f"{cite(path)} is not below the project root", "Give a path inside it"
    excluded = [(("exclude", at), pattern) for at, pattern in enumerate(data.get("exclude", ()))]
    for number, (place, pattern) in enumerate([*excluded, *((place, place[1]) for place in per_file)]):
        if number >= _MOST_PATTERNS:
            yield place, f"This pattern exceeds the limit of {_MOST_PATTERNS:,} patterns", "Use fewer"
        elif not is_valid(pattern):
            yield place, f"{cite(pattern)} is not a valid pattern", "Write it as in .gitignore"


def _unknown(noun: str, known: Sequence[str], place: KeyPath, words: Mapping[Any, str]) -> Iterator[_Mistake]:
    """`words` are by their step from `place`."""
    for step, word in words.items():
        if word not in known:
            near = get_close_matches(word[:99], known, 1)
            remedy = if_you_meant(near[0]) if near else f"The {noun}s are {', '.join(known)}"
            yield (*place, step), f"{cite(word)} is not a known {noun}", remedy
