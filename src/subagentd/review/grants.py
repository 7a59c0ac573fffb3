"""The settings that grant to every agent of a session at once: permission rules, modes, hooks and MCP servers.

They are no part of any one definition, so they are read here and compared as if they were an agent's.
"""

import os
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, cast

from subagentd import limits, ospath
from subagentd.engine.view import ViewState
from subagentd.formats import json_data, toml_data
from subagentd.formats.document import Document
from subagentd.hostkit.harmless import MASK, NAME
from subagentd.hostkit.settings import SETTINGS_REFUSAL
from subagentd.hostkit.spelling import letters
from subagentd.model import Agent, Permissions
from subagentd.review.causes import MOST_PLACED, changed_lines, likeliest
from subagentd.review.report import Change, Difference, Line
from subagentd.review.scripts import changed_scripts
from subagentd.review.sides import Side
from subagentd.widening import Widening, losses, widenings

Keys = Mapping[str, str]
"""For each role, its dotted keys with spaces between them. Any change to one of `other` may grant more."""

_MODE = "permissionMode"
_KEY_WORDS = {"hooks": "hook", "mcp_servers": "mcp", "permissions": "allow|ask|deny|exclude"}
_RULES = {"allow": "permissions.allow", "ask": "permissions.ask", "deny": "permissions.deny"}
_SERVERS, _HOOKS = {"servers": "mcpServers"}, {"hooks": "hooks"}
_CODE: Keys = {}
"""A file that is a program or a policy as a whole."""
_CLAUDE = {
    **_RULES,
    **_HOOKS,
    "mode": "permissions.defaultMode",
    "other": """permissions.additionalDirectories permissions.disableBypassPermissionsMode disableAllHooks sandbox
    enableAllProjectMcpServers enabledMcpjsonServers disabledMcpjsonServers enabledPlugins apiKeyHelper statusLine""",
}
_GEMINI = {
    **_SERVERS,
    **_HOOKS,
    "allow": "tools.allowed",
    "deny": "tools.exclude",
    "mode": "general.defaultApprovalMode",
    "other": "tools.sandbox tools.discoveryCommand tools.callCommand mcp.allowed mcp.excluded hooksConfig",
}
_QWEN = {
    **_GEMINI,
    "allow": "permissions.allow tools.allowed",
    "ask": "permissions.ask",
    "deny": "permissions.deny tools.exclude",
    "mode": "tools.approvalMode",
}
_CODEX = {
    **_HOOKS,
    "servers": "mcp_servers",
    "mode": "sandbox_mode",
    "other": "approval_policy approvals_reviewer default_permissions permissions sandbox_workspace_write web_search",
}
_OPENCODE_FILES = [f"{folder}opencode.json{c}" for folder in ("", ".opencode/") for c in ("", "c")]
_OPENCODE_CODE = {f".opencode/{folder}/*.[jt]s": _CODE for folder in ("plugin", "plugins", "tool", "tools")}
_VSCODE_APPROVALS = " ".join(f"chat.tools.{kind}.autoApprove" for kind in ("global", "terminal", "edits", "urls"))
_EXTENSION = {"hooks/hooks.json": _HOOKS}
OF_A_PACKAGE: dict[str, dict[str, Keys]] = {
    "claude": {".claude/settings.json": _CLAUDE, ".claude/settings.local.json": _CLAUDE, ".mcp.json": _SERVERS},
    "codex": {".codex/config.toml": _CODEX, ".codex/hooks.json": _HOOKS, ".codex/rules/*.rules": _CODE},
    "copilot": {".github/hooks/*.json": _HOOKS, ".github/mcp.json": _SERVERS, ".mcp.json": _SERVERS},
    "cursor": {".cursor/cli.json": _RULES, ".cursor/hooks.json": _HOOKS, ".cursor/mcp.json": _SERVERS},
    "deepagents": {".deepagents/.mcp.json": _SERVERS, ".mcp.json": _SERVERS},
    "gemini": {".gemini/settings.json": _GEMINI, ".gemini/policies/*.toml": _CODE},
    "opencode": {**{name: {"servers": "mcp", "other": "plugin"} for name in _OPENCODE_FILES}, **_OPENCODE_CODE},
    "opencode2": {**{name: {"other": "mcp plugin plugins"} for name in _OPENCODE_FILES}, **_OPENCODE_CODE},
    "qwen": {".qwen/settings.json": _QWEN},
    "vscode": {
        ".github/hooks/*.json": _HOOKS,
        ".vscode/mcp.json": {"servers": "servers"},
        ".vscode/settings.json": {"other": _VSCODE_APPROVALS},
    },
    "vtcode": {"vtcode.toml": {"other": "permissions hooks mcp commands tools.default_policy tools.policies"}},
}
_OF_A_PLUGIN: dict[str, dict[str, Keys]] = {
    "claude": {**_EXTENSION, ".mcp.json": _CODE, ".claude-plugin/plugin.json": {"other": "hooks mcpServers"}},
    "gemini": {**_EXTENSION, "gemini-extension.json": {**_SERVERS, "deny": "excludeTools"}},
    "qwen": {**_EXTENSION, "qwen-extension.json": {**_SERVERS, "deny": "excludeTools"}},
}


