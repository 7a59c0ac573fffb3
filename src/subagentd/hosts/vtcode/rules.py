"""What VT Code makes of one file or one command-line entry."""

from msgspec.structs import replace

from subagentd.formats.document import Document
from subagentd.hostkit.diagnostics import NO_START
from subagentd.hostkit.parsing.fields import Fields, mcp_entries
from subagentd.hostkit.parsing.key_table import KeyTable, tools_key
from subagentd.hostkit.parsing.markdown import read_markdown
from subagentd.hostkit.parsing.report import Report, read_toml
from subagentd.hostkit.parsing.shapes import NAMES, Shape
from subagentd.hostkit.parsing.unknown_keys import KeyPolicy, check_keys
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.sources import Location
from subagentd.hosts.vtcode import permissions, tools
from subagentd.hosts.vtcode.delegates import as_delegate
from subagentd.hosts.vtcode.dialect import DIALECT
from subagentd.hosts.vtcode.hooks import read_hooks
from subagentd.model import Agent, Key, Permissions

_KNOWN_TOOLS = (*tools.RENAMED, *tools.KNOWN)
KEYS = KeyTable(
    Key("name", "what the agent is called", required=True),
    Key("description", "when to hand work to this agent", required=True),
    Key("prompt", "the prompt, when the body is empty"),
    tools_key("tools", tools.OFFERED, tools.KINDS, known=_KNOWN_TOOLS, spellings=("allowed_tools", "enabled_tools")),
    tools_key(
        "disallowedTools",
        tools.OFFERED,
        tools.KINDS,
        known=_KNOWN_TOOLS,
        denies=True,
        spellings=("disallowed_tools", "disabled_tools"),
    ),
    Key("model", "the model, or an alias for one", ("inherit", "small", "haiku", "sonnet", "opus")),
    Key("color", "the color of its badge", spellings=("badgeColor", "badge_color")),
    Key(
        "reasoning_effort",
        "how hard the model thinks",
        ("none", "minimal", "low", "medium", "high", "xhigh", "max"),
        spellings=("model_reasoning_effort", "effort"),
    ),
    Key("maxTurns", "the most turns that it may take", spellings=("max_turns",)),
    Key("initialPrompt", "its first task, when none is given", spellings=("initial_prompt",)),
    Key("background", "whether it runs in the background", ("true", "false")),
    Key("skills", "skills to load at its start", is_list=True),
    Key("aliases", "other names for it", is_list=True),
    Key("nickname_candidates", "display names for its runs", is_list=True),
    Key("mode", "whether it is a main agent, a subagent or both", ("subagent", "primary", "all")),
    Key("memory", "where it keeps what it learns", ("user", "project", "local")),
    Key("isolation", "how its work is kept apart", ("full", "worktree")),
    Key("mcpServers", "MCP servers, by name or in full", spellings=("mcp_servers",)),
    Key("permissions", "a `default`, and the rule lists `allow`, `ask`, `auto` and `deny`"),
    Key("hooks", "commands to run at events"),
    prose=("prompt", "initialPrompt"),
    powers=("permissions", "hooks", "mcpServers", "memory"),
    enforcer=tools.ENFORCER,
)
_TOML_KEYS = KeyTable(
    *(
        replace(key, spellings=("developer_instructions", "instructions")) if key.name == "prompt" else key
        for key in KEYS.keys
    )
)
_CLI_KEYS = KeyTable(*(replace(key, spellings=()) if key.name.lower().endswith("tools") else key for key in KEYS.keys))
_OTHER_KEYS = KeyPolicy(harmless=permissions.REFUSED_KEYS)
_SERVERS = Shape("a map, or a list of names and maps", (dict, list), lambda value: mcp_entries(value) is not None)
_FOR_SUBAGENTS_ONLY = ("background", "maxTurns", "initialPrompt", "nickname_candidates", "isolation")
TURNS_SUBAGENTS_OFF = "starts with every subagent turned off"
"""For a fault in a plugin. One in any other file stops the session."""


def markdown(data: bytes, *, in_plugin: bool = False) -> ParseResult:
    report = Report("vtcode", data)
    markdown_file = read_markdown(report, DIALECT)
    if markdown_file.document is None:
        return _finish(report, in_plugin=in_plugin)
    fields = Fields(report, markdown_file.document, KEYS)
    agent = _agent(fields)
    prompt = markdown_file.body or fields.text("prompt") or ""
    return _finish(report, _restricted(fields, agent) if in_plugin else agent, prompt, in_plugin=in_plugin)


