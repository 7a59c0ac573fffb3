"""What Codex makes of one role file."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Fault, KeyPath, excerpt
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.fields import Fields, mcp_entries
from subagentd.hostkit.report import Report, read_toml
from subagentd.hostkit.result import ParseResult, named
from subagentd.hostkit.sources import Location
from subagentd.hosts.codex.keys import KEYS
from subagentd.model import Agent, Diagnostic, Position, Range

_NICKNAME = re.compile(r"[A-Za-z0-9 _-]+")
_PROMPT_ELSEWHERE = ("prompt", "system_prompt", "instructions")
_IN_DEFINITION = {"name", "description", "developer_instructions", "model", "model_reasoning_effort", "mcp_servers"}
_KEPT_IN_EXTRA = tuple(set(KEYS.known) - _IN_DEFINITION - {"nickname_candidates"})
_TEXT_SETTINGS = (
    "instructions",
    "model_instructions_file",
    "model_provider",
    "model_reasoning_summary",
    "model_verbosity",
    "personality",
    "review_model",
    "service_tier",
    "web_search",
)
_TABLE_SETTINGS = ("agents", "features", "hooks", "mcp_servers", "sandbox_workspace_write", "skills", "tools")
_NUMBER_SETTINGS = ("model_auto_compact_token_limit", "model_context_window", "tool_output_token_limit")
_FLAG_SETTINGS = ("allow_login_shell", "hide_agent_reasoning", "show_raw_agent_reasoning")


class Declaration(Struct, frozen=True):
    """What a config file says of a role, unless the role's own file says otherwise."""

    name: str
    description: str = ""
    nicknames: tuple[str, ...] = ()


def scanned(data: bytes) -> ParseResult:
    return _read(data, declared_in_config=False)


def declared(data: bytes) -> ParseResult:
    """A file that a table in config.toml points to. It needs no key at all."""
    return _read(data, declared_in_config=True)


def place(at: Location, parsed: ParseResult) -> ParseResult:
    if (table := at.source.details) is None:
        return parsed
    parsed = named(parsed, parsed.name or table.name)
    agent = parsed.agent and replace(
        parsed.agent,
        description=parsed.agent.description or table.description,
        nickname_candidates=parsed.agent.nickname_candidates or table.nicknames,
    )
    return replace(parsed, agent=agent, details=None if table.description else parsed.details)


def lacks_description(place: Range | None) -> Diagnostic:
    cause = "`description` is missing, and no lower layer has one for this name"
    fault = Fault("missing-field", cause, f"Add it: {KEYS.by_name['description'].summary}")
    return replace(diagnose("codex", "error", fault, "does not load this role"), range=place)


def _read(data: bytes, *, declared_in_config: bool) -> ParseResult:
    report = Report("codex", data)
    if (document := read_toml(report)) is None:
        return report.result()
    fields = Fields(report, document, KEYS, strict=True)

    def text(key: str, *, needed: bool, mistaken_for: tuple[str, ...] = ()) -> str:
        return fields.required_text(key, mistaken_for=mistaken_for) if needed or key in fields.data else ""

    prompt = text("developer_instructions", needed=not declared_in_config, mistaken_for=_PROMPT_ELSEWHERE)
    agent = Agent(
        name=text("name", needed=not declared_in_config),
        description=text("description", needed=False),
        model=(fields.text("model") or "").strip() or None,
        reasoning_effort=fields.text("model_reasoning_effort"),
        nickname_candidates=nicknames(fields, ("nickname_candidates",), fields.data.get("nickname_candidates")),
        mcp_servers=_mcp_servers(fields),
        extra=fields.extra(*_KEPT_IN_EXTRA),
    )
    _check_settings(fields)
    fields.check_keys()
    parsed = report.result(agent, prompt)
    if "description" in fields.data:
        return parsed
    first_line = Range(Position(0, 0), Position(0, 0))
    return replace(parsed, details=lacks_description(parsed.name_range or first_line))


def _check_settings(fields: Fields) -> None:
    fields.choice("sandbox_mode")
    for key in fields.data:
        if key in _TEXT_SETTINGS:
            fields.text(key)
        elif key in _NUMBER_SETTINGS:
            fields.count(key, least=0)
        elif key in _FLAG_SETTINGS:
            fields.flag(key)
        elif key in _TABLE_SETTINGS and not isinstance(fields.data[key], dict):
            fields.wrong_type(key, f"a table, `[{key}]`, or remove it")


def _mcp_servers(fields: Fields) -> list[str | dict[str, Any]]:
    servers = fields.data.get("mcp_servers")
    if not isinstance(servers, dict):
        return []
    for name, server in servers.items():
        if not isinstance(server, dict) or not isinstance(server.get("command", server.get("url")), str):
            cause = f"The MCP server {excerpt(name)} has neither `command` nor `url`"
            fields.refuse(("mcp_servers", name), cause, "Add one; a role cannot refer to a server by name alone")
    return mcp_entries(servers) or []


def nicknames(fields: Fields, path: KeyPath, given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    if not isinstance(given, list) or not given or not all(isinstance(name, str) for name in given):
        fields.refuse(path, "`nickname_candidates` is not a list of one or more names", "Add a name, or remove the key")
        return ()
    seen: dict[str, None] = {}
    for index, name in enumerate(name.strip() for name in given):
        if not _NICKNAME.fullmatch(name):
            remedy = "Use only ASCII letters, digits, spaces, `-` and `_`"
            fields.refuse((*path, index), f"{excerpt(name)} is not a valid nickname", remedy)
        elif name in seen:
            fields.refuse((*path, index), f"The nickname {excerpt(name)} is given twice", "Remove one")
        seen[name] = None
    return tuple(seen)
