"""Where Gemini CLI looks, which settings it applies, and what a file's place changes."""

import os
import re
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from subagentd import ospath
from subagentd.catalog import CATALOG
from subagentd.formats import regex
from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.placeholders import is_about
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.extensions import Extension, ExtensionFormat
from subagentd.hostkit.planning.gates import NameGate, ScopeGate
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import Settings, below, read_node_json
from subagentd.hostkit.powers.access import with_session_tools
from subagentd.hostkit.result import ParseResult, Prompt
from subagentd.hostkit.sources import Location, Reason
from subagentd.hosts.gemini import policies, removals, settings, trust
from subagentd.model import Agent, encodable

EXTENSIONS = ExtensionFormat(
    host="gemini",
    manifest=CATALOG["gemini"].manifests[0],
    install_record=".gemini-extension-install.json",
    name_pattern=re.compile(r"[A-Za-z0-9-]+"),
    name_rule="letters, digits and `-`",
    needs_version=True,
)
_Layer = tuple[str, settings.Content | None]
_BROWSER = with_session_tools("browser_agent", "Drives a web browser", ())
_VARIABLE = regex.deferred(r"\$\{([^${}]{1,20})\}")
_CLONED = Fault(
    "inactive",
    "This extension came from git, and `security.blockGitExtensions` is on",
    "Install it from a local folder, or turn that setting off",
)
_LINKED = Fault("misplaced", "This file is a symbolic link", "Copy the file here, or link the whole agents folder")


class _Manifest(Struct):
    settings: Any = None


def plan(planner: Planner) -> None:
    spec, reader = planner.spec, planner.reader
    home = spec.variable("GEMINI_CLI_HOME") or spec.home
    config = ospath.join(home, ".gemini")
    project = None
    if spec.workspace and (spec.repository or reader.real(spec.workspace) != reader.real(home)):
        project = ospath.join(spec.workspace, ".gemini")
        planner.own_agents(project, "project")
    planner.own_agents(config, "user")

    system = planner.system_folder(
        "/etc/gemini-cli", on_macos="/Library/Application Support/GeminiCli", on_windows="/ProgramData/gemini-cli"
    )
    layers, distrust = _read_settings(planner, config, system, project)
    session = planner.plan.details = settings.Session(settings.merge(layers))
    files = [(path, one.tools) for path, one in layers if one]
    rules = list(removals.policy_rules(planner, config, system, files))
    for extension in EXTENSIONS.active(planner, ospath.join(config, "extensions")):
        if settings.is_on(session.overrides, "allowedExtensions"):  # it may be left out, so it takes no tool for sure
            _add_extension(planner, extension)
        elif not (settings.is_on(session.overrides, "blockGitExtensions") and _skip_if_cloned(planner, extension)):
            _add_extension(planner, extension)
            session.removals += removals.of_extension(planner, ospath.join(extension.root, EXTENSIONS.manifest))
            rules += policies.rules_at(planner, ospath.join(extension.root, "policies"), "plugin")
    session.removals += (*removals.of_settings(files), *policies.removals(rules))
    _apply_settings(planner, session.overrides)
    if project and (distrust or not spec.is_trusted):
        planner.plan.gates.append(trust.project_gate(planner, config, ospath.join(project, "agents"), distrust))


def plan_bundle(planner: Planner, root: str) -> None:
    if extension := EXTENSIONS.at(planner, root):
        _add_extension(planner, extension)
        if own := removals.of_extension(planner, ospath.join(root, EXTENSIONS.manifest)):
            planner.plan.details = planner.plan.details or settings.Session()
            planner.plan.details.in_bundles[extension.name] = own


def _add_extension(planner: Planner, extension: Extension) -> None:
    declared = planner.settings(ospath.join(extension.root, EXTENSIONS.manifest), "plugin", _read_variables) or ()
    variables = {name: f"${{{name}}}" for name in (*declared, "workspacePath")}  # their values are not known here
    variables |= {"extensionPath": encodable(extension.root), "/": "/", "pathSeparator": "/"}
    if workspace := planner.spec.workspace:
        variables["workspacePath"] = encodable(planner.reader.real(workspace))
    extension.add_to(planner, tuple(variables.items()))


