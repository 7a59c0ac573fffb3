"""Whether a fix's text is safe. The index asks this of every fix, so `list`, `validate` and `--fix` agree.

Where a fix may write is left to `safety`.
"""

import re
from collections import Counter

from subagentd.hostkit.fixes import apply_fix
from subagentd.hostkit.result import AgentParser, FixSubject, ParseResult
from subagentd.hostkit.spelling import letters
from subagentd.hostkit.vocabulary import POWERS
from subagentd.hosts import HOSTS
from subagentd.model import Agent, Diagnostic, Permissions

Readers = dict[AgentParser, ParseResult | None]
"""Each parser that reads a file, with its result if that is at hand."""

_POWER_KEYS = frozenset(map(letters, POWERS))
_MODES_THAT_GRANT_NOTHING = ("default", "manual", "plan", "read-only")
_FIXES_TRIED = 12
"""For one text. Each trial parses the file again, and `--fix` gets to the rest in its next step."""
_KEY_LINE = re.compile(r"""^(?P<indent>[ \t]*)\[{0,2}["']?(?P<key>[\w-]{1,99})["']?[ \t]{0,9}[:=：.\]]""", re.MULTILINE)
_FRONTMATTER = re.compile(r"^[ \t\ufeff]*---(.*(?:\n(?![ \t]*---).*)*\n?)", re.MULTILINE)


def possible_readers(origin: str) -> dict[str, AgentParser]:
    """Every host that reads one host's agents folders, in use or not."""
    borrowers = {name: host.borrows[origin] for name, host in HOSTS.items() if origin in host.borrows}
    return {origin: HOSTS[origin].parser, **borrowers}


def objection_to_edit(
    subject: FixSubject, diagnostic: Diagnostic, readers: Readers, hosts: tuple[str, ...]
) -> str | None:
    """`readers` read the file in this view, the diagnostic's host first. `hosts` could read it, its owner first."""
    question = tuple(readers), hosts
    tried = subject.objections.setdefault(question, {})
    if (fix := repr(diagnostic.fix)) not in tried:
        if len(tried) >= _FIXES_TRIED:
            return "it has too many faults to fix at once"
        before, after = subject.data, apply_fix(subject.data, diagnostic)
        is_toml = HOSTS[hosts[0]].layout.suffix == ".toml"
        old, new = (_top_level_entries(data.decode(), is_toml=is_toml) for data in (before, after))
        has_powers = not _POWER_KEYS.isdisjoint(map(letters, new))
        tried[fix] = _harm(before, after, readers, has_powers=has_powers) or _changed_key(old, new, hosts)
    return tried[fix]


def objection_to_move(subject: FixSubject, readers: Readers) -> str | None:
    tried = subject.objections.setdefault(tuple(readers), {})
    if "move" not in tried:
        results = [parser(subject.data) for parser in readers]
        if any(one.code == "host-fails" for parsed in results for one in parsed.diagnostics):
            tried["move"] = "once moved, it would stop a tool from loading any agents"
        else:
            tried["move"] = next(filter(None, (_gain(ParseResult(), parsed) for parsed in results)), None)
    return tried["move"]


def _harm(before: bytes, after: bytes, readers: Readers, *, has_powers: bool) -> str | None:
    for others, (parser, known) in enumerate(readers.items()):
        old = known or parser(before)
        loaded = old.agent is not None and not old.is_bare
        if not (loaded or has_powers):
            continue
        new = parser(after)
        if loaded and new.agent is None:
            return f"the fix would make {'another' if others else 'the'} tool refuse it"
        if loaded and others and _warnings(new) - _warnings(old):
            return "the fix would make another tool misread it"
        if gain := _gain(old, new):
            return gain
    return None


def _gain(old: ParseResult, new: ParseResult) -> str | None:
    """Making a file load activates all of its keys, even if the fix touches none of them."""
    if gained := sorted(_powers(new.agent) - _powers(old.agent)):
        return f"the fix would activate its {gained[0]}. Review that, and then make the change by hand"
    return None


def _powers(agent: Agent | None) -> set[str]:
    if agent is None:
        return set()
    rules = agent.permissions or Permissions()
    asks_for_nothing = rules.default in ("allow", "auto") and not (rules.ask or rules.deny)
    granted = {
        "hooks": agent.hooks,
        "MCP servers": agent.mcp_servers,
        "memory": agent.memory,
        "permissions": rules.allow or rules.auto or asks_for_nothing,
        **{f"`{key}`": value not in _MODES_THAT_GRANT_NOTHING for key, value in agent.extra.items() if key in POWERS},
    }
    return {power for power, is_granted in granted.items() if is_granted}


def _warnings(parsed: ParseResult) -> Counter[str]:
    return Counter(one.code for one in parsed.diagnostics if one.severity != "info")


def _changed_key(old: dict[str, str], new: dict[str, str], hosts: tuple[str, ...]) -> str | None:
    for key in sorted(old.keys() - new.keys()):
        if reader := next((HOSTS[name] for name in hosts if key in HOSTS[name].keys.key_of), None):
            return f"{reader.title} could read `{key}` there, and the fix would remove that key"
    for key in sorted(new):
        if old.get(key) != new[key] and letters(key) in _POWER_KEYS:
            return f"the fix would change `{key}`, which can give the agent more rights"
    return None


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
