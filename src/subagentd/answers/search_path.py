"""A client's PATH, reduced to the part that can change a view. Shells that differ in the rest share one."""

import os
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from subagentd import limits, ospath, system
from subagentd.catalog import CATALOG
from subagentd.hostkit.planning.installs import on_this_system, usual_folders
from subagentd.hostkit.spec import ViewSpec, normal_path
from subagentd.vfs.stalls import MountStalledError, guarded

_VERSIONED = [host for host, entry in CATALOG.items() if entry.family]
_COMMANDS = sorted({command for host in _VERSIONED for command in CATALOG[host].install.commands})


def path_folders(given: Mapping[str, str | None] | None) -> tuple[str, ...]:
    """With None, this process's. A relative entry is left out, since it would lead into whatever was cloned."""
    entries = ((os.environ if given is None else given).get("PATH") or "").split(os.pathsep, limits.PATH_FOLDERS)
    usable = (one for one in entries[: limits.PATH_FOLDERS] if os.path.isabs(one) and "\0" not in one)
    return tuple(dict.fromkeys(normal_path(one) for one in usable if len(one) <= limits.PATH_CHARACTERS))


def takes_search_path(spec: ViewSpec) -> bool:
    return spec.host == "all" and not spec.repository


def deciding_folders(folders: Sequence[str], home: str, system_root: str) -> tuple[str, ...]:
    """Those with the command of a tool that has several hosts. None, if the usual places lead to the same ones."""
    holding = tuple(folder for folder in folders if _has_a_command(on_this_system(folder, system_root)))
    if not holding:
        return ()
    usual = list(filter(_has_a_command, usual_folders(_VERSIONED, home, system_root)))
    placed = [on_this_system(folder, system_root) for folder in holding]
    return () if placed == usual[: len(placed)] else holding


def with_search_path(spec: ViewSpec, folders: Sequence[str], system_root: str) -> ViewSpec:
    if not takes_search_path(spec):
        return spec
    return replace(spec, search_path=deciding_folders(folders, spec.home, system_root))


def _has_a_command(folder: str) -> bool:
    try:
        return any(guarded(os.path.lexists, ospath.join(folder, name)) for name in system.program_files(_COMMANDS))
    except MountStalledError:
        return False
