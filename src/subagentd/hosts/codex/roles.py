"""What Codex makes of one role file."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.formats.document import Fault, KeyPath, excerpt
from subagentd.formats.plain import is_texts
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.fields import Fields, mcp_entries
from subagentd.hostkit.parsing.models import warn_of_claude_alias
from subagentd.hostkit.parsing.report import Report, read_toml
from subagentd.hostkit.parsing.shapes import label
from subagentd.hostkit.parsing.unknown_keys import KeyPolicy, check_keys
from subagentd.hostkit.powers.access import FULL_ACCESS, SESSION_TOOLS
from subagentd.hostkit.powers.written_limits import how_to_rewrite
from subagentd.hostkit.result import ParseResult, named, with_diagnostics
from subagentd.hostkit.sources import Location
from subagentd.hosts.codex.ignored import report_ignored
from subagentd.hosts.codex.keys import KEYS, RELEASE, SETTINGS
from subagentd.model import Agent, Diagnostic, Position, Range

_NICKNAME = regex.deferred(r"[A-Za-z0-9 _-]+")
_PROMPT_ELSEWHERE = ("prompt", "system_prompt", "instructions")
_IN_DEFINITION = {
    "name",
    "description",
    "developer_instructions",
    "model",
    "model_reasoning_effort",
    "mcp_servers",
    "nickname_candidates",
}
_OTHER_SHAPES = {key: shape for key, shape in SETTINGS.items() if key != "developer_instructions"}
_OTHER_KEYS = KeyPolicy(effect=None, unknown=f"is not a key in {RELEASE}")
_LINKED = Fault(
    "cannot-start",
    f"{RELEASE} cannot start a role whose file is a link",
    "Copy the file here, or link its folder instead",
)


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
    if at.is_link and parsed.agent:
        error = replace(diagnose("codex", "error", _LINKED, "lists it and refuses each start"), range=parsed.name_range)
        parsed = with_diagnostics(replace(parsed, agent=replace(parsed.agent, access=(), unknown_tools=())), error)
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
    cause = "`description` is missing, and no role of this name that it overrides has one"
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
    name, description = text("name", needed=not declared_in_config), text("description", needed=False)
    names = nicknames(fields, ("nickname_candidates",), fields.data.get("nickname_candidates"))
    shapes = _OTHER_SHAPES
    if isinstance(fields.data.get("tools"), str | list):
        fields.refuse(("tools",), "A role cannot list its tools", how_to_rewrite(fields, "tools"))
        shapes = {key: shape for key, shape in shapes.items() if key != "tools"}
    fields.check_all(shapes, lambda path: label(path, excerpt))
    _check_transports(fields)
    check_keys(fields, _OTHER_KEYS)
    if report.refused:
        agent = Agent(name=name, description=description)
    else:
        report_ignored(fields)
        warn_of_claude_alias(fields)
        settings = fields.data
        agent = Agent(
            name=name,
            description=description,
            model=settings.get("model", "").strip() or None,
            reasoning_effort=settings.get("model_reasoning_effort"),
            nickname_candidates=names,
            mcp_servers=mcp_entries(settings.get("mcp_servers")) or [],
            access=FULL_ACCESS if settings.get("features", {}).get("shell_tool", True) else ("read", "write"),
            unknown_tools=SESSION_TOOLS,
            extra=fields.extra(*(key for key in settings if key not in _IN_DEFINITION)),
        )
    parsed = report.result(agent, prompt)
    if "description" in fields.data:
        return parsed
    first_line = Range(Position(0, 0), Position(0, 0))
    return replace(parsed, details=lacks_description(parsed.name_range or first_line))


def has_transport(server: dict[str, Any]) -> bool:
    return "command" in server or "url" in server


def _check_transports(fields: Fields) -> None:
    """A role is checked alone, so unlike a config file it cannot leave `command` to a lower layer."""
    servers = fields.data.get("mcp_servers")
    for name, server in servers.items() if isinstance(servers, dict) else ():
        if isinstance(server, dict) and not has_transport(server):
            cause = f"The MCP server {excerpt(name)} has neither `command` nor `url`"
            fields.refuse(("mcp_servers", name), cause, "Add one; a role cannot refer to a server by name alone")


def nicknames(fields: Fields, path: KeyPath, given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    if not (given and is_texts(given)):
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
