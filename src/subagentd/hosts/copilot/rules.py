"""What Copilot CLI makes of one file. A wrong type in a key that it knows refuses the file; other keys are ignored."""

import re
from typing import Any

from subagentd.catalog import TITLES
from subagentd.formats.document import Fault, Replacement, excerpt
from subagentd.formats.frontmatter import Fences
from subagentd.formats.text import without_crlf
from subagentd.formats.yaml.loader import Flavour
from subagentd.formats.yaml.quoting import quoted
from subagentd.hostkit.access import FULL_ACCESS, access_of
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.key_table import KeyTable
from subagentd.hostkit.markdown import Dialect, read_markdown
from subagentd.hostkit.report import Finding, Report
from subagentd.hostkit.result import ParseResult
from subagentd.hostkit.spelling import letters
from subagentd.hostkit.vocabulary import foreign_key
from subagentd.hosts.copilot import tools
from subagentd.hosts.copilot.servers_and_hooks import is_texts, read_hooks, read_servers
from subagentd.model import Agent, Key

_DIALECT = Dialect(
    Flavour(surrogate_escapes=False, merge_keys=False),
    Fences(re.compile(r"---[ \t]*\r?\n"), re.compile(r"\n---[ \t]*(?=\r?\n|\Z)")),
    takes_bom=True,
    skips_notes=True,
    unique_keys=True,
)
_BOOLEAN = ("true", "false")
KEYS = KeyTable(
    Key("name", "what the agent is called; without it, its id, which comes from its path"),
    Key("description", "when to hand work to this agent", required=True),
    Key("tools", "the only tools that it may use", tuple(tools.BY_PURPOSE.values()), is_list=True),
    Key("model", "the model, or a list of models to try in order"),
    Key("model-policy", "whether another model may stand in", ("preferred", "required")),
    Key("reasoning-effort", "how hard the model thinks"),
    Key("skills", "skills to load at its start", is_list=True),
    Key("disable-model-invocation", "whether only the user may start it", _BOOLEAN),
    Key("user-invocable", "whether the user may start it", _BOOLEAN),
    Key("infer", "the older opposite of `disable-model-invocation`", _BOOLEAN),
    Key("mcp-servers", "a map of MCP servers"),
    Key("hooks", "commands to run at events"),
    Key("github", "the `toolsets` and `permissions` of GitHub's MCP server"),
    Key("strict-tools-list", "whether it gets only the tools that are listed", _BOOLEAN),
    Key("deferred-tool-loading", "whether tools are loaded when they are first needed", _BOOLEAN),
    Key("include-custom-instructions", "whether it gets the repository's instructions", _BOOLEAN),
    powers=("mcp-servers", "hooks", "github"),
)
_KEPT_IN_EXTRA = ("model-policy", "github", "strict-tools-list", "deferred-tool-loading", "include-custom-instructions")
_FOR_OTHER_COPILOTS = ("target", "metadata", "argument-hint", "handoffs", "agents", "advancedOptions")
_TOOL_LIMITS = ("allowedtools", "disallowedtools")
_TARGETS_VSCODE = re.compile(r"""^target:[ \t]+["']?vscode["']?[ \t]*\r?$""", re.MULTILINE)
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
        if not report.excuse_note() and _TARGETS_VSCODE.search(report.text):
            _excuse_for_vscode(report)
        return report.result()
    fields = Fields(report, file.document, KEYS, strict=True)
    if report.findings:
        _drop_warnings_on_unread_keys(fields)
    agent = _agent(fields)
    _check_unknown_keys(fields, is_borrowed=is_borrowed)
    if report.refused and fields.data.get("target") == "vscode":
        _excuse_for_vscode(report)
    return report.result(agent, without_crlf(file.body))


def _excuse_for_vscode(report: Report) -> None:
    report.revise(lambda one: Finding("info", one.fault, FOR_VSCODE) if one.severity == "error" else None)


def _drop_warnings_on_unread_keys(fields: Fields) -> None:
    """A value that YAML misreads, as in `color: #f00`, does no harm under a key that is ignored."""
    starts = [(span[0], path[0]) for path, span in fields.document.key_spans.items() if len(path) == 1]

    def is_unread(fault: Fault) -> bool:
        above = [one for one in starts if fault.span and one[0] <= fault.span[0]]
        return bool(above) and max(above)[1] not in KEYS.key_of

    fields.report.revise(lambda one: None if one.severity != "error" and is_unread(one.fault) else one)


