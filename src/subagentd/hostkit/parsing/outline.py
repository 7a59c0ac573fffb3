"""Which lines of an agent file may be shown: those of the prompt, and of top-level keys that are harmless.

It goes by the text, since the files that get quoted are often those that no parser accepts.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from subagentd.formats import regex
from subagentd.formats.document import Span
from subagentd.formats.text import Lines, unix_newlines
from subagentd.formats.yaml.entries import Entry, entries
from subagentd.hostkit.parsing.harmless import MASK, is_harmless
from subagentd.hostkit.vocabulary import VOCABULARY

_HEAD = 4096
_MOST_STRAYS = 100
_SIMPLE = regex.deferred(r"---\n(?:[\w-]++: [^\r\n]*+\n)++---\n++(?:[A-Z][a-z]*+ |#|(?!  )[^\r\n:=：\[]*+(?:\n|\Z))")
"""Most files: one line for each key, and then prose, or some other line that cannot be a setting."""
_SIMPLE_KEY = regex.deferred(r"\n([\w-]++):")
_FENCE = regex.deferred(r"^(?:---|\+\+\+)[^\n:=]*$", re.MULTILINE)
_OPENING = regex.deferred(r"\s*+(?:--|\+\+\+|[—–])[^\n:=]*+$", re.MULTILINE)
_LATE_OPENING = regex.deferred(r"^[ \t]*+---[ \t]*+(?=\n\s*+([\w-]++) ?:)", re.MULTILINE)
_KEY = regex.deferred(r"""[ \t]*+(?:- )?["']?([\w-]{1,99}+)(?:\.[\w.-]++)?["']? *+[:=：]""")
_TOML_START = regex.deferred(r"""(?:\s*+#[^\n]*+)*+\s*+(?:\[|(?!-++ *+=)[\w."'-]++ *+=)""")
"""Not a fence with a slip in it, such as `--=`."""
_TOML_TABLE = regex.deferred(r"""\s*+\[\[? *+["']?([\w-]++)""")
_TOML_QUOTES = regex.deferred(r"= *+(\"\"\"|''')")
_RUN_TOGETHER = regex.deferred(r"""["'] *+[\w.-]++ *+= *+["'{]""")
_BARE_KEY = regex.deferred(r"(?:[\w-]{1,40}:|\[\[?[\w.-]{1,99}\]\]?)\s*")
_SETTINGS = r"(?:mcp[_-]?[sS]ervers|auth|options|hooks|env|headers)"
_OPENS_SETTINGS = regex.deferred(
    rf"""^\s*+(?:{_SETTINGS}:\s*+$|\[mcp_servers)|{_SETTINGS}["']? *+[:=] *+(?:\[ *+|- [\w-]++: *+)?\{{"""
)
_SETTING = regex.deferred(r"""\s*+(?:- )?["']?[\w-]++["']? *+[:=]""")
_SENTENCE = regex.deferred(
    r"\s*+(?:- )?(?!(?i:key|token|secret|password|url|command|args):)(?:[A-Z][a-z]++:|[a-z]++: +\S)"
)
"""Prose that starts like a setting."""
_LIKE_A_SETTING = regex.deferred(
    r"""\{ *+["']?[\w-]++["']? *+[:=]|^\s*+Authorization:|://[^\s?@]{0,300}+[?@]"""
    r"|^(?![^\W_]++:|\*\*|<)[^\s:]++: \S++$|^[a-z]++_\w++\W++\S++$"
)
"""A map, a URL that may have credentials, or a key with a slip in it."""
_SWITCHED_OFF = regex.deferred(r"[:=]|^#\s*+- ")
"""In a comment, the signs of a setting."""
_NESTED = regex.deferred(r"""\s++(?:name|description|model|color): ++["']?([^\s"']++)""")
_MODEL_CONFIG = regex.deferred(
    r"""^modelConfig: *+\n(?: ++\w++: [^\n]*+\n){0,9}? ++model: ++["']?([^\s"']++)""", re.MULTILINE
)
"""Qwen Code's older place for the agent's own model."""
_AGENTS_OWN = frozenset({"name", "mode", "model", "tools", "permission"})


class Outline(Struct, frozen=True):
    hidden: dict[int, str] = {}
    """The lines that may hold a secret, by their zero-based number."""
    strays: tuple[str, ...] = ()
    """Where settings have slipped into a harmless key's value, the text with which they start."""
    declares_agent: bool = False
    """Whether its keys show that it was written as an agent file."""
    is_toml: bool = False


_PLAIN = {declares: Outline(declares_agent=declares) for declares in (False, True)}


@lru_cache(maxsize=2)  # a file's hosts ask in turn
def outline(text: str) -> Outline:
    if (simple := _SIMPLE.match(text)) and not ("{" in simple[0] and _OPENS_SETTINGS.search(simple[0])):
        names = set(_SIMPLE_KEY.findall(simple[0]))
        if all(map(is_harmless, names)):
            return _PLAIN[_declares_agent(names)]
    text = unix_newlines(text)
    is_toml = _TOML_START.match(text) is not None
    keys: set[str] = set()
    strays: list[str] = []
    found = _hidden_in_toml(text, keys) if is_toml else _hidden_in_frontmatter(text, keys, strays)
    hidden = {number: line for number, line in found if line.strip()}
    strays += _nested_values(text, hidden)
    declares = _declares_agent(keys)
    return Outline(hidden, tuple(strays[:_MOST_STRAYS]), declares, is_toml) if hidden else _PLAIN[declares]


def _nested_values(text: str, hidden: dict[int, str]) -> list[str]:
    """In a broken file, a variable called `name` can be taken for the agent's."""
    nested = [found[1] for found in map(_NESTED.match, hidden.values()) if found][:_MOST_STRAYS]
    shown = nested and "\n".join(line for at, line in enumerate(text.split("\n")) if at not in hidden)
    meant = nested and _MODEL_CONFIG.findall(text)
    return [value for value in nested if value not in shown and value not in meant]


def _declares_agent(keys: set[str]) -> bool:
    is_described = "description" in keys and (bool(keys & _AGENTS_OWN) or VOCABULARY.has_all(keys))
    return is_described or bool(keys & {"developer_instructions", "model_reasoning_effort", "agent_card_url"})


def value_start(line: str) -> int:
    """Where the line's first key and its separator end. Zero if it starts with no key."""
    key = _KEY.match(line)
    return key.end() if key and line[key.end() : key.end() + 1] in ("", " ") else 0


def masked_line(line: str) -> str:
    return f"{line[:start]} {MASK}" if (start := value_start(line)) and line[start:].strip() else MASK


def masked_tail(text: str, tail: str) -> str:
    """The end of a file, such as its prompt, less any hidden lines that have fallen into it."""
    found = outline(text)
    if not found.hidden or found.is_toml:
        return tail
    lines = unix_newlines(tail).rstrip().split("\n")
    first = unix_newlines(text).rstrip().count("\n") + 1 - len(lines)
    if first > max(found.hidden):
        return tail
    return "\n".join(masked_line(line) if at in found.hidden else line for at, line in enumerate(lines, first))


def _hidden_in_toml(text: str, keys: set[str]) -> Iterator[tuple[int, str]]:
    in_table = is_shown = False
    quotes, offset = "", 0
    last = {mark: text.rfind(mark) for mark in ('"""', "'''")}
    for number, line in enumerate(text.split("\n")):
        offset += len(line) + 1
        if quotes:
            quotes = "" if quotes in line else quotes
        elif table := _TOML_TABLE.match(line):
            in_table, is_shown = True, is_harmless(table[1]) and table[1] != "agents"
            if _BARE_KEY.fullmatch(line):
                continue
        elif key := _KEY.match(line):
            if not in_table:
                keys.add(key[1])
                is_shown = is_harmless(key[1])
            opening = _TOML_QUOTES.search(line)
            quotes = opening[1] if opening and line.count(opening[1]) == 1 and last[opening[1]] >= offset else ""
            is_shown &= not _RUN_TOGETHER.search(line, key.end())
        elif "=" in line or ":" in line:
            is_shown &= line.lstrip().startswith(("#", '"', "'")) and "=" not in line
        is_shown &= not _OPENS_SETTINGS.search(line)
        if not is_shown:
            yield number, line


def _hidden_in_frontmatter(text: str, keys: set[str], strays: list[str]) -> Iterator[tuple[int, str]]:
    if (span := _frontmatter(text)) is None:
        return
    shown: set[int] = set()
    hidden_indent = None
    for entry in entries(text, span, VOCABULARY):
        if hidden_indent is not None and entry.line.indent > hidden_indent:
            continue
        keys.add(key := entry.key.strip("\"'"))
        if key and not is_harmless(key):
            hidden_indent = entry.line.indent
            shown.update([entry.line.start] if _BARE_KEY.fullmatch(entry.line.text.lstrip()) else ())
            continue
        hidden_indent = None
        stop = entry.span[1]
        if stray := _first_stray(entry):
            stop, start = stray
            hidden_indent = entry.line.indent
            strays.append(start)
        shown.update(line.start for line in (entry.line, *entry.rest) if line.start < stop)
    offset = span[0]
    for number, line in enumerate(text[slice(*span)].split("\n"), text.count("\n", 0, offset)):
        is_remark = line.startswith("#") and not _SWITCHED_OFF.search(line)
        if offset not in shown and not is_remark and not _FENCE.match(line):
            yield number, line
        offset += len(line) + 1


def _first_stray(entry: Entry) -> tuple[int, str] | None:
    """The offset of the first line of a harmless entry that looks like another key's, and its text from there on."""
    if opened := _OPENS_SETTINGS.search(entry.line.text):
        return entry.line.start, entry.line.text[opened.start() :].strip()
    is_quoted = entry.value[:1] in ("'", '"') and bool(entry.rest) and entry.rest[-1].text.endswith(entry.value[0])
    is_scalar = not entry.key or (bool(entry.value) and entry.value[0] not in "|>[{&#" and not is_quoted)
    for line in entry.rest if entry.key else (entry.line, *entry.rest):
        is_loose = line.indent <= entry.line.indent and not line.text.lstrip().startswith("-")
        if _OPENS_SETTINGS.search(line.text):
            return line.start, line.text.strip()
        is_setting = _SETTING.match(line.text) and not (entry.is_prose and _SENTENCE.match(line.text))
        if (is_scalar or is_loose) and (is_setting or _LIKE_A_SETTING.search(line.text)):
            return line.start, line.text.strip()
        if is_loose and not entry.is_prose and ":" in line.text:
            return line.start, line.text.strip()
    return None


def _frontmatter(text: str) -> Span | None:
    """All that may have been meant as frontmatter, whatever is wrong with its fences."""
    if (start := _start(text)) is None:
        return None
    for fence in _FENCE.finditer(text, start + 1):
        below = text[fence.end() : fence.end() + 200].lstrip("\n").partition("\n")[0]
        key = _KEY.match(below)
        is_more = below.startswith("  ") or (key and not key[1].istitle())
        following = _FENCE.search(text, fence.end()) if is_more else None
        is_early = following and "\n\n" not in text[fence.end() + 1 : following.start()]
        if not is_early and not _OPENS_SETTINGS.search(below):
            return start, fence.start()
    return start, len(text)


def _start(text: str) -> int | None:
    if opening := _OPENING.match(text):
        return opening.end()
    first = Lines(text.lstrip()[:_HEAD])
    keys = [_KEY.match(first.line(number)) for number in range(4)]
    if any(key and key[1] in VOCABULARY for key in keys) or (
        _SETTING.match(first.line(0)) and not _SENTENCE.match(first.line(0))
    ):
        return 0
    late = _LATE_OPENING.search(text, 0, _HEAD)
    is_example = late and text.count("```", 1, late.start()) % 2 and not text.startswith("```")
    return late.end() if late and late[1] in VOCABULARY and not is_example else None
