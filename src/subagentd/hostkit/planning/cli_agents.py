"""Agents that are given on a host's command line."""

from collections.abc import Mapping
from typing import Any

import msgspec

from subagentd.errors import InvalidParamsError
from subagentd.formats.document import Document, cite
from subagentd.hostkit.diagnostics import published
from subagentd.hostkit.host import Host
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.result import ParseResult, named
from subagentd.vfs.parse_cache import fingerprint


def read_cli_agents(host: Host, agents: Mapping[str, Any]) -> list[tuple[ParseResult, str]]:
    """Each entry of a host's `--agents` flag, with its digest. A bad one is the caller's mistake."""
    if host.cli_parser is None:
        raise InvalidParamsError(f"cli_agents: {host.title} takes no agents on its command line")
    results = []
    for name, entry in agents.items():
        if not name.strip() or not isinstance(entry, dict):
            raise InvalidParamsError(f"cli_agents: the entry {cite(name)} must have a name and be an object")
        parsed = host.cli_parser(Report(host.name, b"", "refuses it"), Document(entry | {"name": name}))
        if parsed.agent is None:
            reasons = " ".join(published(one).message for one in parsed.diagnostics if one.severity == "error")
            raise InvalidParamsError(f"cli_agents: the entry {cite(name)} is not valid. {reasons}")
        rangeless = tuple(msgspec.structs.replace(one, range=None, fix=None) for one in parsed.diagnostics)
        parsed = named(msgspec.structs.replace(parsed, diagnostics=rangeless), name)
        results.append((parsed, fingerprint(msgspec.json.encode(entry))))
    return results