def _skip_if_cloned(planner: Planner, extension: Extension) -> bool:
    record = ospath.join(extension.root, EXTENSIONS.install_record)
    if is_cloned := bool(planner.settings(record, "plugin", _read_is_cloned)):
        planner.report(record, "plugin", diagnose("gemini", "warning", _CLONED, "skips it"))
    return is_cloned


def _read_is_cloned(data: bytes) -> Settings[bool]:
    record = read_node_json(Report("gemini", data), dict[str, Any])
    return Settings(below(record, "type") in ("git", "github-release"))


def _read_variables(data: bytes) -> Settings[tuple[str, ...]]:
    """Those of an extension's own settings. The manifest's faults are reported where the extension is found."""
    declared = (read_node_json(Report("gemini", data), _Manifest) or _Manifest()).settings
    names = (below(one, "envVar") for one in declared) if isinstance(declared, list) else ()
    return Settings(tuple(name for name in names if isinstance(name, str)))


def _read_settings(
    planner: Planner, config: str, folder: str, project: str | None
) -> tuple[list[_Layer], Reason | None]:
    """The project's own have no say in trust, and count only with it. Even so, they must parse."""

    def layer(path: str, scope: str) -> _Layer:
        return path, planner.settings(path, scope, settings.read_settings)

    spec = planner.spec
    system = spec.variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or ospath.join(folder, "settings.json")
    beside_system = ospath.join(os.path.dirname(system), "system-defaults.json")
    defaults = spec.variable("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or beside_system
    layers = [layer(defaults, "managed"), layer(ospath.join(config, "settings.json"), "user")]
    layers.append(layer(system, "managed"))
    checks_trust = not settings.switched_off(settings.merge(layers), "", "folderTrust")
    distrust = trust.why_untrusted(planner, config, checks_trust=checks_trust)
    own = project and layer(ospath.join(project, "settings.json"), "project")
    if own and not distrust:
        layers.insert(-1, own)
    return layers, distrust


def _apply_settings(planner: Planner, merged: settings.Merged) -> None:
    if off := settings.switched_off(merged, "", "enableAgents"):
        reason = Reason("`experimental.enableAgents` is false", "Remove that setting", off.path, off.range)
        planner.plan.gates.append(ScopeGate(reason))
    disabled = {
        name: Reason("`agents.overrides` disables this name", "Remove `enabled: false` there", off.path, off.range)
        for name in merged
        if (off := settings.switched_off(merged, name, "enabled"))
    }
    planner.plan.gates.append(NameGate(disabled))
    if (browser := merged.get(_BROWSER.name, {}).get("enabled")) and browser.value:
        planner.builtins(_BROWSER)


def place(at: Location, parsed: ParseResult) -> ParseResult:
    if at.is_link:
        skipped = diagnose("gemini", "error" if parsed.agent else "warning", _LINKED, "skips it")
        return ParseResult(name=parsed.name, diagnostics=(skipped,))
    if not (at.source.details and parsed.agent):
        return parsed
    variables = dict(at.source.details)
    agent = Agent(**_expand(asdict(parsed.agent), variables))
    diagnostics = tuple(one for one in parsed.diagnostics if not any(is_about(one, name) for name in variables))
    prompt = Prompt.of(_expand(parsed.prompt.text, variables))
    return replace(parsed, agent=agent, prompt=prompt, diagnostics=diagnostics)


def _expand(value: Any, variables: dict[str, str]) -> Any:
    """Replace an extension's variables in every string."""
    if isinstance(value, str):
        return _VARIABLE.sub(lambda match: variables.get(match[1], match[0]), value)
    if isinstance(value, dict):
        return {key: _expand(item, variables) for key, item in value.items()}
    return [_expand(item, variables) for item in value] if isinstance(value, list) else value
