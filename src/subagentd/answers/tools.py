"""`hosts`: whether each tool is in use and why, and which version of it is installed."""

import os
from contextlib import closing

from msgspec.structs import replace

from subagentd.answers.search_path import path_folders
from subagentd.catalog import CATALOG, versions_of
from subagentd.engine.project_view import AnyView
from subagentd.engine.scanning.recording_reader import RecordingReader
from subagentd.engine.view import ViewState
from subagentd.environment import search_variables
from subagentd.hostkit.planning.installs import Finder, major
from subagentd.hostkit.planning.planner import Plan
from subagentd.model import encodable
from subagentd.protocol.messages import Hosts, HostsParams, HostUse, Installed
from subagentd.vfs.cache import FileCache
from subagentd.vfs.tracker import Tracker


def hosts(view: AnyView, params: HostsParams) -> Hosts:
    uses: dict[str, HostUse] = {}
    for part in view.parts:
        for host, plan in part.plans.items():
            if host not in uses or not uses[host].in_use:
                uses[host] = _use(part, host, plan.value)
    wanted = [one for one in uses.values() if one.in_use or not params.only_in_use]
    own = search_variables(os.environ if params.env is None else params.env)
    spec = replace(view.spec, env=(*view.spec.env, *(item for item in own.items() if "\0" not in item[1])))
    # A cache of its own makes each answer fresh, and adds nothing to what is watched.
    with closing(RecordingReader(Tracker(FileCache(), lambda: None))) as reader:
        folders = (*path_folders(params.env), *view.parts[0].watched_path)
        finder = Finder(reader, spec, folders, view.parts[0].options.system_root, view.project.value.root)
        return Hosts([replace(one, installed=_installed(finder, one.name)) for one in wanted])


def _use(view: ViewState, host: str, plan: Plan) -> HostUse:
    entry, index, project = CATALOG[host], view.index, view.project.value
    use = HostUse(host, entry.title, entry.version, entry.evidence, entry.merges, in_use=host in index.in_use)
    is_listed = index.merged and project.config.hosts is not None
    if plan.is_named or not index.merged or is_listed or view.options.hosts is not None:
        decided_by = encodable(project.config_path) if is_listed and project.config_path else None
        return replace(use, reason="named" if use.in_use else "not-named", decided_by=decided_by)
    if not plan.in_use:
        return use
    use = replace(use, reason="found" if use.in_use else "other-version", decided_by=plan.sign and encodable(plan.sign))
    if not entry.family:
        return use
    choice = index.versions.choice(versions_of(host))
    return replace(use, chosen_by=choice.by, decided_by=encodable(choice.path) if choice.path else use.decided_by)


def _installed(finder: Finder, host: str) -> Installed | None:
    if (found := finder.find(host)) is None:
        return None
    entry = CATALOG[host]
    is_other = found.version is not None and entry.evidence != "sdk" and major(found.version) != major(entry.version)
    return Installed(encodable(found.command), found.version, is_unknown_major=is_other)
