"""YAML to data with spans, built from parser events.

libyaml's event parser does not recurse and never expands an alias, so the limits apply before any harm is done.
"""

import re
from collections.abc import Callable
from typing import Any

import yaml
from msgspec import Struct
from yaml.events import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent, StreamEndEvent

from subagentd import limits
from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, KeyPath, Span, excerpt, too_deep, too_many_nodes
from subagentd.formats.plain import kind_of
from subagentd.formats.text import join_surrogates, line_span
from subagentd.formats.yaml import complaints
from subagentd.formats.yaml.quoting import unindented_quote
from subagentd.formats.yaml.respelling import HIDDEN_COMMA, HIDDEN_TAB
from subagentd.formats.yaml.scalars import ScalarError, ScalarReader, read_1_1, read_1_2
from subagentd.formats.yaml.sharing import RECENT_PARSES, Scalar

_FAST_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_UNPRINTABLE = regex.deferred("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_NEVER_ALLOWED = regex.deferred("[\x00\ud800-\udfff\uffff]")
_SURROGATE_ESCAPE = regex.deferred(r"\\(?:u|U0000)[dD][89a-fA-F]")
# libyaml breaks lines at these, as only YAML 1.1 does. Noncharacters stand in for them while it reads.
_OLD_BREAKS, _STAND_INS = "\x85\u2028\u2029", "\ufdd0\ufdd1\ufdd2"
_HIDE_BREAKS, _SHOW_BREAKS = str.maketrans(_OLD_BREAKS, _STAND_INS), str.maketrans(_STAND_INS, _OLD_BREAKS)
# It refuses control characters outright, so characters for private use stand in for those.
_HIDE_CONTROLS = {code: 0x10F000 + code % 0x100 for code in (*range(0xA0), 0xFFFE) if _UNPRINTABLE.match(chr(code))}
_SHOW_CONTROLS = {stand_in: code for code, stand_in in _HIDE_CONTROLS.items()}
_CONTESTED = regex.deferred(f"[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff{HIDDEN_TAB}]")
"""Every character that some flavour treats in its own way."""
_COLLECTION_TAGS = {None, "!", *(f"tag:yaml.org,2002:{tag}" for tag in ("map", "seq", "set", "omap", "pairs"))}


class Flavour(Struct, frozen=True):
    """The points on which YAML parsers differ. The defaults are those of YAML 1.2, with `<<`.

    Wherever a point could matter, the builder must clear `is_shareable`.
    """

    read_scalar: ScalarReader = read_1_2
    is_pyyaml: bool = False
    """Refuses tabs between tokens."""
    old_line_breaks: bool = False
    """Whether NEL, LS and PS break a line, as in YAML 1.1."""
    surrogate_escapes: bool = True
    """Whether a pair of escapes may spell one character, as in JSON."""
    merge_keys: bool = True
    unknown_tags: bool = True
    """Whether a list or a map may have any tag. `read_scalar` decides for scalars."""
    control_characters: bool = False
    """Whether text may contain them. NUL is never allowed."""
    collection_keys: bool = False
    """Whether a key may be a list or a map, which makes `{{placeholder}}` a valid map."""
    unindented_quotes: bool = True
    """Whether a quoted value may go on in lines that are not indented under its key, as libyaml allows."""
    respell: Callable[[str], str] | None = None
    """For text that libyaml refuses, gives text of the same length that it reads as this parser reads the first."""
    list_key: str | None = None
    """If set, a document that is a list is read as the value of this key. Otherwise it is refused."""

    @property
    def forbidden(self) -> re.Pattern[str]:
        """The characters that it refuses wherever they stand."""
        return _NEVER_ALLOWED if self.control_characters else _UNPRINTABLE


PYYAML = Flavour(read_1_1, is_pyyaml=True, old_line_breaks=True, unknown_tags=False)


class Failure(Struct, frozen=True):
    fault: Fault
    raises: bool = False
    """PyYAML lets this one escape as something other than a YAML error, which its callers do not catch."""
    is_no_map: bool = False
    """The text is valid YAML, of another type."""


class _RefusedError(Exception):
    def __init__(self, fault: Fault, raises: bool = False, *, is_no_map: bool = False) -> None:
        self.failure = Failure(fault, raises, is_no_map)


class _Anchored(Struct, frozen=True):
    value: Any
    nodes: int
    characters: int
    height: int


def load(text: str, span: Span, flavour: Flavour) -> Document | Failure:
    """Read a part of the text as a mapping."""
    start, end = span
    source = text[start:end]
    if shared := RECENT_PARSES.find(start, source, flavour.read_scalar):
        return shared
    is_ordinary = not (_CONTESTED.search(source) or _SURROGATE_ESCAPE.search(source))
    if not is_ordinary and (odd := flavour.forbidden.search(source)):
        at = start + odd.start()
        cause = f"The control character U+{ord(odd[0]):04X} is not allowed in YAML"
        return Failure(Fault("syntax", cause, "Remove it", (at, at + 1), None))
    try:
        builder, document = _build(source, start, flavour, is_ordinary=is_ordinary)
    except _RefusedError as refused:
        return refused.failure
    except yaml.MarkedYAMLError as error:
        return Failure(complaints.translate(error, text, span))
    except (ValueError, OverflowError):  # the Python scanner, on an escape beyond Unicode
        fault = Fault("syntax", "An escape names no character", "Use single quotes", line_span(text, start))
        return Failure(fault, raises=flavour.is_pyyaml)
    if builder.is_shareable:
        RECENT_PARSES.add(start, source, flavour.read_scalar, document, builder.scalars)
    return document


def _build(source: str, start: int, flavour: Flavour, *, is_ordinary: bool) -> tuple["_Builder", Document]:
    builder = _Builder(source, start, flavour, is_ordinary=is_ordinary)
    try:
        return builder, builder.document()
    except yaml.MarkedYAMLError:
        if not flavour.respell or (respelled := flavour.respell(source)) == source:
            raise
    builder = _Builder(respelled, start, flavour, is_ordinary=False)
    return builder, builder.document()


class _Builder:
    def __init__(self, source: str, base: int, flavour: Flavour, *, is_ordinary: bool) -> None:
        self.is_shareable = is_ordinary
        """Whether every flavour that agrees on `scalars` gives this document, with or without a last line break."""
        self.scalars: list[Scalar] = []
        self._base = self._end = base
        self._source = source
        self._flavour = flavour
        self._restore: list[Callable[[str], str]] = []
        self._next: Callable[[], Any] = (_FAST_LOADER(source) if is_ordinary else self._careful_parser()).get_event
        self._document = Document()
        self._anchors: dict[str, _Anchored | None] = {}
        self._nodes = self._characters = self._deepest = self._key_column = 0
        self._unindented: Fault | None = None
        self._ends_open = True
        """Whether the latest value is one whose text or span may take in the line breaks after it."""

    def _careful_parser(self) -> Any:
        source, flavour = self._source, self._flavour
        if not flavour.old_line_breaks and any(mark in source for mark in _OLD_BREAKS):
            source = source.translate(_HIDE_BREAKS)
            self._restore.append(lambda text: text.translate(_SHOW_BREAKS))
        if flavour.control_characters and _UNPRINTABLE.search(source):
            source = source.translate(_HIDE_CONTROLS)
            self._restore.append(lambda text: text.translate(_SHOW_CONTROLS))
        if flavour.respell and (HIDDEN_TAB in source or HIDDEN_COMMA in source):
            self._restore.append(lambda text: text.replace(HIDDEN_TAB, "\t").replace(HIDDEN_COMMA, ","))
        # PyYAML's own scanner refuses tabs that libyaml takes, and takes the escaped surrogates that libyaml refuses.
        surrogates = flavour.surrogate_escapes and _SURROGATE_ESCAPE.search(source)
        if surrogates:
            self._restore.append(join_surrogates)
        return (yaml.BaseLoader if surrogates or (flavour.is_pyyaml and "\t" in source) else _FAST_LOADER)(source)

    def document(self) -> Document:
        self._next()
        if type(self._next()) is StreamEndEvent:
            return self._document
        first = self._next()
        key = self._flavour.list_key if type(first) is yaml.SequenceStartEvent else None
        value = self._node(first, ()) if key is None else {key: self._node(first, (key,))}
        span = (self._base + first.start_mark.index, self._end)
        self._next()
        if type(more := self._next()) is not StreamEndEvent:
            raise _RefusedError(Fault("syntax", "A second YAML document starts here", "Remove it", self._span(more)))
        if value is not None and not isinstance(value, dict):
            cause = f"The frontmatter is {kind_of(value)}, not a map of keys"
            raise _RefusedError(Fault("syntax", cause, "Write it as `key: value` lines", span), is_no_map=True)
        if self._unindented:  # only now, since a quote that is never closed starts out the same way
            raise _RefusedError(self._unindented)
        self._document.data = value or {}
        self.is_shareable &= type(first) is MappingStartEvent and not self._ends_open
        return self._document

    def _span(self, event: Any) -> Span:
        return self._base + event.start_mark.index, self._base + event.end_mark.index

    def _node(self, event: Any, path: KeyPath) -> Any:
        kind = type(event)
        start, self._end = span = self._base + event.start_mark.index, self._base + event.end_mark.index
        if kind is ScalarEvent and not event.anchor and self._nodes < limits.DATA_NODES:  # nearly every node
            self._nodes += 1
            self._document.value_spans[path] = span
            return self._scalar(event)
        if event.anchor:
            self.is_shareable = False  # a copy would expand its aliases
        nodes, characters, deepest = self._nodes, self._characters, self._deepest
        self._deepest = len(path)
        if kind is AliasEvent:
            value = self._alias(event.anchor, span)
        else:
            if event.anchor:
                self._anchors[event.anchor] = None
            self._nodes += 1
            value = self._scalar(event) if kind is ScalarEvent else self._collection(event, path)
            if event.anchor:
                size = self._nodes - nodes, self._characters - characters, self._deepest - len(path)
                self._anchors[event.anchor] = _Anchored(value, *size)
        if self._nodes > limits.DATA_NODES:
            raise _RefusedError(too_many_nodes(span))
        self._deepest = max(self._deepest, deepest)
        self._document.value_spans[path] = start, self._end
        return value

    def _alias(self, name: str, span: Span) -> Any:
        if name not in self._anchors:
            cause = f"{excerpt('*' + name)} is read as an alias, and no anchor has that name"
            raise _RefusedError(Fault("syntax", cause, "Quote the value", span))
        anchored = self._anchors[name]
        if anchored is None:
            cause = f"This alias contains itself, which exceeds the depth limit of {limits.DATA_DEPTH}"
            raise _RefusedError(Fault("too-large", cause, "Remove it", span))
        self._nodes += anchored.nodes
        self._characters += anchored.characters
        self._deepest += anchored.height
        if self._deepest > limits.DATA_DEPTH:
            raise _RefusedError(too_deep(span))
        if self._characters > limits.DATA_CHARACTERS:
            cause = "With aliases expanded, the text exceeds the limit of 1 MiB"
            raise _RefusedError(Fault("too-large", cause, "Use fewer aliases", span))
        return anchored.value

    def _text(self, event: Any) -> str:
        text: str = event.value
        for restore in self._restore:
            text = restore(text)
        self._characters += len(text)
        return text

    def _scalar(self, event: Any) -> Any:
        text, style = self._text(event), event.style
        if style in ("'", '"') and event.start_mark.line != event.end_mark.line:
            self._check_quoted_lines(event)
        try:
            value = self._flavour.read_scalar(text, event.tag, not style)
        except ScalarError as error:
            raise _RefusedError(Fault("syntax", error.cause, "Quote it", self._span(event)), error.raises) from None
        if event.tag:
            self.is_shareable = False
        self.scalars.append((text, not style, value))
        self._ends_open = style in ("|", ">") or not text
        return value

    def _check_quoted_lines(self, event: Any) -> None:
        self.is_shareable = False
        if not self._flavour.unindented_quotes and not self._unindented:
            written = self._source[event.start_mark.index : event.end_mark.index]
            self._unindented = unindented_quote(written, self._span(event)[0], self._key_column)

    def _collection(self, opening: Any, path: KeyPath) -> Any:
        self._deepest = len(path) + 1
        if self._deepest > limits.DATA_DEPTH:
            raise _RefusedError(too_deep(self._span(opening)))
        if opening.tag not in _COLLECTION_TAGS:
            self.is_shareable = False
            if not self._flavour.unknown_tags:
                raise _RefusedError(Fault("syntax", "This tag is not allowed", "Remove it", self._span(opening)))
        value, closing = self._mapping(path, opening) if type(opening) is MappingStartEvent else self._sequence(path)
        if opening.flow_style:  # a block's closing event stands at whatever follows it
            self._end = self._span(closing)[1]
        return value

    def _sequence(self, path: KeyPath) -> tuple[list[Any], Any]:
        items: list[Any] = []
        while type(event := self._next()) is not SequenceEndEvent:
            items.append(self._node(event, (*path, len(items))))
        return items, event

    def _mapping(self, path: KeyPath, opening: Any) -> tuple[dict[str, Any], Any]:
        outer_column = self._key_column
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while type(event := self._next()) is not MappingEndEvent:
            key, key_span = self._key(event, path), self._span(event)
            place = (*path, key)
            if not opening.flow_style:
                self._key_column = event.start_mark.column
            value = self._node(self._next(), place)
            if key == "<<":
                self.is_shareable = False
                if self._flavour.merge_keys and (inherited := _merge_sources(value)) is not None:
                    for source in reversed(inherited):
                        merged.update(source)
                    continue
            if key in mapping:
                self._document.repeated_keys.append((key, self._document.key_spans[place]))
            mapping[key] = value
            self._document.key_spans[place] = key_span
        self._key_column = outer_column
        return (merged | mapping if merged else mapping), event

    def _key(self, event: Any, path: KeyPath) -> str:
        if type(event) is ScalarEvent and not event.anchor:
            self._nodes += 1
            return self._text(event)
        self.is_shareable = False
        key = self._node(event, (*path, -1))
        if isinstance(key, list | dict) and self._flavour.collection_keys:
            return self._source[event.start_mark.index : self._end - self._base]
        if not isinstance(key, str):
            cause = f"A key here is {kind_of(key)}, as happens with a `{{{{placeholder}}}}`"
            raise _RefusedError(Fault("syntax", cause, "Quote it", self._span(event)))
        return key


def _merge_sources(value: Any) -> list[dict[str, Any]] | None:
    sources = value if isinstance(value, list) else [value]
    return sources if all(isinstance(source, dict) for source in sources) else None
