"""The settings that grant to every agent of a session at once: permission rules, modes, hooks and MCP servers.

They are no part of any one definition, so they are read here and compared as if they were an agent's.
"""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, cast

from subagentd import ospath
from subagentd.engine.view import ViewState
from subagentd.formats import json_data, toml_data
from subagentd.formats.document import Document, excess
from subagentd.formats.plain import texts_in
from subagentd.hostkit.parsing.harmless import MASK, NAME
from subagentd.hostkit.parsing.spelling import letters
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, below
from subagentd.hostkit.powers.grants import WHOLE_FILE, Grants
from subagentd.hosts import HOSTS
from subagentd.model import Agent, Permissions
from subagentd.review.causes import MOST_PLACED, changed_lines, likeliest
from subagentd.review.report import Change, Difference, Line
from subagentd.review.scripts import changed_scripts
from subagentd.review.sides import Side
from subagentd.widening import Widening, losses, widenings

_MODE = "permissionMode"
_KEY_WORDS = {"hooks": "hook", "mcp_servers": "mcp", "tools": "core", "permissions": "allow|ask|deny|exclude"}


def settings_changes(
    sides: tuple[Side, Side], views: tuple[ViewState | None, ViewState | None], folder: str, kind: str, host: str
) -> Iterator[Change]:
    files = {"package": HOSTS[host].grants, "plugin": HOSTS[host].bundle_grants}.get(kind, {})
    prefix = ospath.join(folder, "")
    pending = [(path, keys) for pattern, keys in files.items() for path in _matching(sides, prefix, pattern)]
    defaults = {name: keys for name, keys in files.items() if not (keys.files or keys.plugins)}
    for relative, keys in pending:
        old, new = (_File(side, view, relative) for side, view in zip(sides, views, strict=True))
        gained, lost = _differences(old, new, keys)
        hooks = (_value(new.data, key) for key in f"{keys.hooks} {keys.files}".split())
        gained += changed_scripts(*sides, folder, [one for one in hooks if isinstance(one, dict)])
        if gained or lost:
            yield Change(kind="settings", path=new.shown, gained=tuple(gained), lost=tuple(lost))
        named = (ospath.normpath(name) for key in keys.files.split() for name in texts_in(_value(new.data, key)))
        pending += [(prefix + name, WHOLE_FILE) for name in named if name not in files and _is_inside(name)]
        for plugin in _listed_plugins(new.data, keys):
            pending += [(f"{prefix}{plugin}/{name}", its) for name, its in defaults.items()]


def _listed_plugins(data: Any, keys: Grants) -> list[str]:
    """Their folders. One that a marketplace lists needs no manifest, and is then no unit of its own."""
    bases = ("", *texts_in(_value(data, "metadata.pluginRoot")))
    sources = (name for source in (_value(data, keys.plugins) or {}).values() for name in texts_in(source))
    folders = (ospath.normpath(ospath.join(base, source)) for source in sources for base in bases)
    return [folder for folder in dict.fromkeys(folders) if folder != "." and _is_inside(folder)]


def _is_inside(name: str) -> bool:
    return not (os.path.isabs(name) or name.startswith("..") or "\0" in name)


def _matching(sides: tuple[Side, Side], prefix: str, pattern: str) -> list[str]:
    """Only a pattern's last part may have wildcards."""
    inner, wanted = os.path.split(pattern)
    if "*" not in wanted:
        return [prefix + pattern]
    listings = (side.tracker.names(side.path(prefix + inner)) for side in sides)
    names = {name for listing in listings if isinstance(listing, set) for name in listing}
    return [ospath.join(prefix + inner, name) for name in sorted(names) if fnmatchcase(name, wanted)]


