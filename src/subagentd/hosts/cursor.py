"""Cursor, from its documentation only. It was never run, so no file is said to be refused, and access is unknown."""

import os
import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import Document
from subagentd.formats.frontmatter import FIRST_LINE, Fences
from subagentd.formats.yaml.loader import Flavour
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.host import Host, first_path_wins
from subagentd.hostkit.key_table import KeyTable
from subagentd.hostkit.markdown import Dialect, read_markdown
from subagentd.hostkit.planner import Planner
from subagentd.hostkit.report import Report
from subagentd.hostkit.result import ParseResult, named
from subagentd.hostkit.settings import json_settings
from subagentd.hostkit.sources import Layout, Location, stem
from subagentd.hostkit.tool_limit import Enforcement, Enforcer, ToolLimit
from subagentd.hostkit.unknown_keys import KeyPolicy, check_keys
from subagentd.model import Agent, Key, encodable

_DIALECT = Dialect(
    Flavour(), Fences(FIRST_LINE, re.compile(r"[\r\n]---")), takes_bom=True, replaces_bytes=True, skips_notes=True
)
_BOOLEAN = ("true", "false")


def _enforce(limit: ToolLimit) -> Enforcement:
    line = "" if "write" in limit.access else "readonly: true"
    is_whole = line and limit == ToolLimit.to_access(["read"])
    return Enforcement(line, "" if is_whole else "Cursor documents no way to choose single tools, only `readonly`")


_KEYS = KeyTable(
    Key("name", "what the agent is called; without it, the file's name"),
    Key("description", "when to hand work to this agent"),
    Key("model", "`inherit`, or a model's id", ("inherit", "fast")),
    Key("readonly", "whether it is kept from editing files and changing state", _BOOLEAN),
    Key("is_background", "whether the parent goes on without waiting for it", _BOOLEAN),
    mistakes={"background": "is_background"},
    enforcer=Enforcer(("readonly",), _enforce),
)
_OTHER_KEYS = KeyPolicy(effect="may ignore it", unknown="is not a documented key")
_MANIFEST = ".cursor-plugin/plugin.json"
_UNCERTAIN = "may not read this file as it is meant"


class _Manifest(Struct):
    name: Any = None
    agents: list[str] | str | None = None


_read_manifest = json_settings("cursor", _Manifest)


def _plan(planner: Planner) -> None:
    spec = planner.spec
    for base, scope in ((spec.workspace, "project"), (spec.home, "user")):
        if base:
            planner.own_folder(os.path.join(base, ".cursor"), scope)
            planner.folder(os.path.join(base, ".cursor", "agents"), scope)
            for origin in ("claude", "codex"):
                path = os.path.join(base, f".{origin}", "agents")
                planner.folder(path, scope, origin=origin, parser=_borrowed, only_if_owner="accepts", notes_only=True)


def _plan_bundle(planner: Planner, root: str) -> None:
    path = os.path.join(root, _MANIFEST)
    manifest = planner.settings(path, "plugin", _read_manifest) or _Manifest()
    name = manifest.name if isinstance(manifest.name, str) else encodable(os.path.basename(root))
    listed = [manifest.agents] if isinstance(manifest.agents, str) else manifest.agents
    for entry in [os.path.join(root, "agents")] if listed is None else planner.listed_files(path, root, listed):
        add = planner.folder if listed is None or planner.reader.is_folder(entry) else planner.file
        add(entry, "plugin", plugin=name, rank="plugin")


def _own(data: bytes) -> ParseResult:
    return _read(data, is_borrowed=False)


def _borrowed(data: bytes) -> ParseResult:
    """The folder's owner accepts the file, and reports its faults."""
    return _read(data, is_borrowed=True)


def _read(data: bytes, *, is_borrowed: bool) -> ParseResult:
    """Every file is listed, with what its author meant."""
    report = Report("cursor", data)
    file = read_markdown(report, _DIALECT)
    fields = Fields(report, file.document or Document(), _KEYS, strict=True)
    fields.flag("readonly")
    agent = Agent(
        name=fields.text("name") or "",
        description=fields.text("description") or "",
        model=fields.text("model"),
        background=fields.flag("is_background"),
        extra=fields.extra("readonly"),
    )
    report.forgive(_UNCERTAIN)
    if is_borrowed:
        report.revise(lambda _finding: None)
        report.fatal = False
    else:
        check_keys(fields, _OTHER_KEYS)
    return replace(report.result(agent, file.body), is_bare=not fields.data)


def _place(at: Location, parsed: ParseResult) -> ParseResult:
    return parsed if parsed.name else named(parsed, stem(at.path))


HOST = Host(
    name="cursor",
    plan=_plan,
    layout=Layout(".md", "flat", skips=lambda name: name.upper() == "README.MD"),
    builtins=(
        Agent(name="Explore", description="Searches and reads the code"),
        Agent(name="Bash", description="Runs shell commands, and keeps their output apart"),
        Agent(name="Browser", description="Drives a web browser"),
    ),
    borrows={"claude": _borrowed},
    project_markers=(".cursor",),
    manifests=(_MANIFEST,),
    plan_bundle=_plan_bundle,
    keys=_KEYS,
    parser=_own,
    place=_place,
    path_order=first_path_wins,
    tie_rule="the order is not documented; we take the first path",
)
