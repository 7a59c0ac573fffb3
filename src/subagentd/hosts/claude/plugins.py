"""Plan the agents of a plugin whose folder is known. Which plugins are on, and where they are, is in `installed`."""

import os

from msgspec import Struct
from msgspec.structs import replace

from subagentd import ospath
from subagentd.formats.document import Fault, cite
from subagentd.hostkit.planning.layers import Setting
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.sources import Reason
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.claude import rules
from subagentd.hosts.claude.manifests import (
    MARKETPLACE_MANIFEST,
    PLUGIN_MANIFEST,
    Entry,
    Manifest,
    parse_manifest,
    parse_marketplace,
)
from subagentd.model import Directory, encodable

_NOT_LISTED = Reason("The manifest's `agents` replaces this folder, and does not list this file", "Add it to that list")
_BESIDE_MANIFEST = Reason("This folder is beside the manifest, and not at the plugin's root", "Move the folder up")


class Listing(Struct, frozen=True):
    """A plugin's entry, and the marketplace file that contains it."""

    entry: Entry
    path: str

    @property
    def mention(self) -> Setting:
        return Setting("plugins", self.entry, self.entry.range, path=self.path, scope="plugin")


class Plugin(Struct, frozen=True):
    """A plugin whose own files let it load. Its dependencies may still stop it."""

    root: str
    manifest: Manifest
    listing: Listing | None = None

    @property
    def dependencies(self) -> list[str]:
        return self.manifest.dependencies + (self.listing.entry.dependencies if self.listing else [])


def report_not_loaded(planner: Planner, mention: Setting, plugin: str, cause: str, remedy: str) -> None:
    """`mention` is the setting or the manifest's entry that asks for the plugin."""
    fault, effect = Fault("invalid-field", cause, remedy), f"does not load the plugin {cite(plugin)}"
    planner.report_fault(mention.path, mention.scope, "error", fault, effect, mention.range)


def open_plugin(planner: Planner, root: str, name: str, listing: Listing | None = None) -> Plugin | None:
    """`name` is for a plugin without a manifest. None when it does not load, which is reported."""
    path = ospath.join(root, PLUGIN_MANIFEST)
    if not planner.reader.exists(path):
        return Plugin(root, Manifest(name), listing)
    if not (manifest := planner.settings(path, "plugin", parse_manifest)):
        return None
    if listing and listing.entry.replaces_manifest:
        cause = "This entry lists components with `strict: false`, and the plugin has its own `plugin.json`"
        report_not_loaded(planner, listing.mention, name, cause, "Remove `strict: false`, or the entry's components")
        return None
    return Plugin(root, manifest, listing)


def add_agents(planner: Planner, plugin: Plugin) -> None:
    root, manifest, listing = plugin.root, plugin.manifest, plugin.listing
    folder = ospath.join(root, "agents")
    files = planner.listed_files(ospath.join(root, PLUGIN_MANIFEST), root, manifest.agents or [])
    if listing:
        files += planner.listed_files(listing.path, root, listing.entry.agents)
    if manifest.agents is None:
        _add_source(planner, manifest.name, folder, is_folder=True)
        # The folder's scan has these already, unless they are links, which it skips.
        real = planner.reader.real
        files = [path for path in files if real(path) != real(folder) + path.removeprefix(folder)]
    else:
        planner.unread_folder(folder, _NOT_LISTED, files)
    planner.unread_folder(ospath.join(root, os.path.dirname(PLUGIN_MANIFEST), "agents"), _BESIDE_MANIFEST, files)
    for path in dict.fromkeys(files):
        _add_source(planner, manifest.name, path, is_folder=False)


def _add_source(planner: Planner, name: str, path: str, *, is_folder: bool) -> None:
    add = planner.folder if is_folder else planner.file
    add(path, "plugin", rank=f"plugin {name}", plugin=name, parser=rules.plugin)


def plan_directory(planner: Planner, directory: Directory) -> None:
    """With the scope `plugin`, the directory is a whole plugin, or else just a plugin's agents folder."""
    path, reader = directory.path, planner.reader
    if directory.scope != "plugin":
        planner.folder(path, directory.scope)
    elif reader.exists(ospath.join(path, PLUGIN_MANIFEST)) or reader.is_folder(ospath.join(path, "agents")):
        if plugin := open_plugin(planner, path, folder_name(path)):
            add_agents(planner, plugin)
    else:
        root = os.path.dirname(path) if os.path.basename(path) == "agents" else path
        if plugin := open_plugin(planner, root, folder_name(root)):
            _add_source(planner, plugin.manifest.name, path, is_folder=True)


def folder_name(path: str) -> str:
    return encodable(os.path.basename(path))


def plan_bundle(planner: Planner, root: str) -> None:
    """The source of a marketplace, of a plugin, or of both. Plugins from elsewhere are assumed to be installed."""
    path = ospath.join(root, MARKETPLACE_MANIFEST)
    if marketplace := planner.settings(path, "plugin", parse_marketplace):
        for name, entry in marketplace.entries.items():
            listing = Listing(entry, path)
            if plugin := open_in_place(planner, root, name, listing):
                add_agents(planner, plugin)
                for needed, _, market in (one.partition("@") for one in plugin.dependencies):
                    if market in ("", marketplace.name) and needed not in marketplace.entries:
                        cause = f"The dependency {cite(needed)} is not in this marketplace"
                        report_not_loaded(planner, listing.mention, name, cause, "Add it, or name its marketplace")
    if planner.reader.exists(ospath.join(root, PLUGIN_MANIFEST)) and (own := open_plugin(planner, root, "")):
        add_agents(planner, own)
    _drop_repeats(planner)


def open_in_place(planner: Planner, marketplace_root: str, name: str, listing: Listing) -> Plugin | None:
    entry = listing.entry
    if entry.fault:
        report_not_loaded(planner, listing.mention, name, entry.fault.cause, entry.fault.remedy)
    if entry.fault or entry.folder is None:
        return None
    root = normal_path(marketplace_root, entry.folder)
    if not planner.reader.is_folder(root):
        report_not_loaded(planner, listing.mention, name, "The folder in `source` does not exist", "Correct the path")
        return None
    return open_plugin(planner, root, name, listing)


def _drop_repeats(planner: Planner) -> None:
    """A marketplace reaches plugins that are also bundles by themselves, and its entries may share a folder."""
    plan = planner.plan
    sources = {(source.path, source.parser): source for source in reversed(plan.sources)}
    read = {source.path for source in plan.sources if not source.not_searched}
    files = frozenset(planner.reader.real(one.path) for one in plan.sources if one.path and one.layout is None)
    plan.sources = [
        replace(source, excluded=files) if source.not_searched else source
        for source in reversed(sources.values())
        if not (source.not_searched and source.path in read)
    ]
    faults = {(found.path, repr(found.parsed.diagnostics), found.name): found for found in plan.given}
    plan.given = list(faults.values())
