"""What Copilot CLI makes of one file. A wrong type in a key that it knows refuses the file; other keys are ignored."""

import re

from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.formats.document import Fault, Replacement, excerpt
from subagentd.formats.frontmatter import Fences
from subagentd.formats.plain import is_texts, texts_in
from subagentd.formats.text import without_crlf
from subagentd.formats.yaml.loader import Flavour
from subagentd.formats.yaml.quoting import quoted
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.key_table import KeyTable, tools_key
from subagentd.hostkit.parsing.markdown import Dialect, read_markdown
from subagentd.hostkit.parsing.report import Finding, Report
from subagentd.hostkit.parsing.shapes import FILLED_TEXT, LIST, MAP, Shape
from subagentd.hostkit.parsing.spelling import near_miss
from subagentd.hostkit.parsing.unknown_keys import KeyPolicy, check_keys
from subagentd.hostkit.planning.settings import range_in
from subagentd.hostkit.powers import github_tools
from subagentd.hostkit.powers.access import FULL_ACCESS, SESSION_TOOLS
from subagentd.hostkit.powers.tool_spelling import split_at_commas, unknown_tools
from subagentd.hostkit.powers.unmatched_tools import built_in_names, report_unmatched
from subagentd.hostkit.powers.written_limits import how_to_rewrite
from subagentd.hostkit.result import ParseResult
from subagentd.hosts.copilot import tools
from subagentd.hosts.copilot.builtins import BUILTIN_NAMES
from subagentd.hosts.copilot.references import note_references
from subagentd.hosts.copilot.scalars import read_scalar
from subagentd.hosts.copilot.servers_and_hooks import read_hooks, read_servers
from subagentd.model import Agent, Key, Severity

_DIALECT = Dialect(
    Flavour(read_scalar, old_line_breaks=True, surrogate_escapes=False, merge_keys=False, collection_keys=True),
    Fences(re.compile(r"---[ \t]*\r?\n"), re.compile(r"\r?\n---[ \t]*(?=\r?\n|\Z)")),
    takes_bom=True,
    skips_notes=True,
    unique_keys=True,
)
_MOST_CHECKED_TOOLS = 200
_BOOLEAN = ("true", "false")
KEYS = KeyTable(
    Key("name", "what the agent is called; without it, its id, which comes from its path"),
    Key("description", "when to hand work to this agent", required=True),
    tools_key("tools", github_tools.BY_PURPOSE.values(), tools.KINDS, known=tools.KINDS),
    Key("model", "the model, or a list of models to try in order"),
    Key("model-policy", "whether another model may stand in", ("preferred", "required")),
    Key("reasoning-effort", "how hard the model thinks"),
    Key("skills", "skills to load at its start", is_list=True),
    Key("disable-model-invocation", "whether only the user may start it", _BOOLEAN),
    Key("user-invocable", "whether the user may start it", _BOOLEAN),
    Key("infer", "the older opposite of `disable-model-invocation`", _BOOLEAN, suggested=False),
    Key("mcp-servers", "a map of MCP servers"),
    Key("hooks", "commands to run at events"),
    Key("github", "the `toolsets` and `permissions` of GitHub's MCP server"),
    Key("strict-tools-list", "whether it gets only the tools that are listed", _BOOLEAN),
    Key("deferred-tool-loading", "whether tools are loaded when they are first needed", _BOOLEAN),
    Key("include-custom-instructions", "whether it gets the repository's instructions", _BOOLEAN),
    powers=("mcp-servers", "hooks", "github"),
    enforcer=github_tools.ENFORCER,
)
_KEPT_IN_EXTRA = ("model-policy", "github", "strict-tools-list", "deferred-tool-loading", "include-custom-instructions")
_FOR_OTHER_COPILOTS = ("target", "metadata", "argument-hint", "handoffs", "agents", "advancedOptions")
_OTHER_KEYS = KeyPolicy(harmless=_FOR_OTHER_COPILOTS)
_BORROWED_KEYS = KeyPolicy(harmless=_FOR_OTHER_COPILOTS, folder_of="claude")
_GITHUB = Shape("a map with `toolsets` or `permissions`", (dict,), keys={"toolsets": LIST, "permissions": MAP})
_MODELS = Shape("a model, or a list of one or more", (str, list), lambda value: value != [], each=FILLED_TEXT)
_TARGETS_VSCODE = regex.deferred(r"""^target:[ \t]+["']?vscode["']?[ \t]*\r?$""", re.MULTILINE)
FOR_VSCODE = "does not load this file, which is meant for VS Code and may work there"


