"""What Claude Code makes of one file or one command-line entry."""

import unicodedata
from collections.abc import Iterator
from typing import Any

from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, excerpt
from subagentd.formats.plain import texts_in
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.fields import Fields, mcp_entries
from subagentd.hostkit.parsing.hooks import each_hook
from subagentd.hostkit.parsing.markdown import read_markdown, warn_of_unread_limit
from subagentd.hostkit.parsing.models import CLAUDE_ALIASES, LONG_CONTEXT_SUFFIX
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import NAMES, Shape
from subagentd.hostkit.parsing.spelling import did_you_mean
from subagentd.hostkit.parsing.unknown_keys import KeyPolicy, check_keys
from subagentd.hostkit.powers.access import with_session_tools
from subagentd.hostkit.result import ParseResult, named
from subagentd.hostkit.sources import Location, stem
from subagentd.hosts.claude.dialect import DIALECT
from subagentd.hosts.claude.hooks import read_hooks
from subagentd.hosts.claude.keys import CLI_KEYS, KEYS
from subagentd.hosts.claude.names import VERSION
from subagentd.hosts.claude.references import note_references
from subagentd.hosts.claude.tool_limits import read_tool_limits
from subagentd.hosts.claude.tools import split_names
from subagentd.model import Agent, HookGroup

_KEPT_IN_EXTRA = ("permissionMode", "omitClaudeMd", "autoCompactWindow", "experimental")
_NOT_IN_PLUGINS = ("hooks", "mcpServers", "permissionMode", "initialPrompt")
_OTHER_KEYS = KeyPolicy()
_SERVERS = Shape("a list of names and `name: settings` maps", (list,), lambda value: mcp_entries(value) is not None)
_INTEGER = regex.deferred(r"[0-9]{1,18}")
_LONGEST_NAME = 256
_UNDESCRIBED = "A plugin's agent with no description"
_LINKED_IN_PLUGIN = Fault(
    "misplaced", "This file is reached through a link inside a plugin's agents folder", "Replace the link with a copy"
)


def markdown(data: bytes) -> ParseResult:
    report = Report("claude", data)
    markdown_file = read_markdown(report, DIALECT)
    if markdown_file.document is None:
        return report.result()
    return report.result(_own_agent(Fields(report, markdown_file.document, KEYS)), markdown_file.body)


def command_line(report: Report, document: Document) -> ParseResult:
    fields = Fields(report, document, CLI_KEYS)
    return report.result(_own_agent(fields), fields.required_text("prompt"))


def plugin(data: bytes) -> ParseResult:
    """A plugin's file always loads. What cannot be read is made up, and that includes its tool limit."""
    report = Report("claude", data)
    markdown_file = read_markdown(report, DIALECT)
    if report.refused or markdown_file.document is None:
        had_frontmatter = report.refused
        report.forgive("loads it under its file name, with none of its keys")
        if had_frontmatter:
            warn_of_unread_limit(report, (0, len(report.text)), "gives the agent every tool")
        return report.result(with_session_tools("", _UNDESCRIBED), markdown_file.body, is_bare=True)
    fields = Fields(report, markdown_file.document, KEYS)
    for key in _NOT_IN_PLUGINS:
        if fields.data.pop(key, None) not in (None, False):
            fields.barred_in_plugin(key)
    agent = _agent(fields, fields.text("name") or "", fields.text("description") or _UNDESCRIBED, hooks=None)
    return report.result(agent, markdown_file.body)


def place(at: Location, parsed: ParseResult) -> ParseResult:
    source, path = at.source, at.path
    if source.plugin is None:
        is_note = parsed.agent is None and all(one.severity == "info" for one in parsed.diagnostics)
        return ParseResult() if is_note and stem(path).upper().startswith("README") else parsed
    name = ":".join([source.plugin, *at.steps[:-1], parsed.name or stem(path)])
    if source.layout and at.through_link:
        return ParseResult(name=name, diagnostics=(diagnose("claude", "warning", _LINKED_IN_PLUGIN, "skips it"),))
    return named(parsed, name)


def _own_agent(fields: Fields) -> Agent:
    name = fields.required_text("name", trim=False)
    if len(name) > _LONGEST_NAME:
        fields.refuse(("name",), f"`name` has more than {_LONGEST_NAME} characters", "Shorten it")
    elif ":" in unicodedata.normalize("NFKC", name):
        fields.refuse(("name",), "`name` contains a colon, which marks a plugin's agent", "Use a hyphen")
    if name.startswith("-"):
        fields.refuse(("name",), "`name` starts with a hyphen", "Start it with a letter")
    return _agent(fields, name, fields.required_text("description", trim=False), read_hooks(fields))


def _agent(fields: Fields, name: str, description: str, hooks: dict[str, list[HookGroup]] | None) -> Agent:
    _unquote(fields.data)
    memory = fields.choice("memory")
    limits = read_tool_limits(fields, memory=bool(memory), plan_mode=fields.choice("permissionMode") == "plan")
    fields.flag("omitClaudeMd")
    agent = Agent(
        name=name,
        description=description.replace("\\n", "\n"),
        tools=limits.tools,
        disallowed_tools=limits.disallowed or (),
        access=limits.access,
        unknown_tools=tuple(dict.fromkeys((*limits.unknown, *_called_by(hooks)))) if hooks else limits.unknown,
        model=_model(fields),
        color=fields.choice("color", severity="info"),  # only a matter of looks
        reasoning_effort=_effort(fields),
        max_turns=fields.count("maxTurns", least=1),
        initial_prompt=fields.text("initialPrompt"),
        memory=memory,
        isolation=fields.choice("isolation"),
        skills=[name for text in texts_in(fields.optional("skills", NAMES)) for name in split_names(text)] or (),
        mcp_servers=mcp_entries(fields.optional("mcpServers", _SERVERS)) or (),
        hooks=hooks,
        background=fields.flag("background"),
        extra=fields.extra(*_KEPT_IN_EXTRA),
    )
    note_references(fields, agent)
    check_keys(fields, _OTHER_KEYS, agent.access)
    return agent


def _called_by(hooks: dict[str, list[HookGroup]]) -> Iterator[str]:
    """The tools that its hooks use, whatever its own list says."""
    for _, hook in each_hook(hooks):
        if hook["type"] == "mcp_tool":
            yield f"mcp__{hook['server']}__{hook['tool']}"
        elif hook["type"] == "agent":
            yield "Agent"


def _unquote(data: dict[str, Any]) -> None:
    """These keys take their number or boolean in quotes too."""
    for key in ("maxTurns", "effort"):
        if isinstance(value := data.get(key), str) and _INTEGER.fullmatch(value):
            data[key] = int(value)
    if data.get("background") in ("true", "false"):
        data["background"] = data["background"] == "true"


def _effort(fields: Fields) -> str | None:
    value = fields.data.get("effort")
    return str(value) if type(value) is int and abs(value) < 2**63 else fields.choice("effort", any_case=True)


def _model(fields: Fields) -> str | None:
    model = (fields.text("model") or "").strip()
    alias = model.lower().removesuffix(LONG_CONTEXT_SUFFIX)
    if model and alias not in CLAUDE_ALIASES and (remedy := did_you_mean(alias, CLAUDE_ALIASES)):
        effect = f"{VERSION} asks for a model of that name, with no fallback"
        fields.warn(("model",), "invalid-field", f"{excerpt(model)} is not a model alias", effect, remedy)
    return "inherit" if model.lower() == "inherit" else model or None
