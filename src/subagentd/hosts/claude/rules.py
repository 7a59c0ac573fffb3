"""What Claude Code makes of one file or one command-line entry."""

import re
from typing import Any

from msgspec.structs import replace

from subagentd.formats.document import Document, Fault
from subagentd.formats.plain import kind_of
from subagentd.hostkit.fields import Fields, mcp_entries
from subagentd.hostkit.key_table import KeyTable
from subagentd.hostkit.markdown import read_markdown
from subagentd.hostkit.report import Report
from subagentd.hostkit.result import ParseResult, named
from subagentd.hostkit.sources import Location, stem
from subagentd.hosts.claude.dialect import DIALECT
from subagentd.hosts.claude.hooks import read_hooks
from subagentd.model import Agent, Key

KEYS = KeyTable(
    Key("name", "what the agent is called", required=True),
    Key("description", "when to hand work to this agent", required=True),
    Key("tools", "the only tools that it may use", is_list=True),
    Key("disallowedTools", "tools that it may not use", is_list=True),
    Key("model", "an alias, a full model name or `inherit`", ("inherit", "sonnet", "opus", "haiku")),
    Key(
        "permissionMode",
        "how it asks for permission",
        ("default", "acceptEdits", "auto", "dontAsk", "bypassPermissions", "plan", "manual"),
    ),
    Key("maxTurns", "the most turns that it may take"),
    Key("memory", "where it keeps what it learns", ("user", "project", "local")),
    Key("effort", "how hard the model thinks", ("low", "medium", "high", "xhigh", "max")),
    Key("isolation", "how its work is kept apart", ("worktree",)),
    Key("color", "its colour on screen", ("red", "blue", "green", "yellow", "purple", "orange", "pink", "cyan")),
    Key("skills", "skills to load at its start", is_list=True),
    Key("mcpServers", "MCP servers, by name or in full"),
    Key("hooks", "commands to run at events"),
    Key("background", "whether it runs in the background", ("true", "false")),
    Key("initialPrompt", "its first message, when it is the main agent"),
    Key("omitClaudeMd", "whether it starts without the CLAUDE.md files", ("true", "false")),
    Key("autoCompactWindow", "the size at which its context is compacted"),
    Key("experimental", "options that may change"),
    prose=("initialPrompt",),
    powers=("permissionMode", "hooks", "mcpServers", "memory"),
)
_CLI_KEYS = KeyTable(*KEYS.keys, Key("prompt", "the agent's instructions", required=True))
_KEPT_IN_EXTRA = ("permissionMode", "omitClaudeMd", "autoCompactWindow", "experimental")
_NOT_IN_PLUGINS = ("hooks", "mcpServers", "permissionMode", "initialPrompt")
_TOOL = re.compile(r"(?:[^\s,(]++|\([^)]*+\)?)++")
_LONGEST_NAME = 256
_UNDESCRIBED = "A plugin's agent with no description"


def markdown(data: bytes) -> ParseResult:
    report = Report("claude", data)
    markdown_file = read_markdown(report, DIALECT)
    if markdown_file.document is None:
        return report.result()
    return report.result(_own_agent(Fields(report, markdown_file.document, KEYS)), markdown_file.body)


def command_line(report: Report, document: Document) -> ParseResult:
    fields = Fields(report, document, _CLI_KEYS)
    return report.result(_own_agent(fields), fields.required_text("prompt"))


def plugin(data: bytes) -> ParseResult:
    """A plugin's file always loads. What cannot be read is made up, and that includes its tool limit."""
    report = Report("claude", data)
    markdown_file = read_markdown(report, DIALECT)
    if report.refused or markdown_file.document is None:
        span = next((fault.span for _, fault, _ in report.faults), None)
        had_frontmatter = report.refused
        report.forgive("loads it under its file name, with none of its keys")
        if had_frontmatter:
            fault = Fault("unrestricted-tools", "The frontmatter cannot be read", "Fix it", span)
            report.warn(fault, "gives the agent every tool")
        return replace(report.result(Agent(name="", description=_UNDESCRIBED), markdown_file.body), is_bare=True)
    fields = Fields(report, markdown_file.document, KEYS)
    for key in _NOT_IN_PLUGINS:
        if fields.data.pop(key, None) is not None:
            fields.barred_in_plugin(key)
    agent = _agent(fields, fields.text("name") or "", fields.text("description") or _UNDESCRIBED)
    return report.result(agent, markdown_file.body)


def place(at: Location, parsed: ParseResult) -> ParseResult:
    source, path = at.source, at.path
    if source.plugin is not None:
        return named(parsed, ":".join([source.plugin, *at.steps[:-1], parsed.name or stem(path)]))
    is_note = parsed.agent is None and all(one.severity == "info" for one in parsed.diagnostics)
    return ParseResult() if is_note and stem(path).upper().startswith("README") else parsed


def _own_agent(fields: Fields) -> Agent:
    name = fields.required_text("name", trim=False)
    if len(name) > _LONGEST_NAME:
        fields.refuse(("name",), f"`name` has more than {_LONGEST_NAME} characters", "Shorten it")
    if ":" in name:
        fields.refuse(("name",), "`name` contains a colon, which marks a plugin's agent", "Use a hyphen")
    if name.startswith("-"):
        fields.refuse(("name",), "`name` starts with a hyphen", "Start it with a letter")
    return _agent(fields, name, fields.required_text("description", trim=False))


def _agent(fields: Fields, name: str, description: str) -> Agent:
    tools = _names(fields, "tools")
    model = (fields.text("model") or "").strip()
    fields.choice("permissionMode")
    fields.flag("omitClaudeMd")
    agent = Agent(
        name=name,
        description=description.replace("\\n", "\n"),
        tools=None if tools is None or "*" in tools else tools,
        disallowed_tools=_names(fields, "disallowedTools") or (),
        model="inherit" if model.lower() == "inherit" else model or None,
        color=fields.choice("color", severity="info"),  # only a matter of looks
        reasoning_effort=fields.choice("effort", any_case=True),
        max_turns=fields.count("maxTurns", least=1),
        initial_prompt=fields.text("initialPrompt"),
        memory=fields.choice("memory"),
        isolation=fields.choice("isolation"),
        skills=_names(fields, "skills") or (),
        mcp_servers=_mcp_servers(fields) or (),
        hooks=read_hooks(fields),
        background=fields.flag("background"),
        extra=fields.extra(*_KEPT_IN_EXTRA),
    )
    fields.check_keys()
    return agent


def _names(fields: Fields, key: str) -> list[str] | None:
    value = fields.data.get(key)
    if isinstance(value, str):
        return _TOOL.findall(value)
    if isinstance(value, list):
        return [name for item in value if isinstance(item, str) for name in _TOOL.findall(item)]
    if value is not None and key == "skills":
        fields.wrong_type(key, "a list, or text with commas")
    elif value is not None:
        remedy = "Make it a list, or text with commas"
        fields.warn_key((key,), "unrestricted-tools", f"`{key}` is {kind_of(value)}", "cannot apply this limit", remedy)
    return None


def _mcp_servers(fields: Fields) -> list[str | dict[str, Any]] | None:
    value = fields.data.get("mcpServers")
    servers = mcp_entries(value) if isinstance(value, list) else None
    if value is not None and servers is None:
        fields.wrong_type("mcpServers", "a list of names and `name: settings` maps")
    return servers
