"""The scripts that hooks run. A hook whose script is changed is a changed hook."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import msgspec

from subagentd import ospath
from subagentd.ospath import is_below
from subagentd.review.report import Difference, Line
from subagentd.review.sides import Side

_COMMAND_KEYS = ("command", "exec", "bash", "powershell")
_FOLDER_VARIABLE = re.compile(r"\$(?:\{\w+\}|\w+|\([^()]*\))/")
"""Hosts have one for the project's folder, and one for a plugin's."""
_SCRIPT_SUFFIXES = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1")
_INTERPRETER = re.compile(r"(?:.*/)?(?:(?:ba|z|da|pw)?sh|source|\.|python[\d.]*|node|bun|deno|ruby|perl)")
_WORDS_BEFORE_ARGUMENTS = 4


def changed_scripts(old: Side, new: Side, folder: str, hooks: object) -> Iterator[Difference]:
    """`folder` is the unit's, relative to the root. `hooks` may be in any host's shape."""
    words = (word for command in _commands(msgspec.to_builtins(hooks)) for word in _programs(command))
    for relative in dict.fromkeys(ospath.join(base, word) for word in words for base in (folder, "")):
        before, after = old.path(relative), new.path(relative)
        if not is_below(after, new.root) or old.text(before) == new.text(after):
            continue
        if new.read(after) is None:
            line, phrase = Line(new.relative(after), 1, "before"), "what a hook's script, now gone, may have blocked"
        else:
            pairs = zip_longest(old.text(before).split("\n"), new.text(after).split("\n"))
            first = next(number for number, (one, other) in enumerate(pairs, 1) if one != other)
            line, phrase = Line(new.relative(after), first, "after"), "a hook whose script has changed"
        yield Difference("hook", phrase, line)


def _commands(data: Any) -> Iterator[str]:
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        if key in _COMMAND_KEYS and isinstance(value, str):
            arguments = data.get("args")
            yield " ".join([value, *map(str, arguments if isinstance(arguments, list) else ())])
        elif isinstance(value, dict | list | tuple):
            yield from _commands(value)


def _programs(command: str) -> Iterator[str]:
    """Each word that may be a file which it runs."""
    for part in re.split(r"[;&|\n]", _FOLDER_VARIABLE.sub("./", re.sub("[\"'\0]", "", command))):
        words = [word for word in part.split() if not word.startswith("-")][:_WORDS_BEFORE_ARGUMENTS]
        for at, word in enumerate(words):
            if word.endswith(_SCRIPT_SUFFIXES) or (_INTERPRETER.fullmatch(words[at - 1]) if at else "/" in word):
                yield word
