"""What we keep from one Codex config file: declared roles, trust and switches. The rest may be secret."""

from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Fault, cite
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.report import Report, read_toml
from subagentd.hostkit.parsing.unknown_keys import check_inner_keys
from subagentd.hostkit.planning.layers import Setting, pick
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, Settings, below, range_in
from subagentd.hosts.codex.keys import KEYS, NOT_IN_PROJECTS, RELEASE, ROLE_TABLE, SETTINGS
from subagentd.hosts.codex.roles import Declaration, has_transport, nicknames
from subagentd.model import Access, Diagnostic, Range

TOOL_FEATURES: dict[str, Access] = {"shell_tool": "run", "view_image": "read"}
"""The features that give the only tool of a kind."""
_KEPT = (
    "agents.enabled",
    "project_root_markers",
    "projects.*.trust_level",
    *(f"features.{one}" for one in TOOL_FEATURES),
)
_PROJECT_SETTINGS = {key: shape for key, shape in SETTINGS.items() if key not in NOT_IN_PROJECTS}


class Table(Struct, frozen=True):
    declaration: Declaration
    config_file: str | None
    range: Range
    """Of `config_file` where there is one, else of the table's name."""


class CodexConfig(Struct, frozen=True):
    is_invalid: bool = False
    """Codex does not start if it reads such a file, so nothing else is kept from it."""
    tables: tuple[Table, ...] = ()
    settings: list[Setting] = []
    servers: dict[str, Diagnostic | None] = {}
    """Its MCP servers. One that needs a `command` or `url` from a lower layer has the error to give without that."""


def read_project_config(data: bytes) -> Settings[CodexConfig]:
    return read_config(data, in_project=True)


def read_config(data: bytes, *, in_project: bool = False) -> Settings[CodexConfig]:
    report = Report("codex", data, SETTINGS_REFUSAL)
    if (document := read_toml(report)) is not None:
        _check(Fields(report, document, KEYS), in_project=in_project)
    if document is None or report.refused:
        return Settings(CodexConfig(is_invalid=report.host_objects), report.diagnostics())
    fields = Fields(report, document, KEYS)
    warnings = report.diagnostics()
    tables, diagnostics = _tables(fields)
    settings = pick(document.data, dict.fromkeys(_KEPT), partial(range_in, report, document))
    version_2 = below(document.data, "features", "multi_agent_v2")
    if (is_on := version_2.get("enabled") if isinstance(version_2, dict) else version_2) is not None:
        settings.append(Setting("features.multi_agent_v2", is_on))
    servers = {
        name: None if has_transport(server) else _lacks_transport(fields, name)
        for name, server in document.data.get("mcp_servers", {}).items()
    }
    return Settings(CodexConfig(tables=tables, settings=settings, servers=servers), warnings + diagnostics)


def _check(fields: Fields, *, in_project: bool) -> None:
    fields.check_all(_PROJECT_SETTINGS if in_project else SETTINGS)
    remedy = "Remove it, and choose the profile with `--profile`"
    if in_project and "profile" in fields.data:
        fields.warn_key(("profile",), "ignored-field", "A project cannot set `profile`", "ignores it", remedy)
    elif isinstance(fields.data.get("profile"), str):
        cause = f"{RELEASE} no longer allows a top-level `profile`"
        fields.report.refuse(Fault("invalid-field", cause, remedy, fields.span(("profile",), of_key=True)))


def _lacks_transport(fields: Fields, name: str) -> Diagnostic:
    cause = f"The MCP server {cite(name)} has no `command` or `url`, here or in a lower layer"
    fault = Fault("invalid-field", cause, "Add one, or remove the table", fields.span(("mcp_servers", name)))
    return diagnose("codex", "error", fault, SETTINGS_REFUSAL, fields.report.lines)


def _tables(fields: Fields) -> tuple[tuple[Table, ...], tuple[Diagnostic, ...]]:
    """Once the types are right, a fault in a role's table costs only that role."""
    tables: list[Table] = []
    diagnostics: list[Diagnostic] = []
    for name, entry in sorted(fields.data.get("agents", {}).items()):
        if isinstance(entry, dict):
            fields.report.restart("does not load this role")
            table = _table(fields, name, entry)
            tables += [] if fields.report.refused else [table]
            diagnostics += (replace(one, name=name) for one in fields.report.diagnostics())
    return tuple(tables), tuple(diagnostics)


def _table(fields: Fields, name: str, entry: dict[str, Any]) -> Table:
    path = "agents", name
    check_inner_keys(fields, path, entry, tuple(ROLE_TABLE.keys), "a key of a role's table", "does not apply it")
    for key in ("description", "config_file"):
        if key in entry and not entry[key].strip():
            fields.refuse((*path, key), f"`{key}` is empty", "Give it a value, or remove it")
    names = nicknames(fields, (*path, "nickname_candidates"), entry.get("nickname_candidates"))
    place = fields.report.lines.range(fields.span((*path, "config_file")))
    declaration = Declaration(name, entry.get("description", "").strip(), names)
    return Table(declaration, entry.get("config_file", "").strip() or None, place)
