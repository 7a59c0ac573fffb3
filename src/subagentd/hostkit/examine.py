"""What one host makes of one entry in one of its folders."""

from collections.abc import Collection
from typing import Literal

from subagentd.formats.document import Fault
from subagentd.hostkit import misplaced
from subagentd.hostkit.host import Host
from subagentd.hostkit.report import diagnose, host_fails
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.sources import Found, Source
from subagentd.vfs.parse_cache import CachedParse, Load, Loaded


def examine(host: Host, source: Source, path: str, real: str, siblings: Collection[str], load: Load) -> Found | None:
    """For an entry that is not a folder. None when the host has nothing to say of it."""
    role = misplaced.classify(source, path, siblings)
    if role is False or real in source.excluded:
        return None
    if source.owner_parser and (role is not True or _is_accepted(load(source.owner_parser))):
        return None
    loaded = load(source.parser if role is True else misplaced.sniff)
    if loaded is None:
        return None
    if isinstance(loaded, Fault):
        return unreadable(host, source, path, loaded, "file") if role is True else None
    if role is True:
        parsed = host.place(source, path, loaded.value)
    else:
        parsed = misplaced.misplaced(source, path, role, loaded.value) or ParseResult()
    return Found(
        source=source,
        path=path,
        real_path=real,
        parsed=parsed,
        digest=loaded.digest,
        is_agent_file=role is True,
        parse=loaded,
    )


def _is_accepted(loaded: Loaded) -> bool:
    return isinstance(loaded, CachedParse) and loaded.value.agent is not None and not loaded.value.unless_inherited


def unreadable(host: Host, source: Source, path: str, fault: Fault, what: Literal["file", "folder", "entry"]) -> Found:
    """For something whose content cannot be had. An `entry` is one that the host passes over unharmed."""
    effect = "does not load this file" if what == "file" else "loads nothing from it"
    diagnostics = [diagnose(host.name, "error", fault, effect)]
    if fault.code == "unreadable" and what in host.fails_on_unreadable:
        diagnostics.append(host_fails(host.name))
    return Found(
        source=source, path=path, parsed=ParseResult(diagnostics=tuple(diagnostics)), is_agent_file=what == "file"
    )
