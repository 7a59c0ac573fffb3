"""The two things that we keep from a Codex config.toml: declared roles, and which projects are trusted."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Document, excerpt
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.key_table import KeyTable
from subagentd.hostkit.report import Report, read_toml
from subagentd.hostkit.settings import SETTINGS_REFUSAL, Settings
from subagentd.hostkit.spelling import near_miss, one_of
from subagentd.hosts.codex.roles import Declaration, nicknames
from subagentd.model import Diagnostic, Range

_TABLE_KEYS = ("description", "config_file", "nickname_candidates")
_NO_KEYS = KeyTable()


class Table(Struct, frozen=True):
    declaration: Declaration
    config_file: str | None
    range: Range
    """Of `config_file` where there is one, else of the table's name."""


class CodexConfig(Struct, frozen=True):
    tables: tuple[Table, ...] = ()
    trusted: dict[str, bool] = {}


def read_config(data: bytes) -> Settings[CodexConfig]:
    report = Report("codex", data, SETTINGS_REFUSAL)
    document = read_toml(report)
    if document is None or report.refused:
        return Settings(None, tuple(replace(one, fix=None) for one in report.diagnostics()))
    tables: list[Table] = []
    diagnostics: list[Diagnostic] = []
    for name, entry in sorted(_subtables(document, "agents").items()):
        report.restart("does not load this role")
        table = _table(Fields(report, document, _NO_KEYS), name, entry)
        tables += [] if report.refused else [table]
        diagnostics += (replace(one, name=name) for one in report.diagnostics())
    projects = _subtables(document, "projects")
    trusted = {path: entry["trust_level"] == "trusted" for path, entry in projects.items() if "trust_level" in entry}
    return Settings(CodexConfig(tuple(tables), trusted), tuple(diagnostics))


def _subtables(document: Document, key: str) -> dict[str, dict[str, Any]]:
    table = document.data.get(key)
    return {name: entry for name, entry in table.items() if isinstance(entry, dict)} if isinstance(table, dict) else {}


def _table(fields: Fields, name: str, entry: dict[str, Any]) -> Table:
    path = "agents", name
    texts = {}
    for key, value in entry.items():
        if key not in _TABLE_KEYS:
            meant = near_miss(key, _TABLE_KEYS)
            remedy = f"If you meant `{meant}`, write that" if meant else f"Use only {one_of(_TABLE_KEYS)} here"
            fields.warn_key(
                (*path, key),
                "unknown-field",
                f"{excerpt(key)} is not a key of a role's table",
                "does not apply it",
                remedy,
            )
        elif key != "nickname_candidates" and isinstance(value, str) and value.strip():
            texts[key] = value.strip()
        elif key != "nickname_candidates":
            fields.refuse((*path, key), f"`{key}` is blank or not text", "Give it a value in quotes, or remove it")
    names = nicknames(fields, (*path, "nickname_candidates"), entry.get("nickname_candidates"))
    place = fields.report.lines.range(fields.span((*path, "config_file")))
    return Table(Declaration(name, texts.get("description", ""), names), texts.get("config_file"), place)
