"""What one JSON file gives, and how the files of either version join a plan."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from subagentd.hostkit.diagnostics import NO_START
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import Settings
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.sources import Source
from subagentd.hosts.opencode_shared import default_agent, placeholders
from subagentd.hosts.opencode_shared.fields import OpenCodeFields
from subagentd.hosts.opencode_shared.json_file import SECTIONS
from subagentd.model import Diagnostic, Range

Rules = TypeVar("Rules")


class Config(Struct, Generic[Rules], frozen=True):
    rules: Rules
    """Those of the top level."""
    agents: tuple[ParseResult, ...]
    modes: tuple[ParseResult, ...] = ()
    references: dict[str, Range] = {}
    newer_key: str | None = None
    default: default_agent.Choice = default_agent.Choice()
    is_refused: bool = False
    """A refused file keeps its entries, since they say which names it was meant to give, and what is wrong."""


def as_settings(file: OpenCodeFields, config: Config[Rules], *more: Diagnostic) -> Settings[Config[Rules]]:
    """Adds what both versions read alike."""
    references, default = placeholders.file_references(file.report), default_agent.read_choice(file)
    config = replace(config, references=references, newer_key=_newer_key(file.data), default=default)
    return Settings(config, (*file.report.diagnostics(), *more))


def _newer_key(data: dict[str, Any]) -> str | None:
    """A key that only version 2 has. Sections that are no map are gone by now."""
    if "agents" in data:
        return "agents"
    entries = (entry for key in SECTIONS for entry in data.get(key, {}).values() if isinstance(entry, dict))
    return "permissions" if any(isinstance(one.get("permissions"), list) for one in (data, *entries)) else None


def read_configs(
    planner: Planner,
    best_first: list[tuple[str, Source]],
    parser: Callable[[bytes], Settings[Config[Rules]]],
    walk: list[str],
    failure: Diagnostic | None = None,
) -> list[tuple[str, Source, Config[Rules]]]:
    """Those that exist. `failure` is given where a missing `{file:…}` refuses the file and stops the tool."""
    repository = walk[-1] if planner.spec.repository and walk else None
    read = []
    for path, source in best_first:
        if (
            not planner.wants(source.scope)
            or (config := planner.settings(path, source.scope, parser, NO_START)) is None
        ):
            continue
        if config.newer_key:  # a JSON file shows such a key as an agent file does, on a parse result
            planner.mention(source, path, ParseResult(newer_key=config.newer_key))
        missing = placeholders.missing_files(planner, path, config.references, repository, is_fatal=bool(failure))
        if missing and failure and not config.is_refused:
            config, missing = replace(config, is_refused=True), [*missing, failure]
        planner.report(path, source.scope, *missing)
        read.append((path, source, config))
    default_agent.plan_check(planner, [(path, source, one.default) for path, source, one in read if not one.is_refused])
    return read
