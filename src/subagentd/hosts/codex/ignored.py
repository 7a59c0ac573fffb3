"""Report the settings of a valid role that Codex ignores: a lost limit as a warning, most others as a note.

None has a fix. Older versions apply these keys, and the documentation still describes them.
"""

from typing import Any

from subagentd.formats.document import KeyPath, excerpt
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.shapes import label
from subagentd.hostkit.planning.settings import below
from subagentd.hosts.codex.keys import APPLIED, RELEASE, SWITCHABLE_FEATURES

_SKILL_SWITCHES = {("include_instructions",): "skills' instructions", ("bundled", "enabled"): "the bundled skills"}


def report_ignored(fields: Fields) -> None:
    for key, value in fields.data.items():
        if key == "mcp_servers":
            for name, server in value.items():
                _mcp_server(fields, name, server)
        elif key == "features":
            _features(fields, value)
        elif key == "skills":
            _skills(fields, value)
        elif key not in APPLIED:
            _setting(fields, key, value)


def _setting(fields: Fields, key: str, value: Any) -> None:
    cause = f"A role cannot set `{key}` in {RELEASE}"
    match key, value:
        case "sandbox_mode", "read-only":
            effect = "lets the agent write wherever its parent can"
            remedy = "To enforce the limit, start the parent session with `--sandbox read-only`"
        case "default_permissions", _:
            effect = "gives the agent its parent's permissions"
            remedy = "To enforce the limit, set it for the parent session in config.toml"
        case "web_search", "disabled":
            effect = "lets the agent search the web if its parent can"
            remedy = "To enforce the limit, set it for the parent session in config.toml"
        case _:
            _note(fields, (key,), cause)
            return
    fields.warn_key((key,), "unrestricted-tools", cause, effect, remedy)


def _mcp_server(fields: Fields, name: str, server: dict[str, Any]) -> None:
    path = "mcp_servers", name
    if server.get("enabled") is False or "enabled_tools" in server or server.get("disabled_tools"):
        cause = f"A role cannot limit the MCP server {excerpt(name)} in {RELEASE}"
        remedy = "To enforce the limit, set it for the parent session in config.toml"
        fields.warn_key(path, "unrestricted-tools", cause, "gives the agent whatever its parent has of it", remedy)
    else:
        cause = f"A role cannot add the MCP server {excerpt(name)} in {RELEASE}"
        remedy = "Define the server in config.toml"
        fields.warn_key(path, "ignored-field", cause, "gives the agent only its parent's servers", remedy)


def _features(fields: Fields, features: dict[str, Any]) -> None:
    for name, value in features.items():
        path = "features", name
        if name not in SWITCHABLE_FEATURES:
            _note(fields, path, f"A role cannot set {label(path, excerpt)} in {RELEASE}")
        elif value is True:
            _note(fields, path, f"A role can only switch `{name}` off in {RELEASE}")


def _skills(fields: Fields, skills: dict[str, Any]) -> None:
    enabled = (index for index, entry in enumerate(skills.get("config", ())) if entry["enabled"])
    if (first := next(enabled, None)) is not None:
        _note(fields, ("skills", "config", first, "enabled"), f"A role can only switch a skill off in {RELEASE}")
    for path, what in _SKILL_SWITCHES.items():
        if below(skills, *path) is True:
            _note(fields, ("skills", *path), f"A role can only switch {what} off in {RELEASE}")


def _note(fields: Fields, path: KeyPath, cause: str) -> None:
    remedy = "Set it in config.toml if the agent needs it"
    fields.note_key(path, "ignored-field", cause, "gives the agent its parent's setting", remedy)
