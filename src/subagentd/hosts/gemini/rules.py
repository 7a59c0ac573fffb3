"""What Gemini CLI makes of one file: a local agent, a remote one, or a list of remote ones."""

import codecs
import hashlib
import re
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.formats.document import Document, Fault, KeyPath, Span, cite
from subagentd.formats.plain import kind_of, plain
from subagentd.hostkit.parsing.fields import Fields, mcp_entries
from subagentd.hostkit.parsing.markdown import read_markdown
from subagentd.hostkit.parsing.models import warn_of_claude_alias
from subagentd.hostkit.parsing.placeholders import check_prompt, unfilled
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.parsing.shapes import COUNT, TEXT, URL, choice
from subagentd.hostkit.parsing.unknown_keys import check_keys
from subagentd.hostkit.powers.access import access_of
from subagentd.hostkit.powers.written_limits import read_limit
from subagentd.hostkit.result import ParseResult
from subagentd.hosts.gemini.connections import REMOTE_AUTH, SERVERS, check_credentials
from subagentd.hosts.gemini.dialect import DIALECT, LIST_KEY
from subagentd.hosts.gemini.keys import LOCAL_KEYS, OTHER_KEYS, REMOTE_KEYS
from subagentd.hosts.gemini.shapes import JSON, NUMBER
from subagentd.hosts.gemini.tools import KINDS, offered, read_tools, unknown
from subagentd.model import Agent

_NAME = regex.deferred(r"[a-z0-9_-]+")
_PLACEHOLDER = regex.deferred(r"\$\{(\w++)\}", re.ASCII)
_ALWAYS_FILLED = ("today", "activeModel", "cliVersion")
_OF_FILE, _OF_GENERALIST = ("query", *_ALWAYS_FILLED), ("request", *_ALWAYS_FILLED)
_LOCAL = {
    "kind": choice("local", "remote"),
    "display_name": TEXT,
    "model": TEXT,
    "temperature": NUMBER,
    "max_turns": COUNT,
    "timeout_mins": COUNT,
    "mcp_servers": SERVERS,
}
_CARDS = {"agent_card_url": URL, "agent_card_json": JSON}
_REMOTE = {"kind": choice("remote"), "description": TEXT, "display_name": TEXT, "auth": REMOTE_AUTH, **_CARDS}
_UNDESCRIBED = "A remote agent, which its card describes"


class Identity(Struct, frozen=True, gc=False):
    """A definition's `details`."""

    hash: str
    """What Gemini CLI records when the user approves it."""
    is_remote: bool


class _EntryFields(Fields):
    """One entry of a list. A fault that has no key of its own is placed at the entry's start."""

    def span(self, path: KeyPath, *, of_key: bool = False) -> Span:
        start = self.document.value_spans.get((), (0, 0))[0]
        return super().span(path, of_key=of_key) if path else (start, start + 1)


def markdown(data: bytes) -> ParseResult:
    report = Report("gemini", data)
    markdown_file = read_markdown(report, DIALECT)
    document = markdown_file.document
    if document is None or not (document.data or document.whole):
        parsed = report.result()
    elif isinstance(document.data.get(LIST_KEY), list):
        parsed = _remote_list(report, document)
    elif _is_remote(document.data):
        agent, identity = _remote(Fields(report, document, REMOTE_KEYS, strict=True))
        parsed = report.result(agent, details=identity)
    else:
        agent = _local(Fields(report, document, LOCAL_KEYS, strict=True))
        check_prompt(report, markdown_file.body, _PLACEHOLDER, _OF_FILE)
        if report.decoded.fault:  # the host hashes the decoded text
            data = codecs.BOM_UTF8 * report.decoded.bom + report.text.encode()
        parsed = report.result(agent, markdown_file.body, Identity(hashlib.sha256(data).hexdigest(), False))
    return parsed


def _is_remote(data: dict[str, Any]) -> bool:
    kind = data.get("kind")
    return kind == "remote" or (kind != "local" and any(key in data for key in _CARDS))


