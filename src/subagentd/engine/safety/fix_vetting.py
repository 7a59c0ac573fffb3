"""Whether an edit spoils a file for any tool that reads it, or touches a key that it must not.

What an agent would gain by it is left to `fix_outcomes`, and where it may write to `boundary`.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache, lru_cache

from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.hostkit.fixes import apply_fix
from subagentd.hostkit.parsing.report import guess_name
from subagentd.hostkit.parsing.spelling import letters
from subagentd.hostkit.result import AgentParser, FixSubject, ParseResult
from subagentd.hostkit.vocabulary import POWERLESS, powers
from subagentd.hosts import HOSTS
from subagentd.model import Diagnostic

Readers = Mapping[AgentParser, ParseResult | None]
"""Each parser that reads a file, with its result if that is at hand."""

_READING = ("read", "grep", "glob", "list", "fetch", "search", "todo", "ask")
_FAULTS_OF_ONE_KEY = ("invalid-field", "unknown-field")
_ONLY_DESCRIBING = regex.deferred(
    r"---\n(?:name: (?P<name>[a-z][\w-]*)\n)?(?:(?:description|model|color): [^\r\n\x85\u2028\u2029]*\n)+---\n"
)
_FIXES_TRIED = 12
"""For one text. Each trial parses the file again, and `--fix` gets to the rest in its next step."""
_KEY_LINE = regex.deferred(
    r"""^(?P<indent>[ \t]*)\[{0,2}["']?(?P<key>[\w-]{1,99})["']?[ \t]{0,9}[:=：.\]]""", re.MULTILINE
)
_APPROVAL = regex.deferred(r":\s{1,99}true\b")
_FRONTMATTER = regex.deferred(r"^[ \t\ufeff]*---(.*(?:\n(?![ \t]*---).*)*\n?)", re.MULTILINE)


def possible_readers(origin: str) -> dict[str, AgentParser]:
    """Every host that reads one host's agents folders, in use or not."""
    borrowers = {name: host.borrows[origin] for name, host in HOSTS.items() if origin in host.borrows}
    return {origin: HOSTS[origin].parser, **borrowers}


def objection_to_edit(
    subject: FixSubject, diagnostic: Diagnostic, readers: Readers, origins: tuple[str, ...]
) -> str | None:
    """`readers` read the file in this view, the diagnostic's host first. `origins` own the folders that it is in."""
    question = tuple(readers), origins
    tried = subject.objections.setdefault(question, {})
    if (fix := repr(diagnostic.fix)) not in tried:
        if len(tried) >= _FIXES_TRIED:
            return "it has too many faults to fix at once"
        before, after = subject.data, _fixed(subject.data, diagnostic)
        is_toml = HOSTS[origins[0]].layout.suffix == ".toml"
        old, new = (_top_level_entries(data.decode(), is_toml=is_toml) for data in (before, after))
        tried[fix] = _harm(subject, diagnostic, readers) or _changed_key(old, new, origins)
    return tried[fix]


def stays_refused(parsed: ParseResult, diagnostic: Diagnostic) -> bool:
    """Whether another value is wrong too, so that a trial can be saved. Keys that are read stand or fall alone."""
    faults = [one for one in parsed.diagnostics if one.severity == "error" and one.code in _FAULTS_OF_ONE_KEY]
    lines = {one.range.start.line for one in faults if one.fix and one.range}
    return parsed.agent is None and len(lines) > 1 and any(one.fix == diagnostic.fix for one in faults)


def only_describes(subject: FixSubject, diagnostic: Diagnostic, names: Collection[str | None]) -> bool:
    """Whether the fixed text plainly has no limit, no power and no other name, so that trials can be saved."""
    head = _ONLY_DESCRIBING.match(_fixed(subject.data, diagnostic).decode())
    if head and head["name"] is None:
        return guess_name(subject.data[:4096].decode(errors="replace")) is None
    return head is not None and set(names) == {head["name"]}


def lists_only_readers(subject: FixSubject) -> bool:
    """Whether every name in `tools` is some host's name for a tool that changes nothing."""
    written = _top_level_entries(subject.data.decode(errors="replace"), is_toml=False).get("tools", "")
    names = re.findall(r"[\w*]+", written.lower())[1:]
    return bool(names) and _reading_tools().issuperset(names)


@cache
def _reading_tools() -> frozenset[str]:
    return frozenset(name.lower() for host in HOSTS.values() for use, name in host.tools.items() if use in _READING)


def reading(subject: FixSubject, parser: AgentParser) -> ParseResult:
    """What a parser makes of the text as it is."""
    if (key := (parser, "")) not in subject.trials:
        subject.trials[key] = _parsed(parser, subject.data)
    return subject.trials[key]


def trial(subject: FixSubject, diagnostic: Diagnostic, parser: AgentParser) -> ParseResult:
    """What a parser makes of the fixed text."""
    if not (diagnostic.fix and diagnostic.fix.edits):
        return reading(subject, parser)
    if (key := (parser, repr(diagnostic.fix))) not in subject.trials:
        subject.trials[key] = _parsed(parser, _fixed(subject.data, diagnostic))
    return subject.trials[key]


def _fixed(data: bytes, diagnostic: Diagnostic) -> bytes:
    return _applied(data, Diagnostic(host="", severity="info", code=diagnostic.code, message="", fix=diagnostic.fix))


_applied = lru_cache(maxsize=4)(apply_fix)


@lru_cache(maxsize=16)  # a file's hosts ask in turn, and often suggest the same fix
def _parsed(parser: AgentParser, data: bytes) -> ParseResult:
    return replace(parser(data), fix_subject=None)


def _harm(subject: FixSubject, diagnostic: Diagnostic, readers: Readers) -> str | None:
    for others, (parser, known) in enumerate(readers.items()):
        old = known or reading(subject, parser)
        if old.agent is None or old.is_bare:
            continue
        new = trial(subject, diagnostic, parser)
        if new.agent is None:
            return f"the fix would make {'another' if others else 'the'} tool refuse it"
        if others and _warnings(new) - _warnings(old):
            return "the fix would make another tool misread it"
    return None


def _warnings(parsed: ParseResult) -> Counter[str]:
    """A value that is misread counts even as a note, such as a description that keeps its quotes."""
    return Counter(one.code for one in parsed.diagnostics if one.severity != "info" or one.code == "invalid-field")


def _changed_key(old: dict[str, str], new: dict[str, str], origins: tuple[str, ...]) -> str | None:
    for key in sorted(old.keys() - new.keys()):
        hosts = (HOSTS[name] for origin in origins for name in possible_readers(origin))
        if reader := next((host for host in hosts if key in host.keys.key_of), None):
            return f"{reader.title} could read `{key}` there, and the fix would remove that key"
    for key in sorted(new):
        if old.get(key) != new[key] and key not in POWERLESS and letters(key) in map(letters, powers()):
            return f"the fix would change `{key}`, which can give the agent more rights"
    if len(_APPROVAL.findall(new.get("tools", ""))) > len(_APPROVAL.findall(old.get("tools", ""))):
        return "the fix would write `true` under `tools`, which lets a tool run without asking, whatever the settings"
    return None


@lru_cache(maxsize=4)
def _top_level_entries(text: str, *, is_toml: bool) -> dict[str, str]:
    """Each key with its lines, as the author sees them. No parser will do, since the text may not parse yet."""
    if not is_toml:
        text = frontmatter[1] if (frontmatter := _FRONTMATTER.search(text)) else ""
    keys = list(_KEY_LINE.finditer(text))
    margin = min((len(key["indent"]) for key in keys), default=0)
    top = [key for key in keys if is_toml or len(key["indent"]) == margin]
    entries: dict[str, str] = {}
    for key, end in zip(top, [*(key.start() for key in top[1:]), len(text)], strict=False):
        lines = text[key.end("indent") : end].replace("\r", "").replace("\n" + " " * margin, "\n")
        entries[key["key"]] = entries.get(key["key"], "") + lines
    return entries
