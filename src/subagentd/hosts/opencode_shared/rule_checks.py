"""Warn of one definition's rules that do nothing: those that name no tool, and those that a later `*` overrides."""

from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from subagentd import limits
from subagentd.catalog import TITLES
from subagentd.formats.document import Fault, Replacement, Span, cite
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.spelling import if_you_meant
from subagentd.hosts.opencode_shared.permissions import Rule, overridden
from subagentd.hosts.opencode_shared.toolset import EDITING, Meant, Toolset
from subagentd.model import Code


class Placed(Struct, frozen=True):
    """A rule, and where it is written."""

    rule: Rule
    span: Span
    tool_span: Span
    is_verbatim: bool
    """Whether `tool_span` contains just the tool's name."""


def check_rules(report: Report, tools: Toolset, placed: Sequence[Placed]) -> None:
    _check_names(report, tools, placed)
    _check_order(report, placed)


def _check_names(report: Report, tools: Toolset, placed: Sequence[Placed]) -> None:
    actions: dict[str, dict[str, str]] = {}
    for one in placed:
        actions.setdefault(one.rule.tool, {})[one.rule.pattern] = one.rule.action
    for one in islice({(one.rule.tool, one.tool_span): one for one in placed}.values(), limits.DIAGNOSTICS_PER_FILE):
        name, span = one.rule.tool, one.tool_span
        meant = Meant("edit") if name in EDITING and name != "edit" else tools.meant_by(name)
        if meant is None:
            continue
        tool = "edit" if meant.tool in EDITING else meant.tool
        cause = f"{cite(name)} is {meant.owner}'s name" if meant.owner else f"A rule for {cite(name)} matches no tool"
        if actions.get(tool, actions.get("*", {"*": "allow"})) == actions[name]:
            fault = Fault("unknown-tool", cause, f"Remove it: the rule for `{tool}` is the same already", span)
            report.add("info", fault, "ignores this rule")
            continue
        is_limit = any(action != "allow" for action in actions[name].values())
        fix = (
            Replacement(f"Write `{tool}`", span, tool) if is_limit and one.is_verbatim and tool not in actions else None
        )
        remedy = f"{TITLES[tools.host]} calls it `{tool}`" if meant.owner else if_you_meant(tool)
        code: Code = "unrestricted-tools" if is_limit else "unknown-tool"
        report.warn(Fault(code, cause, remedy, span, fix), "ignores this rule")


def _check_order(report: Report, placed: Sequence[Placed]) -> None:
    spans = {one.rule: one.span for one in placed}
    victims: dict[Rule, list[Rule]] = {}
    for rule, later in overridden([one.rule for one in placed]):
        if rule != later:
            victims.setdefault(later, []).append(rule)
    for later, lost in victims.items():
        changed = [rule for rule in lost if rule.action != later.action]
        first = (changed or lost)[-1]
        more = f" and {len(lost) - 1} more" if lost[1:] else ""
        cause = f"The last match wins, and this `*` comes after a rule for {cite(first.tool)}{more}"
        fault = Fault("ignored-field", cause, "Move the `*` above the rules that are exceptions to it", spans[later])
        report.add("warning" if changed else "info", fault, f"ignores {'those' if more else 'that rule'}")