class _File:
    def __init__(self, side: Side, view: ViewState | None, relative: str) -> None:
        self._view = view
        self._path = path = side.path(relative)
        self.shown = side.relative(path)
        self.text = side.text(path)
        self.is_unread = not self.text and side.tracker.stat(path).kind == "file" and side.read(path) is None

    @cached_property
    def data(self) -> dict[str, Any] | None:
        """Empty if its host ignores the whole file, limits included. None if we cannot read it."""
        items = self._view.index.candidates.at_path[self._path] if self._view else ()
        faults = (one for found in items for one in found.parsed.diagnostics if one.code != "too-large")
        if not self.text.strip() or any(one.effect == SETTINGS_REFUSAL for one in faults):
            return {}
        if self._path.endswith(".toml"):
            document = toml_data.load(self.text)
            return document.data if isinstance(document, Document) else None
        data = json_data.load(json_data.strict(self.text, comments=True, trailing_commas=True), dict[str, Any])
        return data if isinstance(data, dict) and not excess(data) else None


def _differences(old: _File, new: _File, keys: Grants) -> tuple[list[Difference], list[Difference]]:
    """The gains, and the losses."""
    if old.text == new.text and not new.is_unread:
        return [], []
    if not (new.text or new.is_unread) and keys is WHOLE_FILE:
        return [Difference("limit", "whatever this file held back", Line(new.shown, 1, "before"))], []
    if keys is WHOLE_FILE or new.is_unread or new.data is None:
        return [Difference("setting", "whatever this file now grants", Line(new.shown, 1, "after"))], []
    before, after = _as_agent(old.data or {}, keys), _as_agent(new.data, keys)
    gains = widenings(before, after)
    others = (key for key in f"{keys.other} {keys.files}".split() if _value(old.data, key) != _value(new.data, key))
    gains += (Widening("setting", key, f"whatever `{key}` now grants") for key in others)
    lines = changed_lines(old.text, new.text)

    def placed(at: int, one: Widening) -> Difference:
        key = keys.mode if one.key == _MODE else one.key
        line = likeliest(
            lines if at < MOST_PLACED else (), _KEY_WORDS.get(key) or letters(key.rpartition(".")[2]), letters(one.name)
        )
        phrase = one.phrase.replace(f"`{one.key}`", f"`{key}`")
        if one.name and not NAME.fullmatch(one.name.replace("*", "_")):
            phrase = phrase.replace(one.name, MASK)
        return Difference(one.kind, phrase, Line(new.shown, line.number + 1, line.side) if line else None)

    return [placed(*one) for one in enumerate(gains)], [placed(*one) for one in enumerate(losses(before, after))]


def _value(data: Any, key: str) -> Any:
    if not key:
        return None
    outer, star, inner = key.partition(".*.")
    if star:
        entries = _value(data, outer)
        if isinstance(entries, list):
            entries = {str(_value(entry, "name")): entry for entry in entries}
        pairs = entries.items() if isinstance(entries, dict) else ()
        return {name: value for name, entry in pairs if (value := _value(entry, inner))} or None
    is_flat = isinstance(data, dict) and key in data  # VS Code writes a key with its dots
    return data[key] if is_flat else below(data, *key.split("."))


def _as_agent(data: dict[str, Any], keys: Grants) -> Agent:
    def rules(names: str) -> list[str]:
        values = (_value(data, key) for key in names.split())
        return [rule for value in values if isinstance(value, list) for rule in value if isinstance(rule, str)]

    hooks, servers, mode = (_value(data, key) for key in (keys.hooks, keys.servers, keys.mode))
    events = hooks.items() if isinstance(hooks, dict) else ()
    return Agent(
        name="",
        description="",
        tools=rules(keys.only) or None,
        # With `auto` as the default, a rule that asks is a limit too.
        permissions=Permissions("auto", rules(keys.allow), rules(keys.ask), (), rules(keys.deny)),
        hooks=cast("Any", {event: groups if isinstance(groups, list) else [groups] for event, groups in events}),
        mcp_servers=[servers] if isinstance(servers, dict) else (),
        extra={_MODE: mode, "features": _value(data, keys.features)},
    )
