"""The settings that grant to every agent of a session at once: permission rules, modes, hooks and MCP servers.

They are no part of any one definition, so they are read here and compared as if they were an agent's.
"""

import os
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, cast

from subagentd.engine.view import ViewState
from subagentd.formats import json_data, toml_data
from subagentd.formats.document import Document
from subagentd.hostkit.harmless import MASK, NAME
from subagentd.hostkit.settings import SETTINGS_REFUSAL
from subagentd.hostkit.spelling import letters
from subagentd.model import Agent, Permissions
from subagentd.review.causes import changed_lines, likeliest
from subagentd.review.report import Change, Difference, Line
from subagentd.review.sides import Side
from subagentd.widening import Widening, losses, widenings

Keys = Mapping[str, str]
"""For each role, its dotted keys with spaces between them. Any change to one of `other` may grant more."""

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
_OPENCODE = {"servers": "mcp", "other": "plugin"}
_EXTENSION = {"hooks/hooks.json": _HOOKS}
_OF_A_PACKAGE: dict[str, dict[str, Keys]] = {
    "claude": {".claude/settings.json": _CLAUDE, ".claude/settings.local.json": _CLAUDE, ".mcp.json": _SERVERS},
    "codex": {".codex/config.toml": _CODEX, ".codex/hooks.json": _HOOKS, ".codex/rules/*.rules": _CODE},
    "copilot": {".github/hooks/*.json": _HOOKS, ".github/mcp.json": _SERVERS, ".mcp.json": _SERVERS},
    "cursor": {".cursor/cli.json": _RULES, ".cursor/hooks.json": _HOOKS, ".cursor/mcp.json": _SERVERS},
    "deepagents": {".deepagents/.mcp.json": _SERVERS, ".mcp.json": _SERVERS},
    "gemini": {".gemini/settings.json": _GEMINI, ".gemini/policies/*.toml": _CODE},
    "opencode": {
        **{f"{folder}opencode.json{c}": _OPENCODE for folder in ("", ".opencode/") for c in ("", "c")},
        **{f".opencode/{folder}/*.[jt]s": _CODE for folder in ("plugin", "plugins", "tool", "tools")},
    },
    "qwen": {".qwen/settings.json": _QWEN},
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
    files = {"package": _OF_A_PACKAGE, "plugin": _OF_A_PLUGIN}.get(kind, {}).get(host, {})
    for pattern, keys in files.items():
        inner, wanted = os.path.split(os.path.join(folder, pattern))
        names = [wanted]
        if "*" in wanted:
            listings = (side.tracker.names(side.path(inner)) for side in sides)
            listed = {name for listing in listings if isinstance(listing, set) for name in listing}
            names = sorted(name for name in listed if fnmatchcase(name, wanted))
        for name in names:
            if change := _of_file(sides, views, os.path.join(inner, name), keys):
                yield change


def _of_file(
    sides: tuple[Side, Side], views: tuple[ViewState | None, ViewState | None], relative: str, keys: Keys
) -> Change | None:
    paths = [side.path(relative) for side in sides]
    old, new = (side.text(path) for side, path in zip(sides, paths, strict=True))
    is_unread = sides[1].tracker.stat(paths[1]).kind == "file" and sides[1].read(paths[1]) is None
    if old == new and not is_unread:
        return None
    shown = sides[1].relative(paths[1])
    before, after = (
        {} if _is_refused(view, path) else _data(text, relative)
        for view, path, text in zip(views, paths, (old, new), strict=True)
    )
    if keys is _CODE or after is None or is_unread:
        line = Line(shown, 1, "after" if new or is_unread else "before")
        gain = Difference(
            "setting", f"whatever this file {'now grants' if line.side == 'after' else 'held back'}", line
        )
        return Change(kind="settings", path=shown, gained=(gain,))
    lines = changed_lines(old, new)

    def difference(one: Widening) -> Difference:
        role = {"hooks": "hook", "mcp_servers": "mcp", "permissions": "allow|ask|deny|exclude"}.get(one.key)
        words = role or letters(keys["mode"] if one.key == "permissionMode" else one.key.rpartition(".")[2])
        line = likeliest(lines, words[-4:] if one.key == "permissionMode" else words, letters(one.name))
        phrase = one.phrase.replace("permissionMode", keys.get("mode", ""))
        phrase = (
            phrase if not one.name or NAME.fullmatch(one.name.replace("*", "_")) else phrase.replace(one.name, MASK)
        )
        return Difference(
            one.kind, phrase, Line(shown, line.number + 1, line.side) if line else Line(shown, 1, "after")
        )

    agents = _as_agent(before or {}, keys), _as_agent(after, keys)
    gains = widenings(*agents)
    for key in keys.get("other", "").split():
        if _value(before or {}, key) != _value(after, key):
            gains.append(Widening("setting", key, f"whatever `{key}` now grants"))
    gained, lost = tuple(map(difference, gains)), tuple(map(difference, losses(*agents)))
    return Change(kind="settings", path=shown, gained=gained, lost=lost) if gained or lost else None


def _is_refused(view: ViewState | None, path: str) -> bool:
    """Whether the host ignores the whole file, its limits included."""
    items = view.index.candidates.at_path[path] if view else ()
    return any(one.effect == SETTINGS_REFUSAL for found in items for one in found.parsed.diagnostics)


def _data(text: str, name: str) -> dict[str, Any] | None:
    """None if it cannot be read."""
    if not text.strip():
        return {}
    if name.endswith(".toml"):
        document = toml_data.load(text)
        return document.data if isinstance(document, Document) else None
    data = json_data.load(json_data.strict(text, comments=True, trailing_commas=True), dict[str, Any])
    return data if isinstance(data, dict) else None


def _value(data: Any, key: str) -> Any:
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
        extra={"permissionMode": mode},
    )
