"""Where Qwen Code looks, and what keeps a valid agent from loading. No setting does."""

import re

from msgspec.structs import replace

from subagentd import ospath
from subagentd.catalog import CATALOG
from subagentd.hostkit.diagnostics import as_note
from subagentd.hostkit.planning import gemini_family
from subagentd.hostkit.planning.extensions import ExtensionFormat
from subagentd.hostkit.planning.gates import ScopeGate
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import JsonFile, below, only
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.sources import Found, Location, Reason
from subagentd.hosts.qwen import settings
from subagentd.hosts.qwen.rules import BLOCKS_NAME

_SWITCHES = {
    "QWEN_CODE_SAFE_MODE": ("leaves only the built-in agents", ("managed", "project", "user", "plugin")),
    "QWEN_CODE_SIMPLE": ("switches extensions off", ("plugin",)),
}
_read_plugin = JsonFile("qwen", only("$schema"), is_node=True, is_quiet=True)
"""Another tool's `plugin.json` may lie here too, so its faults are not reported."""


def _is_agent_plugin(planner: Planner, root: str) -> bool:
    schema = below(planner.settings(ospath.join(root, "plugin.json"), "plugin", _read_plugin), "$schema")
    return isinstance(schema, str) and schema.startswith("https://agent-plugins.org/schemas/")


EXTENSIONS = ExtensionFormat(
    host="qwen",
    manifest=CATALOG["qwen"].manifests[0],
    install_record=".qwen-extension-install.json",
    name_pattern=re.compile(r"[A-Za-z0-9_.-]+"),
    name_rule="letters, digits, `-`, `_` and `.`",
    fails_on_broken_link=True,
    is_other_format=_is_agent_plugin,
)


def plan(planner: Planner) -> None:
    spec = planner.spec
    config = spec.folder("QWEN_HOME", ".qwen")
    project = gemini_family.plan_folders(planner, ".qwen", spec.home, config)
    for extension in EXTENSIONS.active(planner, ospath.join(config, "extensions")):
        extension.add_to(planner)
    for name, (effect, scopes) in _SWITCHES.items():
        if not spec.repository and spec.is_switched_on(name):
            planner.plan.gates.append(ScopeGate(Reason(f"`{name}` {effect}", "Unset that variable"), scopes))
            planner.plan.details = settings.Session(unread_scopes=scopes)  # these modes ignore the settings on tools
            return
    if planner.is_shown:
        planner.plan.details = settings.read_tools(planner, config, project)


def plan_bundle(planner: Planner, root: str) -> None:
    if extension := EXTENSIONS.at(planner, root):
        extension.add_to(planner)


def place(at: Location, parsed: ParseResult) -> ParseResult:
    """A README is a note even if it has frontmatter."""
    if parsed.agent or parsed.details == BLOCKS_NAME or not at.path.upper().endswith("/README.MD"):
        return parsed
    return replace(parsed, diagnostics=tuple(map(as_note, parsed.diagnostics)))


def combine(candidates: list[Found], session: settings.Session | None) -> list[Found]:
    session = session or settings.Session()
    if session.removals or session.opt_in:
        candidates = [settings.apply(found, session) for found in candidates]
    return _block_lower_ranks(candidates, session.unread_scopes)


def _block_lower_ranks(candidates: list[Found], unread_scopes: tuple[str, ...]) -> list[Found]:
    """A call fails rather than run, in place of a refused agent with an executor, one that has none."""
    blockers = (one for one in candidates if one.parsed.details == BLOCKS_NAME)
    blocker = next((one for one in blockers if one.source.scope not in unread_scopes), None)
    if blocker is None:
        return candidates
    cause = "A refused file of this name ranks higher and has `executor` or `executionBackend`"
    reason = Reason(cause, "Fix or remove that file", blocker.path)
    return [replace(one, inactive=reason) if one.source.rank > blocker.source.rank else one for one in candidates]