def own(data: bytes) -> ParseResult:
    return _read(data, is_borrowed=False)


def borrowed(data: bytes) -> ParseResult:
    """In another tool's folder, where that tool's keys are no mistake."""
    return _read(data, is_borrowed=True)


def _read(data: bytes, *, is_borrowed: bool) -> ParseResult:
    report = Report("copilot", data)
    file = read_markdown(report, _DIALECT)
    if file.document is None:
        if report.excuse_note():
            report.revise(lambda one: one._replace(effect="skips it, and reports it as a malformed agent"))
        elif _TARGETS_VSCODE.search(report.text):
            _excuse_for_vscode(report)
        return report.result()
    fields = Fields(report, file.document, KEYS, strict=True)
    if report.findings:
        _drop_warnings_on_unread_keys(fields)
    agent = _agent(fields)
    check_keys(fields, _BORROWED_KEYS if is_borrowed else _OTHER_KEYS, agent.access)
    if not (is_borrowed or report.refused):
        note_references(fields, agent)
    if agent.tools is not None and "*" not in agent.tools and not file.body and not report.refused:
        agent = _without_its_limit(fields, agent)
    if report.refused and fields.data.get("target") == "vscode":
        _excuse_for_vscode(report)
    may_narrow = agent.tools is not None and agent.name in ("", *BUILTIN_NAMES)
    tools_range = range_in(report, file.document, ("tools",)) if may_narrow else None
    return report.result(agent, without_crlf(file.body), tools_range)


def _without_its_limit(fields: Fields, agent: Agent) -> Agent:
    """An agent with no prompt is started with every tool, whatever it lists."""
    remedy = "Write its instructions below the frontmatter"
    fields.report.drop(lambda one: one.fault.code == "unknown-tool")
    fields.warn_key(("tools",), "unrestricted-tools", "The prompt is empty", "gives the agent every tool", remedy)
    return replace(agent, access=FULL_ACCESS, unknown_tools=SESSION_TOOLS)


def _excuse_for_vscode(report: Report) -> None:
    report.revise(lambda one: Finding("info", one.fault, FOR_VSCODE) if one.severity == "error" else None)


def _drop_warnings_on_unread_keys(fields: Fields) -> None:
    """A value that YAML misreads, as in `color: #f00`, does no harm under a key that is ignored."""
    starts = [(span[0], path[0]) for path, span in fields.document.key_spans.items() if len(path) == 1]

    def is_unread(fault: Fault) -> bool:
        above = [one for one in starts if fault.span and one[0] <= fault.span[0]]
        return bool(above) and max(above)[1] not in KEYS.key_of

    fields.report.drop(lambda one: one.severity != "error" and is_unread(one.fault))


