"""What we keep from deepagents' config.toml: the profiles that it prefers, and its remote subagents."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.plain import plain
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.key_table import KeyTable
from subagentd.hostkit.parsing.report import Report, read_toml
from subagentd.hostkit.parsing.shapes import Shape
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, Settings
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.sources import Found
from subagentd.model import Agent, Diagnostic

_REMOTE = "async_subagents"
_REMOTE_TABLE = Shape("a table with `description` and `graph_id`", (dict,), required=("description", "graph_id"))
_NO_KEYS = KeyTable()


class Config(Struct, frozen=True):
    profiles: tuple[str, ...] = ()
    """Best first."""
    remote: tuple[ParseResult, ...] = ()


def read_config(data: bytes) -> Settings[Config]:
    report = Report("deepagents", data, SETTINGS_REFUSAL)
    if report.decoded.bom:
        report.check_encoding(takes_bom=False)
    document = None if report.refused else read_toml(report)
    if document is None or report.refused:
        return Settings(None, report.diagnostics())
    fields = Fields(report, document, _NO_KEYS)
    stored = map(_table(fields, "agents").get, ("default", "recent"))
    profiles = tuple(name.strip() for name in stored if isinstance(name, str) and name.strip())
    remote: list[ParseResult] = []
    diagnostics: list[Diagnostic] = []
    for name, entry in _table(fields, _REMOTE).items():
        report.restart("skips this remote subagent")
        remote += filter(None, [_remote_agent(fields, name, entry)])
        diagnostics += (replace(one, name=name) for one in report.diagnostics())
    return Settings(Config(profiles, tuple(remote)), tuple(diagnostics))


def _table(fields: Fields, key: str) -> dict[str, Any]:
    value = fields.data.get(key)
    return value if isinstance(value, dict) else {}


def _remote_agent(fields: Fields, name: str, entry: Any) -> ParseResult | None:
    path = _REMOTE, name
    if not fields.check(path, entry, _REMOTE_TABLE, "error"):
        return None
    if not isinstance(description := entry["description"], str):
        cause = "`description` is not text"
        fields.warn_key((*path, "description"), "invalid-field", cause, "may not describe it", "Put it in quotes")
        description = ""
    place = fields.report.lines.range(fields.span(path, of_key=True))
    extra = {key: plain(value) for key, value in entry.items() if key != "description"}
    return ParseResult(Agent(name=name, description=description, extra=extra), name=name, name_range=place)


def winners(active: list[Found]) -> list[Found]:
    """A remote subagent is started through a tool of its own, so it does not compete with the others."""
    local = [found for found in active if not is_remote(found)]
    return [found if is_remote(found) else local[0] for found in active]


def is_remote(found: Found) -> bool:
    return found.is_settings and found.path is not None
