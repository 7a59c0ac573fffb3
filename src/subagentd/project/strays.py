"""Which files are plainly meant as subagent definitions, wherever they lie. It goes by names and by the heads of files.

Nothing is parsed, since a broken definition counts too.
"""

import os
import re
import stat
from collections.abc import Iterable
from enum import IntEnum

from subagentd import system
from subagentd.formats import regex

_HEAD_BYTES = 8192
_SAMPLES = 3

_SUFFIXES = (".md", ".markdown", ".toml")
_OTHER_FILE = regex.deferred(
    r"(?:readme|changelog|contributing|agents|claude|gemini|qwen|skill|_?index)(?:\.[\w-]+)?\.(?:md|markdown)"
    r"|(?:(?:.*\.)?config|pyproject|cargo)\.toml|.*\.(?:prompt|instructions|chatmode|skill)\.md",
    re.IGNORECASE,
)
_AGENTS_FOLDER = regex.deferred(r"(?:^|[/._-])(?:sub-?)?agents?(?:/|$)")
_TOOLS_AGENTS_FOLDER = regex.deferred(r"(?:^|/)\.[^/]+/(?:sub-?)?agents?(?:/|$)")
_OTHER_FOLDER = regex.deferred(
    r"(?:^|/)\.?(?:skills?|commands?|issue_template|output-styles|chatmodes|github/workflows)(?:/|$)"
    r"|(?:^|/)\.?(?:prompts?|rules|instructions|memory)(?:/(?!(?:sub-?)?agents?(?:/|$))|$)"
)

_KEY = re.compile(rb"^([A-Za-z][\w-]*+)[ \t]*+:[ \t]*+(.*)", re.MULTILINE)
_AGENT_KEYS = frozenset(
    b"disallowedTools permissionMode permission maxTurns max_turns mcpServers mcp-servers readonly".split()
)
_PAGE_KEYS = frozenset(b"title date layout slug permalink image draft sidebar_position about".split())
_OTHER_KEYS = frozenset(b"applyTo globs alwaysApply agent on".split())
"""Of instructions, rules, prompts and workflows."""
_COMMAND_KEYS = frozenset(b"allowed-tools argument-hint".split())
_AGENTS_TOOLS = regex.deferred(
    rb"^tools:(?:.|\n[ \t-]){0,400}?"
    rb"(?:(?<![a-z])(?:read|write|edit|grep|glob|bash|shell|search|web_?fetch|mcp)|\*|\[\])",
    re.MULTILINE | re.IGNORECASE,
)
"""A portfolio's pages have `name`, `description` and `tools` too."""
_MODEL = re.compile(rb"inherit|sonnet|opus|haiku|claude|gpt|gemini|qwen|\bfast\b", re.IGNORECASE)
_ROLE = re.compile(rb"^\W{0,4}You(?: are|'re) (?:an?|the) |\bUse this (?:sub-?)?agent\b", re.MULTILINE)
_TOML_INSTRUCTIONS = re.compile(rb"^(?:(developer_instructions)[ \t]*+=|\[)", re.MULTILINE)
"""It is a role's key only before the first table."""


class _Likeness(IntEnum):
    PAGE = 0
    """Of a blog or a docs site, as its neighbours then are."""
    NONE = 1
    POSSIBLE = 2
    """It is an agent if its place or its neighbours say so."""
    PLAIN = 3


def agent_like_files(folder: str, names: Iterable[str], relative_folder: str) -> list[str]:
    """Those of `names`, sorted. `relative_folder` is `folder` from the project's root, with `/` between its parts."""
    candidates = [name for name in names if name.endswith(_SUFFIXES)]
    place = relative_folder.lower()
    if not candidates or "SKILL.md" in candidates or _OTHER_FOLDER.search(place):
        return []
    candidates.sort()
    if not _AGENTS_FOLDER.search(place) and not _has_agent_among_samples(folder, candidates):
        candidates = [name for name in candidates if name.endswith(".agent.md")]
    found = {name: _likeness(folder, name) for name in candidates if not _OTHER_FILE.fullmatch(name)}
    is_collection = _Likeness.PLAIN in found.values() or (found and _TOOLS_AGENTS_FOLDER.search(place))
    return [name for name, likeness in found.items() if is_collection and likeness >= _Likeness.POSSIBLE]


def _has_agent_among_samples(folder: str, names: list[str]) -> bool:
    for start in range(0, len(names), step := -(-len(names) // _SAMPLES)):
        name = next((one for one in names[start : start + step] if not _OTHER_FILE.fullmatch(one)), None)
        if name and (likeness := _likeness(folder, name)) in (_Likeness.PAGE, _Likeness.PLAIN):
            return likeness is _Likeness.PLAIN
    return False


def _likeness(folder: str, name: str) -> _Likeness:
    head = _head(f"{folder}/{name}").removeprefix(b"\xef\xbb\xbf").lstrip()
    if name.endswith(".toml"):
        first = _TOML_INSTRUCTIONS.search(head)
        return _Likeness.PLAIN if first and first[1] else _Likeness.NONE
    if not head.startswith(b"---"):
        return _Likeness.NONE
    fields = dict(_KEY.findall(head.partition(b"\n---")[0]))
    keys = fields.keys()
    if keys & _PAGE_KEYS and not (b"name" in keys and b"tools" in keys and _ROLE.search(head)):
        return _Likeness.PAGE
    if name.endswith(".agent.md") or b"subagent" in fields.get(b"mode", b""):
        return _Likeness.PLAIN
    has_limits = keys & _AGENT_KEYS or _AGENTS_TOOLS.search(head)
    if keys & _OTHER_KEYS or not (b"description" in keys or (b"name" in keys and has_limits)):
        return _Likeness.NONE
    if keys & _COMMAND_KEYS and b"tools" not in keys:
        return _Likeness.NONE
    has_agents_sign = has_limits or _MODEL.search(fields.get(b"model", b"")) or _ROLE.search(head)
    is_named = b"name" in keys or fields.get(b"mode", b"").strip() in (b"primary", b"all")
    # A page about someone has a name to be read, not its file's.
    is_filed = fields.get(b"name", b"").strip(b"\"' \r") == os.fsencode(name.partition(".")[0])
    is_filed = is_filed and os.path.basename(folder) in ("agents", "subagents")
    return _Likeness.PLAIN if is_filed or (has_agents_sign and is_named) else _Likeness.POSSIBLE


def _head(path: str) -> bytes:
    """Empty for a link, a pipe, or a file that cannot be read."""
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return b""
        descriptor = os.open(path, system.READ_FLAGS | system.NO_FOLLOW)
        try:
            return os.read(descriptor, _HEAD_BYTES)
        finally:
            os.close(descriptor)
    except OSError:
        return b""