def settings_changes(
    sides: tuple[Side, Side], views: tuple[ViewState | None, ViewState | None], folder: str, kind: str, host: str
) -> Iterator[Change]:
    files = {"package": OF_A_PACKAGE, "plugin": _OF_A_PLUGIN}.get(kind, {}).get(host, {})
    for pattern, keys in files.items():
        for relative in _matching(sides, ospath.join(folder, ""), pattern):
            old, new = (_File(side, view, relative) for side, view in zip(sides, views, strict=True))
            gained, lost = _differences(old, new, keys)
            if "hooks" in keys and isinstance(hooks := _value(new.data, keys["hooks"]), dict):
                gained += changed_scripts(*sides, folder, hooks)
            if gained or lost:
                yield Change(kind="settings", path=new.shown, gained=tuple(gained), lost=tuple(lost))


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
        return data if isinstance(data, dict) and _is_within_limits(data) else None


def _differences(old: _File, new: _File, keys: Keys) -> tuple[list[Difference], list[Difference]]:
    """The gains, and the losses."""
    if old.text == new.text and not new.is_unread:
        return [], []
    if not (new.text or new.is_unread) and keys is _CODE:
        return [Difference("limit", "whatever this file held back", Line(new.shown, 1, "before"))], []
    if keys is _CODE or new.is_unread or new.data is None:
        return [Difference("setting", "whatever this file now grants", Line(new.shown, 1, "after"))], []
    before, after = _as_agent(old.data or {}, keys), _as_agent(new.data, keys)
    gains = widenings(before, after)
    others = (key for key in keys.get("other", "").split() if _value(old.data, key) != _value(new.data, key))
    gains += (Widening("setting", key, f"whatever `{key}` now grants") for key in others)
    lines = changed_lines(old.text, new.text)

    def placed(at: int, one: Widening) -> Difference:
        key = keys["mode"] if one.key == _MODE else one.key
        line = likeliest(
            lines if at < MOST_PLACED else (), _KEY_WORDS.get(key) or letters(key.rpartition(".")[2]), letters(one.name)
        )
        phrase = one.phrase.replace(f"`{one.key}`", f"`{key}`")
        if one.name and not NAME.fullmatch(one.name.replace("*", "_")):
            phrase = phrase.replace(one.name, MASK)
        return Difference(one.kind, phrase, Line(new.shown, line.number + 1, line.side) if line else None)

    return [placed(*one) for one in enumerate(gains)], [placed(*one) for one in enumerate(losses(before, after))]


def _is_within_limits(data: object) -> bool:
    level, nodes = [data], 0
    for _ in range(limits.DATA_DEPTH):
        containers = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        level = [value for container in containers for value in container]
        nodes += len(level)
    return not level and nodes <= limits.DATA_NODES


def _value(data: Any, key: str) -> Any:
    if isinstance(data, dict) and key in data:  # VS Code writes a key with its dots
        return data[key]
    for step in key.split("."):
        data = data.get(step) if isinstance(data, dict) else None
    return data


def _as_agent(data: dict[str, Any], keys: Keys) -> Agent:
    def rules(role: str) -> list[str]:
        values = (_value(data, key) for key in keys.get(role, "").split())
        return [rule for value in values if isinstance(value, list) for rule in value if isinstance(rule, str)]

    hooks, servers, mode = (_value(data, keys[role]) if role in keys else None for role in ("hooks", "servers", "mode"))
    events = hooks.items() if isinstance(hooks, dict) else ()
    return Agent(
        name="",
        description="",
        # With `auto` as the default, a rule that asks is a limit too.
        permissions=Permissions("auto", rules("allow"), rules("ask"), (), rules("deny")),
        hooks=cast("Any", {event: groups if isinstance(groups, list) else [groups] for event, groups in events}),
        mcp_servers=[servers] if isinstance(servers, dict) else (),
        extra={_MODE: mode},
    )
