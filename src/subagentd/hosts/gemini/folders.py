"""Where Gemini CLI looks, which settings it applies, and what a file's place changes."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from subagentd import ospath
from subagentd.catalog import CATALOG
from subagentd.formats import regex
from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import NO_START, diagnose, variable_of
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning import gemini_family
from subagentd.hostkit.planning.extensions import INSTALL_RECORD, Extension, ExtensionFormat
from subagentd.hostkit.planning.gates import NameGate, ScopeGate
from subagentd.hostkit.planning.layers import Layers
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import JsonFile, JsonPlaces, below
from subagentd.hostkit.powers.access import with_session_tools
from subagentd.hostkit.result import ParseResult, Prompt
from subagentd.hostkit.sources import Influence, Location
from subagentd.hosts.gemini import policies, removals, settings, trust
from subagentd.model import Agent, Range, encodable


class _Manifest(Struct, frozen=True):
    variables: tuple[str, ...]
    """Those of the extension's own settings."""
    excluded: dict[str, Range | None]


def _manifest(report: Report, data: dict[str, Any]) -> _Manifest:
    declared = data.get("settings")
    names = (below(one, "envVar") for one in declared) if isinstance(declared, list) else ()
    excluded = removals.excluded_tools(JsonPlaces(report, "excludeTools"), data, "excludeTools")
    return _Manifest(tuple(name for name in names if isinstance(name, str)), excluded)


EXTENSIONS = ExtensionFormat(
    host="gemini",
    manifest=CATALOG["gemini"].manifests[0],
    install_record=".gemini-extension-install.json",
    name_pattern=re.compile(r"[A-Za-z0-9-]+"),
    name_rule="letters, digits and `-`",
    needs_version=True,
    more_keys=("settings", "excludeTools"),
    details_of=_manifest,
)
_read_install = JsonFile("gemini", INSTALL_RECORD, is_node=True, is_quiet=True)
_BROWSER = with_session_tools("browser_agent", "Drives a web browser", ())
_VARIABLE = regex.deferred(r"\$\{([^${}]{1,20})\}")
_CLONED = Fault(
    "inactive",
    "This extension came from git, and `security.blockGitExtensions` is on",
    "Install it from a local folder, or turn that setting off",
)
_LINKED = Fault("misplaced", "This file is a symbolic link", "Copy the file here, or link the whole agents folder")


def plan(planner: Planner) -> None:
    spec = planner.spec
    home = spec.variable("GEMINI_CLI_HOME") or spec.home
    config = ospath.join(home, ".gemini")
    project = gemini_family.plan_folders(planner, ".gemini", home, config)

    system = planner.system_folder(
        "/etc/gemini-cli", on_macos="/Library/Application Support/GeminiCli", on_windows="/ProgramData/gemini-cli"
    )
    layers = planner.layers(
        gemini_family.settings_files(planner, "GEMINI_CLI", system, config, project), settings.read_settings, NO_START
    )
    # The project's own settings have no say in trust, and count only with it. Even so, they must parse.
    outer = layers.within("managed", "user")
    if distrust := trust.why_untrusted(planner, config, outer):
        layers = outer
    session = planner.plan.details = settings.Session(settings.overrides(layers))
    rules = list(removals.policy_rules(planner, config, system, layers))
    for extension in EXTENSIONS.active(planner, ospath.join(config, "extensions")):
        if layers.switched("security.allowedExtensions", on=True):  # it may be left out, so it takes no tool for sure
            _add_extension(planner, extension)
        elif not (layers.switched("security.blockGitExtensions", on=True) and _skip_if_cloned(planner, extension)):
            session.removals += _add_extension(planner, extension)
            rules += policies.rules_at(planner, ospath.join(extension.root, "policies"), "plugin")
    session.removals += (*removals.of_settings(layers), *policies.removals(rules))
    _apply_switches(planner, layers)
    if project and (distrust or not spec.is_trusted):
        planner.plan.gates.append(trust.project_gate(planner, config, ospath.join(project, "agents"), distrust))


def plan_bundle(planner: Planner, root: str) -> None:
    if (extension := EXTENSIONS.at(planner, root)) and (own := _add_extension(planner, extension)):
        planner.plan.details = planner.plan.details or settings.Session()
        planner.plan.details.in_bundles[extension.name] = own


def _add_extension(planner: Planner, extension: Extension) -> list[Influence]:
    """Returns what it takes from every agent."""
    manifest: _Manifest = extension.details
    variables = {name: f"${{{name}}}" for name in (*manifest.variables, "workspacePath")}  # their values are not known
    variables |= {"extensionPath": encodable(extension.root), "/": "/", "pathSeparator": "/"}
    if workspace := planner.spec.workspace:
        variables["workspacePath"] = encodable(planner.reader.real(workspace))
    extension.add_to(planner, tuple(variables.items()))
    return removals.exclusions(ospath.join(extension.root, EXTENSIONS.manifest), manifest.excluded)


def _skip_if_cloned(planner: Planner, extension: Extension) -> bool:
    record = ospath.join(extension.root, EXTENSIONS.install_record)
    if is_cloned := below(planner.settings(record, "plugin", _read_install), "type") in ("git", "github-release"):
        planner.report_fault(record, "plugin", "warning", _CLONED, "skips it")
    return is_cloned


def _apply_switches(planner: Planner, layers: Layers) -> None:
    if off := layers.switched("experimental.enableAgents", on=False):
        planner.plan.gates.append(ScopeGate(off.reason("`experimental.enableAgents` is false", "Remove that setting")))
    enabled = layers.by_name("agents.overrides.*.enabled")
    words = "`agents.overrides` disables this name", "Remove `enabled: false` there"
    planner.plan.gates.append(NameGate({name: one.reason(*words) for name, one in enabled.items() if not one.value}))
    if (browser := enabled.get(_BROWSER.name)) and browser.value:
        planner.builtins(_BROWSER)


def place(at: Location, parsed: ParseResult) -> ParseResult:
    if at.is_link:
        skipped = diagnose("gemini", "error" if parsed.agent else "warning", _LINKED, "skips it")
        return ParseResult(name=parsed.name, diagnostics=(skipped,))
    if not (at.source.details and parsed.agent):
        return parsed
    variables = dict(at.source.details)
    agent = Agent(**_expand(asdict(parsed.agent), variables))
    diagnostics = tuple(one for one in parsed.diagnostics if variable_of(one) not in variables)
    prompt = Prompt.of(_expand(parsed.prompt.text, variables))
    return replace(parsed, agent=agent, prompt=prompt, diagnostics=diagnostics)


def _expand(value: Any, variables: dict[str, str]) -> Any:
    """Replace an extension's variables in every string."""
    if isinstance(value, str):
        return _VARIABLE.sub(lambda match: variables.get(match[1], match[0]), value)
    if isinstance(value, dict):
        return {key: _expand(item, variables) for key, item in value.items()}
    return [_expand(item, variables) for item in value] if isinstance(value, list) else value
