"""What VS Code makes of one file. No key is required, and a value of the wrong shape is ignored."""

from subagentd.formats.plain import texts_in
from subagentd.formats.text import without_crlf
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.handoffs import note_handoffs
from subagentd.hostkit.parsing.hooks import read_groups
from subagentd.hostkit.parsing.key_table import KeyTable, tools_key
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import LIST, MAP
from subagentd.hostkit.parsing.unknown_keys import KeyPolicy, check_keys
from subagentd.hostkit.planning.settings import range_in
from subagentd.hostkit.powers import github_tools
from subagentd.hostkit.powers.unmatched_tools import report_unmatched
from subagentd.hostkit.powers.written_limits import how_to_rewrite
from subagentd.hostkit.result import ParseResult, named
from subagentd.hostkit.sources import Location
from subagentd.hosts.vscode import reading, tools
from subagentd.model import Agent, HookGroup, Key

AGENT_SUFFIXES = (".agent.md", ".chatmode.md")
_BOOLEAN = ("true", "false")
KEYS = KeyTable(
    Key("name", "what the agent is called; without it, the file's name"),
    Key("description", "when to hand work to this agent"),
    Key("argument-hint", "the hint that the chat box shows"),
    tools_key("tools", github_tools.BY_PURPOSE.values(), tools.KINDS, known=tools.KNOWN),
    Key("model", "the model, or a list of models to try in order"),
    Key("agents", "the only subagents that it may call, or `*` for all", is_list=True),
    Key("user-invocable", "whether the user may start it", _BOOLEAN),
    Key("disable-model-invocation", "whether only the user may start it", _BOOLEAN),
    Key("infer", "the older opposite of `disable-model-invocation`", _BOOLEAN, suggested=False),
    Key("target", "which product the file is written for", ("vscode", "github-copilot")),
    Key("handoffs", "buttons that pass the chat on, each with `label`, `agent` and `prompt`"),
    Key("hooks", "commands to run at events, if `chat.useCustomAgentHooks` is on"),
    Key("advancedOptions", "options for the Copilot extension", suggested=False),
    powers=("hooks", "agents"),
    enforcer=github_tools.ENFORCER,
)
_KEPT_IN_EXTRA = ("argument-hint", "agents", "target", "handoffs", "advancedOptions")
_OTHER_KEYS = KeyPolicy()
_CLAUDE_KEYS = KeyPolicy(folder_of="claude")
_CLAUDE_MODELS = {
    "sonnet": "Claude Sonnet 4.5 (copilot)",
    "opus": "Claude Opus 4.6 (copilot)",
    "haiku": "Claude Haiku 4.5 (copilot)",
}


def own(data: bytes) -> ParseResult:
    return _read(data, is_claudes=False)


def claudes(data: bytes) -> ParseResult:
    """In a `.claude/agents` folder, where it translates the names of tools and models."""
    return _read(data, is_claudes=True)


def place(at: Location, parsed: ParseResult) -> ParseResult:
    if parsed.name:
        return parsed
    name = at.steps[-1]
    return named(parsed, name.removesuffix(next(filter(name.endswith, AGENT_SUFFIXES), ".md")) or name)


def _read(data: bytes, *, is_claudes: bool) -> ParseResult:
    report = Report("vscode", data)
    document, prompt = reading.read(report)
    fields = Fields(report, document, KEYS)
    if fields.data.get("name") == "":
        fields.warn_key(("name",), "invalid-field", "`name` is empty", "lists the agent without one", "Give it a value")
    if fields.data.get("agents"):
        fields.optional("agents", LIST)
    allowed, models = _tools(fields, is_claudes=is_claudes), texts_in(fields.data.get("model"))
    agent = Agent(
        name=fields.text("name") or "",
        description=fields.text("description") or "",
        tools=allowed,
        model=next(filter(None, map(_CLAUDE_MODELS.get, models)) if is_claudes else iter(models), None),
        hooks=_hooks(fields),
        mode=_mode(fields),
        access=tools.access(allowed),
        unknown_tools=tools.unknown(allowed),
        extra=fields.extra(*_KEPT_IN_EXTRA),
    )
    check_keys(fields, _CLAUDE_KEYS if is_claudes else _OTHER_KEYS, agent.access)
    note_handoffs(fields)
    hooks_range = range_in(report, document, ("hooks",))
    return report.result(agent, without_crlf(prompt), hooks_range, is_bare=not document.data)


def _tools(fields: Fields, *, is_claudes: bool) -> list[str] | None:
    value = fields.data.get("tools")
    if isinstance(value, dict):
        remedy = how_to_rewrite(fields, "tools")
        fields.warn(("tools",), "unrestricted-tools", "`tools` is a map", reading.EVERY_TOOL, remedy)
    if not isinstance(value, str | list):
        return None
    names = tools.split(value) if isinstance(value, str) else list(filter(None, texts_in(value)))
    if is_claudes:
        given = [tool for name in names for tool in tools.FROM_CLAUDE.get(name, ())]
        lost = [name for name in names if name not in tools.FROM_CLAUDE]
        plain_names = "In this folder it takes only Claude Code's plain names, such as `Read`, `Edit` and `Bash`"
        report_unmatched(fields, lost, plain_names, leaves_none=not given)
        return given
    lost = list(filter(tools.gives_nothing, names))
    advice = "Remove `tools` to allow every tool" if lost == ["*"] else None
    is_for_it = fields.data.get("target") != "github-copilot"
    report_unmatched(fields, lost, advice, leaves_none=is_for_it and lost == names)
    return names


def _flag(fields: Fields, key: str) -> bool | None:
    value = fields.data.get(key)
    if value not in (None, *_BOOLEAN):
        cause, meant = f"`{key}` is not exactly `true` or `false`", str(value).lower()
        write = meant if meant in _BOOLEAN else None
        fields.warn((key,), "ignored-field", cause, "ignores it", "Write one of those", write=write)
    return value == "true" if value in _BOOLEAN else None


def _mode(fields: Fields) -> str:
    inferred, user_only, invocable = (
        _flag(fields, key) for key in ("infer", "disable-model-invocation", "user-invocable")
    )
    if user_only if inferred is None else not inferred:
        return "primary"
    return "subagent" if invocable is False else "all"


def _hooks(fields: Fields) -> dict[str, list[HookGroup]] | None:
    events = (fields.data.get("hooks") and fields.optional("hooks", MAP)) or {}
    lists = ((event, entries) for event, entries in events.items() if isinstance(entries, list))
    return {event: read_groups(entries, takes_bare_hooks=True) for event, entries in lists} or None
