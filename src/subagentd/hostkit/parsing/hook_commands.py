"""The script that a hook's shell command runs, where that is beyond doubt."""

import re
import shlex
from itertools import dropwhile

from msgspec import Struct

from subagentd.formats import regex

_LONGEST_COMMAND = 2000
_PROJECT, _HOME = "\0project", "\0home"
_SHELL_SYNTAX = regex.deferred(r"[;&|<>()`\\\n]")
"""With any of these, the command may make the script, look for it first, or go on without it."""
_ASSIGNMENT = regex.deferred(r"[A-Za-z_]\w*=")
_PLAIN_PATH = regex.deferred(r"[\w./@+, -]+")
_INTERPRETERS = {
    re.compile(r"bash|zsh"): 127,
    re.compile(r"sh"): None,  # dash and bash differ
    re.compile(r"python[0-9.]*|perl"): 2,
    re.compile(r"node|bun|ruby"): 1,
}
_SHELLS = ("sh", "bash", "zsh")
_SCRIPT_NAME = regex.deferred(r".\.(?:sh|bash|zsh|py|pl|rb|[cm]?[jt]s)$")
"""Any other word may be a subcommand, or a name that the interpreter completes."""
_GENERATED = frozenset({"node_modules", ".venv", "venv", "vendor", "dist", "build", "target", "out", ".git"})
"""A fresh clone lacks what is in these folders."""


class Script(Struct, frozen=True):
    path: str
    """As `Reference.target`."""
    status_if_missing: int | None
    """The command's exit status, where that is known."""


def script_of(command: str, project_variable: str | None = None) -> Script | None:
    """`project_variable` is the one in which the host passes the folder where it started."""
    words = _words(command, project_variable)
    if not words:
        return None
    word = words[0]
    status: int | None = 127
    if words[:2] == ["uv", "run"]:
        word, status = "".join(words[2:3]), None
    elif interpreter := next((one for one in _INTERPRETERS if one.fullmatch(word.rpartition("/")[2])), None):
        word, status = "".join(words[1:2]), _INTERPRETERS[interpreter]
    is_path = "/" in word if word == words[0] else _SCRIPT_NAME.search(word) or ("/" in word and words[0] in _SHELLS)
    return Script(path, status) if is_path and (path := _path(word)) else None


def _words(command: str, project_variable: str | None) -> list[str]:
    command = command.strip()
    is_doubtful = "\0" in command or _SHELL_SYNTAX.search(command) or ("'" in command and "$" in command)
    if len(command) > _LONGEST_COMMAND or is_doubtful:
        return []
    for name, mark in ((project_variable, _PROJECT), ("HOME", _HOME)):
        command = re.sub(rf"\$(?:{name}\b|\{{{name}\}})", mark, command) if name else command
    try:
        return list(dropwhile(_ASSIGNMENT.match, shlex.split(command)))
    except ValueError:
        return []


def _path(word: str) -> str | None:
    first, _, rest = word.partition("/")
    start = {_PROJECT: "./", _HOME: "~/", "~": "~/"}.get(first)
    rest = rest if start else word
    is_plain = _PLAIN_PATH.fullmatch(rest) and not word.startswith("-") and _GENERATED.isdisjoint(rest.split("/"))
    return (start or "") + rest if is_plain else None
