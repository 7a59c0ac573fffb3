"""Report the names in an agent's tool lists that do not do what their author meant."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.formats.document import Fault, Replacement, Span, excerpt
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.report import Finding
from subagentd.hostkit.parsing.spelling import if_you_meant, letters, near_miss
from subagentd.hostkit.vocabulary import foreign_tool
from subagentd.hosts.claude import names
from subagentd.hosts.claude.names import VERSION
from subagentd.hosts.claude.tools import SEARCH_TOOLS, ToolName, Toolset, are_all_offered
from subagentd.model import Code, Severity

GRANT, DENY = "tools", "disallowedTools"
_MOST_REPORTED = 20
_SPELLINGS = (*names.SUGGESTED_TOOLS, *names.TOOL_ALIASES, *names.MAIN_SESSION_TOOLS, *names.RETIRED_TOOLS)
_OTHER_SEPARATOR = regex.deferred(r"[\r\n\t;|，、]")
WRITE_A_LIST = "Write the names as a list, or with commas between them"


def _once_each(listed: Iterable[ToolName]) -> list[ToolName]:
    first: dict[str, ToolName] = {}
    for one in listed:
        first.setdefault(one.tool, one)
    return list(islice(first.values(), _MOST_REPORTED))


def _meant(name: ToolName) -> str | None:
    foreign = foreign_tool(name.tool, "claude")
    meant = near_miss(name.tool, _SPELLINGS) or (foreign and foreign.equivalent)
    return names.RETIRED_TOOLS.get(meant, meant) if meant else None


def _remedy(name: ToolName) -> str:
    if _OTHER_SEPARATOR.search(name.tool):
        return WRITE_A_LIST
    if name.tool.startswith("("):
        return "To limit a tool's calls, move this pattern to `permissions` in the settings"
    if name.tool.startswith("mcp__"):
        return "Write `mcp__server`, `mcp__server__*` or `mcp__server__tool`"
    if not (meant := _meant(name)):
        return "Write one of Claude Code's names in its place, or `mcp__server__tool` for an MCP server's tool"
    foreign = letters(meant) != letters(name.tool) and foreign_tool(name.tool, "claude")
    return f"That is {foreign.owner}'s name; write `{meant}`" if foreign else if_you_meant(meant)


class ToolCheck:
    """Explains a resolved toolset. It adds no warning to text that already has one."""

    def __init__(self, fields: Fields, toolset: Toolset) -> None:
        self._fields = fields
        self._toolset = toolset
        self._earlier = [one.fault for one in fields.report.findings if one.severity != "info"]

    def add(
        self, level: Severity, code: Code, name: ToolName, cause: str, effect: str, remedy: str, fix_to: str = ""
    ) -> None:
        start, end = whole = self._fields.span(name.path)
        report = self._fields.report
        if root := next((one for one in self._earlier if one.span and start < one.span[1] and one.span[0] < end), None):
            if level == "error":  # what was warned of, such as curly quotes, is the cause
                worse = Finding(level, replace(root, code=code), effect)
                report.revise(lambda one: worse if one.fault is root and one.severity == "warning" else one)
            return
        span = self._locate(name.written, whole)
        fix = Replacement(f"Write `{fix_to}`", span, fix_to) if fix_to and span else None
        report.add(level, Fault(code, cause, remedy, span or whole, fix), effect)

    def _locate(self, written: str, within: Span) -> Span | None:
        pattern = re.compile(rf"(?<![\w(*-]){re.escape(written[:200])}(?![\w(*-])")
        match = pattern.search(self._fields.report.text, *within)
        return match.span() if match else None

    def cannot_start(self, granted: Sequence[ToolName], denied: Sequence[ToolName]) -> None:
        effect = f"{VERSION} lists the agent but refuses to start it"
        narrowed = {one.tool for one in denied if one.has_specifier}
        if lost := next((one for one in granted if one.tool in narrowed), None):
            cause = f"A pattern in `{DENY}` removes all of {excerpt(lost.tool)}, and no other tool is left"
            self.add("error", "cannot-start", lost, cause, effect, "Move it to `permissions.deny` in the settings")
            return
        unusable = _once_each(one for one in granted if one.tool not in names.OFFERED_TOOLS) or [granted[0]]
        first = unusable[0]
        cause = f"No name in `{GRANT}` is a tool that this subagent can use"
        if any(one.tool in names.OFFERED_TOOLS for one in granted):
            cause = f"Each name in `{GRANT}` is either denied or no tool that this subagent can use"
        suggestions = ((one.tool, _meant(one)) for one in unusable)
        meant = [f"`{tool}` for {excerpt(written)}" for written, tool in suggestions if tool in names.SUGGESTED_TOOLS]
        if _OTHER_SEPARATOR.search(first.tool):
            cause, remedy = f"Only commas and spaces separate the names in `{GRANT}`", WRITE_A_LIST
        elif first.tool.startswith("["):
            cause, remedy = f"The `[` in `{GRANT}` is never closed, and is read as part of a name", "Close it with `]`"
        elif meant:
            remedy = f"Use its own names, such as {', '.join(meant[:5])}"
        else:
            remedy = "Name tools such as `Read`, or write `[]` for none"
        self.add("error", "cannot-start", first, cause, effect, remedy)

    def granted(self, granted: Sequence[ToolName]) -> None:
        left = self._toolset.left
        if are_all_offered(granted):
            return
        # No fix for these: a corrected name would give the agent more than it has.
        for one in _once_each(one for one in granted if not one.is_known()):
            cause = f"{excerpt(one.tool)} is not the name of a tool"
            self.add("warning", "unknown-tool", one, cause, f"{VERSION} drops it", _remedy(one))
        unlimited = (left | SEARCH_TOOLS if "Bash" in left else left) - {"Agent"}
        for one in _once_each(one for one in granted if one.has_specifier and one.tool in unlimited):
            cause = f"The pattern in {excerpt(one.written)} limits nothing in `{GRANT}`"
            remedy = "Limit it with `permissions` in the settings, or with a `PreToolUse` hook"
            effect = "grants the whole tool" if one.tool in left else "lets the agent search anywhere with `Bash`"
            self.add("warning", "unrestricted-tools", one, cause, f"{VERSION} {effect}", remedy)
        self._retired(granted, "unknown-tool", "grants")
        if left and all(tool.startswith("mcp__") for tool in left):
            effect = "starts it only where one of their servers is connected"
            remedy = "Add a built-in tool, if it should always start"
            self.add("info", "not-portable", granted[0], "The agent has only MCP tools", effect, remedy)

    def denied(self, denied: Sequence[ToolName]) -> None:
        for one in _once_each(one for one in denied if not one.is_known(denying=True)):
            meant = _meant(one) or ""
            fix_to = meant if letters(meant) == letters(one.written) else ""
            cause = f"{excerpt(one.tool)} is not the name of a tool"
            self.add("warning", "unrestricted-tools", one, cause, f"{VERSION} denies nothing", _remedy(one), fix_to)
        plainly = {one.tool for one in denied if not one.has_specifier}
        narrowed = (one for one in denied if one.tool not in plainly and one.is_known())
        for one in _once_each(narrowed) if self._toolset.can_start else ():
            cause = f"The pattern in {excerpt(one.written)} is not applied in `{DENY}`"
            remedy = "To deny only those calls, move it to `permissions.deny` in the settings"
            self.add("warning", "invalid-field", one, cause, f"{VERSION} removes the whole tool", remedy)
        self._retired(denied, "unrestricted-tools", "denies")
        if {"Write", "Edit"} <= plainly and "NotebookEdit" in self._toolset.left:
            write = next(one for one in denied if one.tool == "Write")
            cause = "`Write` and `Edit` are denied but `NotebookEdit` is not"
            self.add("info", "unrestricted-tools", write, cause, "lets the agent change notebooks", "Deny it too")

    def _retired(self, listed: Sequence[ToolName], code: Code, verb: str) -> None:
        """`code` is for a retired name whose loss matters."""
        retired = _once_each(one for one in listed if one.tool in names.RETIRED_TOOLS)
        multi_edit = next((one for one in retired if one.tool == "MultiEdit"), None)
        if multi_edit and all(one.tool != "Edit" for one in listed):
            retired.remove(multi_edit)
            cause = "`MultiEdit` is retired and does not stand for `Edit`"
            self.add("warning", code, multi_edit, cause, f"{VERSION} {verb} nothing for it", "Write `Edit`")
        if retired:
            listing = ", ".join(f"`{one.tool}`" for one in retired)
            cause, them = (f"{listing} are retired", "them") if retired[1:] else (f"{listing} is retired", "it")
            self.add("info", "unknown-tool", retired[0], cause, f"{VERSION} drops {them}", f"Remove {them}")

    def memory(self, without: Toolset) -> None:
        if "write" not in without.access:
            remedy = f"Add them to `{DENY}`, if the agent must not change files"
            effect = "adds `Write` and `Edit`, for any file"
            self._fields.note_key(("memory",), "unrestricted-tools", "`memory` is set", effect, remedy)
