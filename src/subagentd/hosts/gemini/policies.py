"""Gemini CLI's policy files. Of the rules for a tool the highest decides, and a `deny` takes it from every agent."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from subagentd import ospath
from subagentd.formats.document import Document, Fault
from subagentd.hostkit.parsing.report import Report, read_toml
from subagentd.hostkit.planning.layers import Setting
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, Settings, range_in
from subagentd.hostkit.sources import Influence
from subagentd.hosts.gemini.tools import KINDS

_TIERS = {"plugin": 2, "user": 4, "managed": 5}


class Rule(Struct, frozen=True):
    """The value of a `Setting`."""

    priority: int
    tools: frozenset[str]
    decision: str


class _Written(Struct, rename="camel"):
    tool_name: str | list[str]
    decision: Literal["allow", "ask_user", "deny"]
    priority: Annotated[float, Meta(ge=0, le=999, multiple_of=1)]
    subagent: str | None = None
    mcp_name: str | None = None
    args_pattern: str | None = None
    command_prefix: str | list[str] | None = None
    command_regex: str | None = None
    modes: list[Literal["default", "autoEdit", "yolo", "plan"]] = []
    interactive: bool | None = None
    tool_annotations: dict[str, Any] | None = None
    allow_redirection: bool = False
    deny_message: str = ""

    @property
    def can_decide(self) -> bool:
        """What is offered to every agent. A `deny` that holds only at times cannot."""
        if self.subagent is not None or self.mcp_name is not None:
            return False
        conditions = self.args_pattern, self.command_prefix, self.command_regex, self.interactive, self.tool_annotations
        return self.decision != "deny" or not (self.modes or any(one is not None for one in conditions))


def rules_at(planner: Planner, place: str, scope: str) -> list[Setting]:
    """`place` is a file or a folder. An extension cannot allow anything."""
    paths = _files(planner, place) if planner.wants(scope) and planner.is_shown else ()
    rules = planner.layers(((path, scope) for path in paths), _read).each("rule")
    return [one for one in rules if scope != "plugin" or one.value.decision != "allow"]


def _files(planner: Planner, place: str) -> list[str]:
    """In a folder it skips links."""
    reader = planner.reader
    if place.endswith(".toml") and not reader.is_folder(place):
        return [place]
    paths = {name: ospath.join(place, name) for name in reader.names(place) if name.endswith(".toml")}
    return [path for name, path in paths.items() if reader.real(path) == ospath.join(reader.real(place), name)]


def removals(rules: Iterable[Setting]) -> Iterator[Influence]:
    ranked = sorted(rules, key=lambda one: (-_TIERS[one.scope], -one.value.priority, one.value.decision == "deny"))
    for tool in KINDS:
        best = next((one for one in ranked if tool in one.value.tools), None)
        if best and best.value.decision == "deny":
            yield best.influence(f"denies `{tool}`", [tool])


def _read(data: bytes) -> Settings[list[Setting]]:
    """One invalid rule voids the file."""
    report = Report("gemini", data, SETTINGS_REFUSAL)
    document = read_toml(report, replaces_bytes=True) or Document()
    try:
        written = msgspec.convert(document.data.get("rule", []), list[_Written])
    except msgspec.ValidationError:
        cause = "A `rule` lacks `toolName`, `decision` or `priority`, or has an invalid value"
        remedy = "Give each rule all three, with a priority from 0 to 999, and check its other keys"
        report.refuse(Fault("invalid-field", cause, remedy, document.key_spans.get(("rule",))))
        return Settings(None, report.diagnostics())
    rules = []
    for at, one in enumerate(written):
        names = [one.tool_name] if isinstance(one.tool_name, str) else one.tool_name
        if one.can_decide and (tools := frozenset(tool for tool in KINDS if tool in names or "*" in names)):
            place = range_in(report, document, ("rule", at, "toolName"))
            rules.append(Setting("rule", Rule(int(one.priority), tools, one.decision), place))
    return Settings(rules, report.diagnostics())