def _agent(fields: Fields) -> Agent:
    data = fields.data
    for key in data:
        if data[key] is None and key in KEYS.key_of and key not in ("mcp-servers", "description"):
            fields.refuse((key,), f"`{key}` has no value", "Give it one, or remove the key")
    fields.choice("model-policy")
    for key in _KEPT_IN_EXTRA[2:]:
        fields.flag(key)
    _check_github(fields)
    allowed = _tools(fields)
    return Agent(
        name=fields.required_text("name", trim=False) if data.get("name") not in (None, "") else "",
        description="" if data.get("description") == "" else fields.required_text("description", trim=False),
        tools=allowed,
        model=_model(fields),
        reasoning_effort=fields.text("reasoning-effort"),
        skills=_skills(fields),
        mcp_servers=read_servers(fields),
        hooks=read_hooks(fields),
        mode=_mode(fields),
        access=FULL_ACCESS if allowed is None or "*" in allowed else access_of(map(str.lower, allowed), tools.KINDS),
        extra=fields.extra(*_KEPT_IN_EXTRA),
    )


def _split(text: str) -> list[str]:
    return [name for item in text.split(",") if (name := item.strip())]


def _tools(fields: Fields) -> list[str] | None:
    value = fields.data.get("tools")
    if not (isinstance(value, str) or is_texts(value)):
        if value is not None:
            fields.refuse(("tools",), "`tools` is neither a list of names nor text with commas", "Write it as `[a, b]`")
        return None
    names: list[str] = _split(value) if isinstance(value, str) else value
    # Any other unknown name may be VS Code's, or an MCP server's.
    if lost := next((name for name in names if _is_a_tool_with_more(name)), None):
        cause = f"{excerpt(lost)} matches no tool, because names take no specifier and are split only at commas"
        fault = Fault("unknown-tool", cause, "Write each tool's plain name", fields.span(("tools",)))
        fields.report.add("info", fault, "gives the agent no tool for it")
    return None if set(names) == {"*"} else names


def _is_a_tool_with_more(name: str) -> bool:
    first = name.partition("(")[0].partition(" ")[0]
    return first != name and first.lower() in tools.KINDS


def _model(fields: Fields) -> str | None:
    value: Any = fields.data.get("model")
    if is_texts(value) and value and all(value):
        return str(value[0])
    if value is None or isinstance(value, str):
        return value
    fields.refuse(("model",), "`model` is neither text nor a list of one or more models", "Name a model, or remove it")
    return None


def _skills(fields: Fields) -> list[str]:
    value = fields.data.get("skills")
    if value is None or is_texts(value):
        return value or []
    span, fix = fields.span(("skills",)), None
    if isinstance(value, str):
        fix = Replacement("Make `skills` a list", span, f"[{', '.join(map(quoted, _split(value)))}]")
    fields.report.refuse(Fault("invalid-field", "`skills` is not a list of names", "Write it as `[a, b]`", span, fix))
    return []


def _mode(fields: Fields) -> str:
    user_only, inferred, invocable = map(fields.flag, ("disable-model-invocation", "infer", "user-invocable"))
    if user_only or ("disable-model-invocation" not in fields.data and "infer" in fields.data and not inferred):
        return "primary"
    return "subagent" if "user-invocable" in fields.data and not invocable else "all"


def _check_github(fields: Fields) -> None:
    github = fields.data.get("github")
    if github is not None and not isinstance(github, dict):
        fields.wrong_type("github", "a map with `toolsets` or `permissions`")
        return
    for key, kind, words in (("toolsets", list, "a list"), ("permissions", dict, "a map")):
        if github and key in github and not isinstance(github[key], kind):
            fields.refuse(("github", key), f"`github.{key}` is not {words}", "Make it one")


def _check_unknown_keys(fields: Fields, *, is_borrowed: bool) -> None:
    for key in fields.unknown_keys():
        if key in fields.explained or key in _FOR_OTHER_COPILOTS:
            continue
        owner, is_limit = foreign_key(key, "copilot"), letters(key[:99]) in _TOOL_LIMITS
        if is_borrowed and owner == TITLES["claude"] and not is_limit:
            continue
        cause = f"{excerpt(key)} is {owner}'s key" if owner else f"{excerpt(key)} is not a known key"
        if is_limit:
            _check_lost_limit(fields, key, cause)
        elif (meant := KEYS.suggest(key)) and meant not in fields.data:
            fields.report.warn(fields.rename("unknown-field", key, meant, cause), "ignores it")


def _check_lost_limit(fields: Fields, key: str, cause: str) -> None:
    """Nothing is said where `tools` withholds as much."""
    granted, listed = _families(fields.data.get("tools", "*")), _families(fields.data[key])
    remedy = "List only the tools that it may use in `tools`"
    if letters(key[:99]) == "disallowedtools":
        if granted and listed and ("*" in granted | listed or granted & listed):
            fields.warn_key((key,), "unrestricted-tools", cause, "gives the agent the tools that it names", remedy)
    elif "tools" not in fields.data:
        fields.report.warn(fields.rename("unrestricted-tools", key, "tools", cause), "gives the agent every tool")
    elif granted - listed and "*" not in listed:
        fields.warn_key((key,), "unrestricted-tools", cause, "gives the agent tools that it leaves out", remedy)


def _families(value: Any) -> set[str]:
    listed = _split(value) if isinstance(value, str) else value if is_texts(value) else []
    return {tools.FAMILIES.get(word, word) for name in listed if (word := name.partition("(")[0].lower())}
