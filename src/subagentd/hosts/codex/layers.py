"""Codex's layers: where they are, which are trusted, and what a role takes from those below it."""

import os
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from subagentd.formats.document import Fault, excerpt
from subagentd.hostkit import git
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.planner import Planner
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.sources import Found, Reason
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.codex import roles
from subagentd.hosts.codex.config import CodexConfig, Table, read_config
from subagentd.model import Agent
from subagentd.vfs.parse_cache import fingerprint


def plan(planner: Planner) -> None:
    spec, reader = planner.spec, planner.reader
    home = spec.folder("CODEX_HOME", ".codex")
    user_path = os.path.join(home, "config.toml")
    user = planner.settings(user_path, "user", read_config) or CodexConfig()
    lineage = git.lineage(reader, spec.workspace)
    roots = [lineage.root, git.main_checkout(reader, lineage.root)] if lineage.root else []

    for project in lineage.folders if lineage.root else lineage.folders[:1]:
        layer = os.path.join(project, ".codex")
        if reader.real(layer) == reader.real(home):
            continue
        spellings = (path for folder in (project, *roots) if folder for path in (folder, reader.real(folder)))
        trusted = spec.repository or next((user.trusted[path] for path in spellings if path in user.trusted), False)
        remedy = f'Set `trust_level = "trusted"` under `[projects."{lineage.root or project}"]` in {user_path}'
        reason = None if trusted else Reason("This project is not trusted", remedy, user_path)
        planner.own_folder(layer, "project")
        _layer(planner, layer, "project", inactive=reason)
    if planner.wants("user"):
        planner.own_folder(home, "user")
        _layer(planner, home, "user", config=user)
    # Unlike other hosts' managed folders, this is the weakest layer.
    _layer(planner, planner.system_folder("/etc/codex"), "managed", tier="user")


def _layer(planner: Planner, folder: str, scope: str, config: CodexConfig | None = None, **details: Any) -> None:
    config_path = os.path.join(folder, "config.toml")
    config = config or planner.settings(config_path, scope, read_config) or CodexConfig()
    details["rank"] = folder
    declared = set()
    for table in config.tables:
        if table.config_file is None:
            planner.plan.given.append(_bare_role(planner, config_path, table, scope, details))
            continue
        in_home = table.config_file.startswith("~/")
        path = (
            normal_path(planner.spec.home, table.config_file[2:]) if in_home else normal_path(folder, table.config_file)
        )
        if planner.reader.exists(path) and not planner.reader.is_folder(path):
            declared.add(planner.reader.real(path))
            planner.file(path, scope, parser=roles.declared, details=table.declaration, **details)
        else:
            cause = f"`config_file` names {excerpt(table.config_file)}, which is not a file"
            fault = Fault("invalid-field", cause, "Correct the path; it is relative to this config.toml")
            error = diagnose("codex", "error", fault, "does not load this role")
            planner.report(config_path, scope, replace(error, name=table.declaration.name, range=table.range))
    planner.folder(os.path.join(folder, "agents"), scope, excluded=frozenset(declared), **details)


def _bare_role(planner: Planner, config_path: str, table: Table, scope: str, details: dict[str, Any]) -> Found:
    role = table.declaration
    parsed = ParseResult(
        Agent(name=role.name, description=role.description, nickname_candidates=role.nicknames),
        name=role.name,
        name_range=table.range,
        details=None if role.description else roles.lacks_description(table.range),
    )
    source = planner.source(None, scope, details=role, **details)
    real_path, digest = planner.reader.real(config_path), fingerprint(repr(role).encode())
    return Found(source=source, path=config_path, real_path=real_path, parsed=parsed, digest=digest)


def inherit(candidates: list[Found], _details: object) -> list[Found]:
    """Weakest layer first, each role fills its gaps from the best role below it."""
    layers = [list(layer) for _, layer in groupby(candidates, key=lambda found: found.source.rank)]
    below: Found | None = None
    below_and_trusted: Found | None = None
    for layer in reversed(layers):
        source = layer[0].source
        layer[:] = [_completed(found, below if source.inactive else below_and_trusted) for found in layer]
        best = next((found for found in layer if found.parsed.agent), None)
        if best and source.scope != "builtin":
            below = best
            below_and_trusted = below_and_trusted if source.inactive else best
    return [found for layer in layers for found in layer]


def _completed(found: Found, below: Found | None) -> Found:
    parsed, lower = found.parsed, below.parsed.agent if below else None
    if parsed.details and lower is None:
        diagnostics = (*parsed.diagnostics, parsed.details)
        return replace(found, parsed=replace(parsed, agent=None, diagnostics=diagnostics))
    if parsed.agent is None or below is None or lower is None:
        return found
    has_file = found.source.path is not None
    agent = replace(
        parsed.agent if has_file else lower,
        description=parsed.agent.description or lower.description,
        nickname_candidates=parsed.agent.nickname_candidates or lower.nickname_candidates,
    )
    if has_file and agent == parsed.agent:
        return found
    parsed = replace(parsed, agent=agent, prompt=parsed.prompt if has_file else below.parsed.prompt)
    return replace(found, parsed=parsed, digest=fingerprint(f"{found.digest} {below.digest}".encode()))
