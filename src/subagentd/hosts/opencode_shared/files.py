"""How both versions lay out their files, and name and take the prompt from those in Markdown."""

import os
from collections.abc import Iterable

from msgspec.structs import replace

from subagentd.hostkit.diagnostics import as_note
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.powers.grants import WHOLE_FILE, Grants
from subagentd.hostkit.result import NO_PROMPT, AgentParser, ParseResult, named
from subagentd.hostkit.sources import Found, Layout, Location
from subagentd.hostkit.spec import normal_path
from subagentd.hosts.opencode_shared.dialect import AgentText
from subagentd.hosts.opencode_shared.layers import BaseLayer
from subagentd.hosts.opencode_shared.shapes import NEW_KEYS

AGENTS_LAYOUT = Layout(".md", "nested")
_MODES_LAYOUT = Layout(".md", "flat")


def system_folder(planner: Planner) -> str:
    return planner.system_folder("/etc/opencode", "/Library/Application Support/opencode", "/ProgramData/opencode")


def plan_markdown(planner: Planner, folder: str, scope: str, mode_parser: AgentParser, *, spellings_tie: bool) -> None:
    for name in ("modes", "mode", "agents", "agent"):
        more = {"layout": _MODES_LAYOUT, "parser": mode_parser} if name.startswith("mode") else {}
        rank = normal_path(folder, name.removesuffix("s")) if spellings_tie else ""
        planner.folder(normal_path(folder, name), scope, rank=rank, **more)


def grants(in_json: Grants) -> dict[str, Grants]:
    configs = {f"{folder}opencode.{suffix}": in_json for folder in ("", ".opencode/") for suffix in ("json", "jsonc")}
    return configs | {f".opencode/{folder}/*.[jt]s": WHOLE_FILE for folder in ("plugin", "plugins", "tool", "tools")}


def result(report: Report, text: AgentText, layer: BaseLayer, name: str | None) -> ParseResult:
    parsed = report.result(layer.agent(name or ""), text.prompt, layer, is_bare=text.document is None)
    data = text.document.data if text.document else {}
    newer_key = next((key for key, kind in NEW_KEYS.items() if isinstance(data.get(key), kind)), None)
    return replace(parsed, name=name, newer_key=newer_key)


def place(at: Location, parsed: ParseResult) -> ParseResult:
    if parsed.is_bare and not at.real_path.lower().endswith(".md"):
        # A link can make any secret load bare. Its text must not reach a better definition by merging.
        parsed = replace(parsed, prompt=NO_PROMPT)
    return parsed if parsed.name is not None else named(parsed, "/".join(at.steps).removesuffix(".md"))


def check_prompt_key(fields: Fields, key: str) -> None:
    if key in fields.data:
        cause, remedy = "The text below the frontmatter is the prompt", "Move this text there"
        fields.warn_key((key,), "ignored-field", cause, f"ignores `{key}`", remedy)


def excuse_prompt_file(found: Found, stack: Iterable[Found]) -> Found:
    """A file without frontmatter is no slip where the JSON entry of its name takes it as the prompt."""
    if not found.parsed.is_bare:
        return found
    ending = os.path.basename(found.path or "") + "}"
    prompts = (one.parsed.prompt.text for one in stack if one.is_settings)
    if not any(text.startswith("{file:") and text.endswith(ending) for text in prompts):
        return found
    diagnostics = tuple(as_note(one) if one.code == "no-frontmatter" else one for one in found.parsed.diagnostics)
    return replace(found, parsed=replace(found.parsed, diagnostics=diagnostics))