def plugin(data: bytes) -> ParseResult:
    return markdown(data, in_plugin=True)


def toml(data: bytes) -> ParseResult:
    report = Report("vtcode", data)
    if (document := read_toml(report)) is None:
        return _finish(report)
    fields = Fields(report, document, _TOML_KEYS)
    return _finish(report, _agent(fields), fields.text("prompt") or "")


def command_line(report: Report, document: Document) -> ParseResult:
    fields = Fields(report, document, _CLI_KEYS)
    return report.result(_agent(fields, renames_tools=False), fields.text("prompt") or "")


def place(at: Location, parsed: ParseResult) -> ParseResult:
    """A file in another host's folder rightly uses that host's tool names, so the loss of one is only a note."""
    if at.source.origin == "vtcode" or not parsed.diagnostics:
        return parsed
    softened = (replace(one, severity="info") if one.code == "unknown-tool" else one for one in parsed.diagnostics)
    return replace(parsed, diagnostics=tuple(softened))


def _finish(report: Report, agent: Agent | None = None, prompt: str = "", *, in_plugin: bool = False) -> ParseResult:
    if report.host_objects:
        report.stop_host(TURNS_SUBAGENTS_OFF if in_plugin else NO_START)
    return report.result(agent, prompt)


def _agent(fields: Fields, *, renames_tools: bool = True) -> Agent:
    limits = tools.resolve(_list(fields, "tools"), _list(fields, "disallowedTools") or (), renames=renames_tools)
    _check_tools(fields, limits, renames=renames_tools)
    agent = Agent(
        name=fields.required_text("name"),
        description=fields.required_text("description"),
        tools=limits.allowed,
        disallowed_tools=limits.denied or (),
        model=fields.text("model"),
        color=fields.text("color"),
        reasoning_effort=fields.choice("reasoning_effort", any_case=True),
        max_turns=fields.count("maxTurns", least=0),
        initial_prompt=fields.text("initialPrompt"),
        background=fields.flag("background"),
        skills=_list(fields, "skills") or (),
        aliases=_list(fields, "aliases") or (),
        nickname_candidates=_list(fields, "nickname_candidates") or (),
        mode=fields.choice("mode", any_case=True, severity="error") or "subagent",
        memory=fields.choice("memory", any_case=True, severity="error"),
        isolation=fields.choice("isolation", any_case=True, severity="error"),
        mcp_servers=mcp_entries(fields.optional("mcpServers", _SERVERS, "error")) or (),
        permissions=permissions.read_permissions(fields),
        hooks=read_hooks(fields),
        access=limits.access,
        unknown_tools=limits.unknown,
        extra=fields.extra(),
    )
    agent = as_delegate(agent)
    check_keys(fields, _OTHER_KEYS, agent.access)
    if agent.mode != "subagent":
        for key in filter(None, map(fields.spelling, _FOR_SUBAGENTS_ONLY)):
            cause = f"`{key}` is for subagents, and `mode` is `{agent.mode}`"
            fields.warn_key((key,), "ignored-field", cause, "ignores it in a primary agent", "Remove one of the two")
    return agent


def _list(fields: Fields, name: str) -> list[str] | None:
    key, value = fields.get(name)
    if value is None or isinstance(value, bool):
        return [] if value else None
    if not isinstance(value, str | list):
        fields.check((key,), value, NAMES, "error")
        return None
    items = value.split(",") if isinstance(value, str) else value
    return [text for item in items if isinstance(item, str) and (text := item.strip())]


def _check_tools(fields: Fields, limits: tools.ToolLimits, *, renames: bool) -> None:
    key, written = fields.get("tools")
    if written is False:
        cause = f"`{key}` is false, which counts as no limit"
        fields.warn_key((key,), "unrestricted-tools", cause, "gives the agent every tool", "Write `[]` for none")
    for name in () if limits.all_known else ("tools", "disallowedTools"):
        tools.check_names(fields, name, renames=renames)


def _restricted(fields: Fields, agent: Agent) -> Agent:
    for name, lost in (("hooks", agent.hooks is not None), ("mcpServers", agent.mcp_servers)):
        if lost:
            fields.barred_in_plugin(fields.get(name)[0])
    kept = permissions.restrict_for_plugin(fields, agent.permissions or Permissions())
    return as_delegate(replace(agent, hooks=None, mcp_servers=(), permissions=kept))
