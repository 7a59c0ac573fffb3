"""What one host makes of one entry in one of its folders. It is handed the bytes, and reads nothing itself."""

from collections.abc import Collection
from typing import Literal

import msgspec

from subagentd.formats.document import Fault
from subagentd.hostkit import misplaced
from subagentd.hostkit.diagnostics import diagnose_unread, host_fails
from subagentd.hostkit.host import Host
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.sources import Found, Location, Source
from subagentd.vfs.parse_cache import CachedParse


def examine(host: Host, at: Location, role: misplaced.Misplacement | Literal[True], parse: CachedParse) -> list[Found]:
    """`role` is what `misplaced.classify` said. One for each agent in the file, and at least one."""
    if role is True:
        results = [host.place(at, parsed) for parsed in (parse.value, *parse.value.more)]
        require_encodable(results)
    else:
        results = [misplaced.misplaced(at.source, at.path, role, parse.value) or ParseResult()]
    return [
        Found(
            source=at.source,
            path=at.path,
            real_path=at.real_path,
            parsed=parsed,
            digest=parse.digest,
            part=part,
            is_agent_file=role is True,
            parse=parse,
        )
        for part, parsed in enumerate(results)
    ]


def require_encodable(results: Collection[ParseResult]) -> None:
    """Raise now, where it costs one file, and not later in every reply that contains it."""
    msgspec.json.encode([(parsed.agent, parsed.name) for parsed in results])


def unreadable(host: Host, source: Source, path: str, fault: Fault, what: Literal["file", "folder", "entry"]) -> Found:
    """For something whose content cannot be had. An `entry` is one that the host skips unharmed."""
    effect = "does not load this file" if what == "file" else "loads nothing from it"
    diagnostics = [diagnose_unread(host.name, fault, effect)]
    if fault.code == "unreadable" and what in host.fails_on_unreadable:
        diagnostics.append(host_fails(host.name, f"This {what} cannot be read"))
    parsed = ParseResult(diagnostics=tuple(diagnostics))
    return Found(source=source, path=path, parsed=parsed, is_agent_file=what == "file")