def _agent(fields: Fields) -> Agent:
    data = fields.data
    for key in data:
        if data[key] is None and key in KEYS.key_of and key not in ("mcp-servers", "description"):
            remedy = "List the tools, or write `[]` for none" if key == "tools" else "Give it one, or remove the key"
            fields.refuse((key,), f"`{key}` has no value", remedy)
    fields.choice("model-policy")
    for key in _KEPT_IN_EXTRA[2:]:
        fields.flag(key)
    fields.optional("github", _GITHUB)
    allowed = _tools(fields)
    return Agent(
        name=fields.required_text("name", trim=False) if data.get("name") not in (None, "") else "",
        description="" if data.get("description") == "" else fields.required_text("description", trim=False),
        tools=allowed,
        model=next(iter(texts_in(fields.optional("model", _MODELS))), None),
        reasoning_effort=fields.text("reasoning-effort"),
        skills=_skills(fields),
        mcp_servers=read_servers(fields),
        hooks=read_hooks(fields),
        mode=_mode(fields),
        access=tools.access(allowed),
        unknown_tools=tools.unknown(allowed) + (("github/*",) if data.get("github") else ()),
        extra=fields.extra(*_KEPT_IN_EXTRA),
    )


def _tools(fields: Fields) -> list[str] | None:
    value = fields.data.get("tools")
    if not (isinstance(value, str) or is_texts(value)):
        if value is not None:
            fields.refuse(
                ("tools",), "`tools` is neither a list of names nor text with commas", how_to_rewrite(fields, "tools")
            )
        return None
    names: list[str] = split_at_commas(value) if isinstance(value, str) else value
    if "*" not in names:
        _check_unmatched(fields, names)
        _check_server_tools(fields, names)
    return None if set(names) == {"*"} else names


def _check_server_tools(fields: Fields, names: list[str]) -> None:
    """`db/execute` also gives the shell. Nothing is said where another name gives as much."""
    intended = tools.access([name for name in names if not tools.is_of_a_server(name)])

    def is_as_meant(name: str) -> bool:
        return tools.kind_of_tool(name) in (None, *intended)

    for tool in unknown_tools(fields, "tools", is_as_meant):
        kind = tools.kind_of_tool(tool.name)
        cause = f"{excerpt(tool.name)} ends in the name of a built-in tool"
        remedy = "Write the server's name with `/*`, and list its tools under that server's own `tools`"
        # Reading is the least that an agent is for.
        severity: Severity = "info" if kind == "read" else "warning"
        effect = "also lets the agent " + ("run commands" if kind == "run" else f"{kind} files")
        fields.report.add(severity, Fault("unrestricted-tools", cause, remedy, tool.span), effect)


def _check_unmatched(fields: Fields, names: list[str]) -> None:
    """A name that looks like no built-in tool may be an MCP server, or one of its tools."""
    distinct = list(dict.fromkeys(names))
    lost = [name for name in distinct[:_MOST_CHECKED_TOOLS] if tools.gives_nothing(name) or _is_a_slip(name)]
    leaves_none = lost == distinct and fields.data.get("target") != "vscode"
    is_shared = not leaves_none and not any(_is_a_slip(name) or "(" in name for name in lost)
    report_unmatched(
        fields, lost, "That is fine in a file that VS Code reads too" if is_shared else None, leaves_none=leaves_none
    )


def _is_a_slip(name: str) -> bool:
    return not tools.may_match(name) and bool(
        near_miss(name, tuple(github_tools.BY_PURPOSE.values())) or name in built_in_names()
    )


def _skills(fields: Fields) -> list[str]:
    value = fields.data.get("skills")
    if value is None or is_texts(value):
        return value or []
    span, fix = fields.span(("skills",)), None
    if isinstance(value, str):
        fix = Replacement("Make `skills` a list", span, f"[{', '.join(map(quoted, split_at_commas(value)))}]")
    fields.report.refuse(Fault("invalid-field", "`skills` is not a list of names", "Write it as `[a, b]`", span, fix))
    return []


def _mode(fields: Fields) -> str:
    user_only, inferred, invocable = map(fields.flag, ("disable-model-invocation", "infer", "user-invocable"))
    if user_only or ("disable-model-invocation" not in fields.data and "infer" in fields.data and not inferred):
        return "primary"
    return "subagent" if "user-invocable" in fields.data and not invocable else "all"