def _local(fields: Fields) -> Agent:
    data = fields.data
    name, description = _name(fields), fields.required_text("description", trim=False)
    fields.check_all(_LOCAL)
    _check_description(fields, description)
    if data.get("model") != "inherit":
        warn_of_claude_alias(fields)
    tools = read_tools(fields)
    check_keys(fields, OTHER_KEYS)
    if fields.report.refused:
        return Agent(name=name, description=description)
    return Agent(
        name=name,
        description=description,
        tools=tools,
        model=data.get("model") or None,
        max_turns=min(int(data["max_turns"]), 2**53) if "max_turns" in data else None,
        mcp_servers=mcp_entries(data.get("mcp_servers")) or (),
        access=access_of(offered(tools), KINDS),
        unknown_tools=unknown(tools),
        extra={key: plain(data[key]) for key in ("display_name", "temperature", "timeout_mins") if key in data},
    )


def _check_description(fields: Fields, description: str) -> None:
    """Every description is part of `generalist`'s prompt."""
    if found := next((one for one in _PLACEHOLDER.finditer(description) if one[1] not in _OF_GENERALIST), None):
        fault = unfilled("invalid-field", found, "`description`", fields.span(("description",)))
        fields.report.warn(fault, "fails at every start of its built-in `generalist`")


def _name(fields: Fields) -> str:
    name = fields.required_text("name", trim=False)
    if name and not _NAME.fullmatch(name):
        meant = "-".join(name.lower().split())
        is_plain = _NAME.fullmatch(meant) and meant[0].isalpha() and meant not in ("true", "false", "null")
        cause, remedy = "`name` contains a character that is not allowed", "Use only `a-z`, `0-9`, `-` and `_`"
        fields.refuse(("name",), cause, remedy, write=meant if is_plain else None)
    return name


def _remote(fields: Fields) -> tuple[Agent, Identity | None]:
    data = fields.data
    name = _name(fields)
    fields.check_all(_REMOTE)
    check_credentials(fields)
    for key in fields.unknown_keys():
        if read_limit(key, data[key]):
            fields.explained.add(key)
            cause, remedy = f"A remote agent cannot have {cite(key)}", "Set the limit on its server, and then remove it"
            fields.refuse_key((key,), cause, remedy, "unknown-field")
    check_keys(fields, OTHER_KEYS)
    cards = [key for key in _CARDS if key in data]
    if len(cards) > 1:
        fields.refuse((cards[1],), "Both `agent_card_url` and `agent_card_json` are given", "Remove one")
    elif not cards and fields.document.whole:
        fields.refuse((), "A remote agent needs `agent_card_url` or `agent_card_json`", "Add one", "missing-field")
    if fields.report.refused:
        return Agent(name=name, description=""), None
    extra = {"kind": "remote"} | {key: plain(data[key]) for key in ("display_name", "auth", *cards) if key in data}
    approved_as = data.get("agent_card_url") or hashlib.sha256(data["agent_card_json"].encode()).hexdigest()
    agent = Agent(name=name, description=data.get("description") or _UNDESCRIBED, extra=extra)
    return agent, Identity(approved_as, True)


def _remote_list(report: Report, document: Document) -> ParseResult:
    items = document.data[LIST_KEY]
    if not items:
        empty = Fault("missing-field", "The list is empty", "Add a remote agent", document.value_spans.get((LIST_KEY,)))
        report.warn(empty, "loads nothing from this file")
    results: dict[str, ParseResult] = {}
    parts = document.parts()
    for at, item in enumerate(items):
        entry = replace(parts.get((LIST_KEY, at)) or Document(), data=item if isinstance(item, dict) else {})
        fields = _EntryFields(report, entry, REMOTE_KEYS, strict=True)
        if not isinstance(item, dict):
            fields.refuse((), f"An entry of the list is {kind_of(item)}", "Write each as a remote agent's keys")
        elif not _is_remote(item) and item.keys() <= LOCAL_KEYS.key_of.keys():
            fields.refuse((), "A list may contain only remote agents", "Give this local agent a file of its own")
        else:
            agent, identity = _remote(fields)
            span = fields.span(("name",))
            if agent.name in results and not report.refused:
                cause = f"An earlier entry also has the name {cite(agent.name)}"
                report.warn(Fault("name-collision", cause, "Rename or remove one", span), "skips this one")
            result = ParseResult(agent, name=agent.name, name_range=report.lines.range(span), details=identity)
            results.setdefault(agent.name, result)
    first, *more = results.values() or [ParseResult()]
    whole = report.result(first.agent, details=first.details)
    return whole if report.refused else replace(whole, name_range=first.name_range, more=tuple(more))
