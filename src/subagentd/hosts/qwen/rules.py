"""What Qwen Code makes of one file."""

import re

from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.formats.document import Fault, cite
from subagentd.formats.text import unix_newlines
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.markdown import read_markdown
from subagentd.hostkit.parsing.placeholders import check_prompt
from subagentd.hostkit.parsing.report import Finding, Report
from subagentd.hostkit.parsing.unknown_keys import KeyPolicy, check_keys
from subagentd.hostkit.result import ParseResult
from subagentd.hosts.qwen import javascript, options, tools
from subagentd.hosts.qwen.dialect import DIALECT, UNREADABLE
from subagentd.hosts.qwen.keys import EXECUTION_KEYS, KEYS
from subagentd.model import Agent

BLOCKS_NAME = "blocks its name"
"""The `details` of a refused file that says where its agent runs."""

_NAME = regex.deferred(r"[\w-]+")
_PLACEHOLDER = regex.deferred(r"\$\{([A-Za-z_]\w*+)\}", re.ASCII)
_LIKE_A_PROMPT = regex.deferred(
    r"^(?:You are |You're |Your (?:role|job|task) is |Act as |你是|#+ (?:Role|Persona|System prompt)\b)"
    r"|\A# .* Agent\s*$",
    re.MULTILINE | re.IGNORECASE,
)
_HEAD = 2000
_RESERVED = ("self", "system", "user", "model", "tool", "config", "default", "main")
_OTHER_KEYS = KeyPolicy(foreign="info")
_SHORTEST_PROMPT = 10
_KEPT_IN_EXTRA = ("approvalMode", "permissionMode", "modelConfig", "runConfig", *EXECUTION_KEYS)


def markdown(data: bytes) -> ParseResult:
    report = Report("qwen", data)
    markdown_file = read_markdown(report, DIALECT)
    if markdown_file.document is None:
        if report.excuse_note() and _LIKE_A_PROMPT.search(report.text, 0, _HEAD):
            report.revise(_as_bare_prompt)
        return report.result()
    fields = Fields(report, markdown_file.document, KEYS)
    of_syntax = len(report.findings)
    agent = _agent(fields)
    check_keys(fields, _OTHER_KEYS)
    _drop_consequences(report, of_syntax)
    prompt = unix_newlines(markdown_file.body)
    if javascript.length(prompt[:_SHORTEST_PROMPT]) < _SHORTEST_PROMPT:
        cause, end = f"The prompt has fewer than {_SHORTEST_PROMPT} characters", len(report.text.rstrip())
        span = end - (len(markdown_file.body) or len("---")), end
        report.refuse(Fault("missing-field", cause, "Write the instructions below the closing `---`", span))
    check_prompt(report, markdown_file.body, _PLACEHOLDER, known=("task_prompt", "hook_context"))
    has_fences = not any(fault.code == "no-frontmatter" for _, fault, _ in report.findings)
    if not (report.refused and has_fences and any(key in fields.data for key in EXECUTION_KEYS)):
        return report.result(agent, prompt)
    effect = "does not load this file, nor any agent of its name that ranks lower"
    report.revise(lambda one: one._replace(effect=effect) if one.severity == "error" else one)
    return report.result(agent, details=BLOCKS_NAME)


def _as_bare_prompt(one: Finding) -> Finding:
    if one.fault.code != "no-frontmatter":
        return one
    fault = replace(one.fault, cause="The file reads like an agent's prompt, but has no frontmatter")
    return Finding("warning", fault, "skips it")


def _drop_consequences(report: Report, of_syntax: int) -> None:
    """Where the first faults say that a key is misread, its odd value needs no warning of its own."""
    causes = report.findings[:of_syntax]
    spans = [fault.span for level, fault, _ in causes if level == "warning" and fault.span]

    def follows(one: Finding) -> bool:
        return one not in causes and any(start <= (one.fault.span or (-1,))[0] < end for start, end in spans)

    report.drop(lambda one: one.severity != "error" and follows(one))


def _agent(fields: Fields) -> Agent:
    options.refuse_maps(fields)
    name, description = _name(fields), _required_text(fields, "description")
    allowed, disallowed = tools.read_tools(fields), tools.read_disallowed(fields)
    options.check_approval(fields)
    options.check_execution(fields)
    return Agent(
        name=name,
        description=description,
        tools=allowed,
        disallowed_tools=disallowed or (),
        model=options.read_model(fields),
        color=options.read_color(fields),
        max_turns=options.read_max_turns(fields),
        mcp_servers=options.read_mcp_servers(fields) or (),
        hooks=options.read_hooks(fields),
        background=options.read_background(fields),
        access=None if "executor" in fields.data else tools.access(fields, allowed, disallowed),
        unknown_tools=tools.unknown(allowed, disallowed),
        extra={key: value for key, value in fields.extra(*_KEPT_IN_EXTRA).items() if value is not UNREADABLE},
    )


def _required_text(fields: Fields, key: str) -> str:
    """Untrimmed. A value of another type is made text."""
    if key in fields.explained:
        return ""
    value = fields.data.get(key)
    if value is None and (key,) in fields.document.key_spans:
        fields.refuse((key,), f"`{key}` is empty", "Give it a value")
    elif value is None:
        fields.required_text(key)
    elif not (text := javascript.to_string(value)).strip():
        fields.refuse((key,), f"`{key}` is blank", "Give it a value")
    else:
        if isinstance(value, list):
            effect = "joins its items with commas"
            fields.warn_key((key,), "invalid-field", f"`{key}` is a list", effect, "Put it in quotes")
        return text
    return ""


def _name(fields: Fields) -> str:
    written = _required_text(fields, "name")
    if not (name := written.strip()):
        return written
    if not _NAME.fullmatch(name):
        meant = "-".join(name.split())
        cause, remedy = "`name` contains a character that is not allowed", "Use only letters, digits, `-` and `_`"
        fields.refuse(("name",), cause, remedy, write=meant if _NAME.fullmatch(meant) else None)
    elif not 2 <= javascript.length(name) <= 50:
        fields.refuse(("name",), "`name` does not have 2 to 50 characters", "Choose another")
    elif name != name.strip("-_"):
        fields.refuse(("name",), "`name` starts or ends with `-` or `_`", "Put a letter or digit at both ends")
    elif name.lower() in _RESERVED:
        fields.refuse(("name",), f"The name {cite(name)} is reserved", "Choose another")
    elif name != written:
        fields.warn_key(("name",), "invalid-field", "`name` has spaces around it", "keeps them", "Remove them")
    return written
