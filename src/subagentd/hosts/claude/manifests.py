"""Parse `plugin.json` and `marketplace.json`. What follows from them on disk is left to `plugins`."""

import posixpath
from typing import Any

from msgspec import Struct

from subagentd.catalog import CATALOG
from subagentd.formats.document import Fault, KeyPath
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.settings import JsonFile, JsonPlaces
from subagentd.model import Range

PLUGIN_MANIFEST, MARKETPLACE_MANIFEST = CATALOG["claude"].manifests

_BAD_PATH = "A path in `agents` does not start with `./` and end with `.md`"
_LIST_FILES = "List each file, as in `./agents/a.md`, or remove `agents` to load the whole `agents` folder"


class Manifest(Struct, frozen=True):
    name: str
    agents: list[str] | None = None
    dependencies: list[str] = []
    """Each is `name` or `name@marketplace`."""


class Entry(Struct, frozen=True):
    """What a marketplace says about one plugin."""

    folder: str | None
    """Relative to the marketplace. None for a plugin that is fetched from elsewhere."""
    agents: list[str]
    dependencies: list[str]
    replaces_manifest: bool
    """It declares the plugin's components by itself, so the plugin may have no manifest."""
    fault: Fault | None
    range: Range | None


class Marketplace(Struct, frozen=True):
    name: str
    entries: dict[str, Entry]


class _ManifestShape(Struct):
    name: Any = None
    agents: Any = None
    dependencies: Any = None


class _EntryShape(_ManifestShape, rename="camel"):
    source: Any = None
    strict: Any = True
    commands: Any = None
    skills: Any = None
    hooks: Any = None
    output_styles: Any = None


class _Metadata(Struct, rename="camel"):
    plugin_root: str | None = None


class _MarketplaceShape(Struct):
    plugins: list[_EntryShape]
    name: str = ""
    metadata: _Metadata | None = None


@JsonFile("claude", _ManifestShape, refusal="does not load this plugin").keeping
def parse_manifest(report: Report, shape: _ManifestShape) -> Manifest:
    places = JsonPlaces(report, "name", "agents")
    if shape.name is None:
        report.refuse(Fault("missing-field", "`name` is missing", "Add it: the prefix of its agents' names", (0, 0)))
    elif not isinstance(shape.name, str) or not shape.name:
        places.refuse(("name",), "`name` is empty or not text", "Give the plugin a name")
    if bad := _bad_path(shape.agents):
        places.refuse(bad, _BAD_PATH, _LIST_FILES)
    agents = None if shape.agents is None else _as_list(shape.agents)
    return Manifest(shape.name, agents, _dependencies(shape.dependencies))


@JsonFile("claude", _MarketplaceShape, refusal="loads no plugin from this marketplace").keeping
def parse_marketplace(report: Report, shape: _MarketplaceShape) -> Marketplace:
    places = JsonPlaces(report, "plugins")
    plugin_root = shape.metadata.plugin_root if shape.metadata else None
    entries: dict[str, Entry] = {}
    for at, listed in enumerate(shape.plugins):
        if isinstance(listed.name, str) and listed.name not in entries:
            span = places.value_span(("plugins", at, "name"))
            entries[listed.name] = _entry(listed, plugin_root, report.lines.range(span) if span else None)
    return Marketplace(shape.name, entries)


def _entry(shape: _EntryShape, plugin_root: str | None, place: Range | None) -> Entry:
    folder = _folder(shape.source, plugin_root) if isinstance(shape.source, str) else None
    fault = None
    if folder is None and not isinstance(shape.source, dict):
        cause = "`source` is neither an object nor a path inside the marketplace that starts with `./`"
        fault = Fault("invalid-field", cause, "Correct it")
    elif _bad_path(shape.agents):
        fault = Fault("invalid-field", _BAD_PATH, _LIST_FILES)
    components = (shape.agents, shape.commands, shape.skills, shape.hooks, shape.output_styles)
    replaces_manifest = shape.strict is False and any(one is not None for one in components)
    agents = [] if fault else _as_list(shape.agents)
    return Entry(folder, agents, _dependencies(shape.dependencies), replaces_manifest, fault, place)


def _folder(source: str, plugin_root: str | None) -> str | None:
    if source != "." and not source.startswith("./"):
        if plugin_root is None:
            return None
        source = posixpath.join(plugin_root, source)
    folder = posixpath.normpath(source)
    return None if folder.partition("/")[0] in ("", "..") or "\0" in folder else folder


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _bad_path(agents: Any) -> KeyPath | None:
    for at, path in enumerate(_as_list(agents)):
        if not (isinstance(path, str) and path.startswith("./") and path.endswith(".md")):
            return ("agents", at) if isinstance(agents, list) else ("agents",)
    return None


def _dependencies(listed: Any) -> list[str]:
    """Each is text or an object. Version ranges are dropped."""
    ids = []
    for one in listed if isinstance(listed, list) else ():
        parts: list[Any] = one.split("@")[:2] if isinstance(one, str) else []
        if isinstance(one, dict):
            parts = [one.get("name"), one.get("marketplace")]
        if plugin := "@".join(part for part in parts if isinstance(part, str) and part[:1] not in "^~<>="):
            ids.append(plugin)
    return ids
