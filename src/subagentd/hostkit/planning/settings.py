"""Parse a host's settings files, keeping only what the host asks for.

Whatever a host reads while it plans counts as settings: the engine never quotes or fixes it.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypedDict, TypeVar

from msgspec import Struct

from subagentd.formats import json_data, json_spans
from subagentd.formats.document import Document, Fault, KeyPath, Span
from subagentd.hostkit.parsing.report import Report
from subagentd.model import Diagnostic, Range

T = TypeVar("T")
Kept = TypeVar("Kept")

SETTINGS_REFUSAL = "takes nothing from this file"


class Settings(Struct, Generic[T], frozen=True):
    """`value` is None when the host takes nothing from the file. Plans are compared by it, so keep it small."""

    value: T | None
    diagnostics: tuple[Diagnostic, ...] = ()


def read_json(report: Report, shape: type[T], *, comments: bool = False, trailing_commas: bool = False) -> T | None:
    """None when the text is not JSON of that shape, which refuses the file. A blank file is an empty object."""
    report.check_encoding(takes_bom=True, replaces_bytes=True)
    text = json_data.strict(report.text, comments=comments, trailing_commas=trailing_commas)
    value = json_data.load(text if report.text.strip() else "{}", shape)
    if isinstance(value, Fault):
        report.refuse(value)
        return None
    return None if report.refused else value


def only(*keys: str, **typed_keys: Any) -> type[dict[str, Any]]:
    """The shape of a JSON object of which only these keys are built. The others may be secret."""
    return TypedDict("Keys", dict.fromkeys(keys, Any) | typed_keys, total=False)  # type: ignore[operator, no-any-return]


class JsonFile(Struct, Generic[T], frozen=True):
    """How a host reads one kind of JSON file. It is a parser for `Planner.settings`, which gives all of `shape`."""

    host: str
    shape: type[T]
    comments: bool = False
    trailing_commas: bool = False
    is_node: bool = False
    """Whether the text goes straight to JavaScript's `JSON.parse`, which takes no BOM and no empty text."""
    refusal: str = SETTINGS_REFUSAL
    failure: Diagnostic | None = None
    """Added to a refusal, where that stops the host."""
    is_quiet: bool = False
    """Whether its faults are none of this parser's business."""

    def __call__(self, data: bytes) -> Settings[T]:
        return self.keeping(lambda _report, value: value)(data)

    def keeping(self, keep: Callable[[Report, T], Kept]) -> Callable[[bytes], Settings[Kept]]:
        """Makes a parser of a function that takes what it needs from the data, and may still refuse the file."""

        def parse(data: bytes) -> Settings[Kept]:
            report = Report(self.host, data, self.refusal)
            if self.is_node and report.decoded.bom:
                report.check_encoding(takes_bom=False, replaces_bytes=True)
            elif self.is_node and not report.text.strip():
                report.refuse(Fault("syntax", "An empty file is not JSON", "Write `{}` in it, or remove it", (0, 0)))
            value = read_json(report, self.shape, comments=self.comments, trailing_commas=self.trailing_commas)
            kept = None if value is None else keep(report, value)
            diagnostics = () if self.is_quiet else report.diagnostics()
            if report.refused:
                return Settings(None, (*diagnostics, self.failure) if self.failure else diagnostics)
            return Settings(kept, diagnostics)

        return parse


def range_in(report: Report, document: Document, path: KeyPath) -> Range | None:
    """Of a setting's key, or of an item of a list."""
    span = document.key_spans.get(path) or document.value_spans.get(path)
    return span and report.lines.range(span)


class JsonPlaces:
    """Where the settings below some top-level keys of valid JSON stand. It scans only if one is asked for.

    A file with too many to record has none.
    """

    def __init__(self, report: Report, *keys: str) -> None:
        self._report = report
        self._keys = frozenset(keys)

    @cached_property
    def _document(self) -> Document:
        document = json_spans.scan(self._report.text, self._keys)
        return document if isinstance(document, Document) else Document()

    def range(self, path: KeyPath) -> Range | None:
        return range_in(self._report, self._document, path) if path[0] in self._keys else None

    def value_span(self, path: KeyPath) -> Span | None:
        return self._document.value_spans.get(path)

    def refuse(self, path: KeyPath, cause: str, remedy: str) -> None:
        self._report.refuse(Fault("invalid-field", cause, remedy, self.value_span(path)))

    def items(self, data: Any, *path: str, keeps: Callable[[str], object] = bool) -> dict[str, Range | None]:
        """The texts in the list at `path`. Anything but a list has none."""
        listed = enumerate(value) if isinstance(value := below(data, *path), list) else ()
        return {item: self.range((*path, at)) for at, item in listed if isinstance(item, str) and keeps(item)}


def below(value: Any, *keys: str) -> Any:
    """None where a key is absent, or its parent is not a map."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
