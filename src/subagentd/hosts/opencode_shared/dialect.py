"""How OpenCode reads frontmatter. Invalid YAML is repaired once; after that the file is skipped, or loads bare."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats import frontmatter, json_data, json_spans, regex
from subagentd.formats.document import Document, Fault, Span
from subagentd.formats.frontmatter import USUAL_FENCES
from subagentd.formats.text import bare_returns, line_span
from subagentd.formats.yaml.loader import Failure
from subagentd.hostkit.parsing.markdown import (
    FIRST_LINE_ONLY,
    check_pitfalls,
    explain_failure,
    report_repaired,
    run_on,
    warn_of_unread_limit,
)
from subagentd.hostkit.parsing.report import Report
from subagentd.hosts.opencode_shared import yaml_repair
from subagentd.hosts.opencode_shared.scalars import FLAVOUR

_OPENING = regex.deferred(r"---(?!-)(?P<language>[^\n]*)")
_LOADS_BARE = "loads it as an agent with no settings, whose prompt is the whole text"
_REPAIRS = "has to repair the file"
_FORGETS = ", and loses its keys if it reads the file twice in one run"


class AgentText(Struct, frozen=True):
    """`document` is None when no key is read. After a refusal it contains what the author meant."""

    document: Document | None
    prompt: str


def read(report: Report, data: bytes, *, remembers_failures: bool) -> AgentText:
    """Version 1 remembers text that it failed to parse, as having no frontmatter. It takes that on a second try."""
    text = report.text
    if report.decoded.wide and report.decoded.fault:
        report.warn(replace(report.decoded.fault, code="no-frontmatter"), _LOADS_BARE)
        return AgentText(None, data.decode(errors="replace").strip())
    report.check_encoding(takes_bom=True, replaces_bytes=True)
    if not (opening := _OPENING.match(text)):
        return _without_frontmatter(report)
    closing = text.find("\n---", opening.end())
    span = opening.end(), len(text) if closing < 0 else closing + 1
    body = text[span[1] + 3 :].strip()
    if closing < 0 and "\n" not in text and (endings := bare_returns(text)):
        report.warn(endings, "reads none of its keys")
        return AgentText(None, "")
    language = opening["language"].strip()
    if language.lower() in ("js", "javascript"):
        fault = Fault("syntax", "The frontmatter is JavaScript", "Write it as YAML", line_span(text, 0))
        report.warn(fault, "runs it as code, which may set keys that are not shown")
        return AgentText(None, body)
    if language.lower() not in ("", "yaml", "yml"):
        result = _load_json(text, span) if language == "json" else _unknown_language(text)
        if isinstance(result, Document):
            return AgentText(result, body)
        return _bare(report, [result], span) if remembers_failures else _refuse(report, [result], None)
    loaded = yaml_repair.load(text, span)
    if isinstance(loaded, Failure):
        return _after_failure(report, span, loaded, body, remembers_failures)
    if closing < 0:
        report.warn(_unclosed(text), "takes all of the file for frontmatter, and the prompt is empty")
    if cut := run_on(report, span, loaded):
        report.warn(cut, FIRST_LINE_ONLY)
    check_pitfalls(report, loaded, unique_keys=True)
    return AgentText(loaded, body)


def _load_json(text: str, span: Span) -> Document | Fault:
    source = " " * span[0] + text[slice(*span)]  # padded, so that offsets are those of the file
    data = json_data.load(source, dict[str, Any]) if source.strip() else {}
    if isinstance(data, Fault):
        return data
    document = json_spans.scan(source, data)
    return document if isinstance(document, Fault) else replace(document, data=data)


def _unknown_language(text: str) -> Fault:
    cause = "The text after the opening `---` is taken for the name of a language, and is not `yaml` or `json`"
    return Fault("syntax", cause, "Put `---` on a line of its own", line_span(text, 0))


def _unclosed(text: str) -> Fault:
    remedy = "Add one below the last key, at the left margin"
    return Fault("no-frontmatter", "The frontmatter has no closing `---`", remedy, line_span(text, 0))


def _without_frontmatter(report: Report) -> AgentText:
    parts = frontmatter.split(report.text, USUAL_FENCES)
    assert parts.fault, "the usual fences open no file that OpenCode's do not"
    remedy = "If it is not an agent, move it out of this folder. Otherwise start it with frontmatter"
    return _bare(report, [replace(parts.fault, remedy=remedy) if parts.is_note else parts.fault], parts.yaml)


def _after_failure(report: Report, span: Span, failure: Failure, body: str, remembers_failures: bool) -> AgentText:
    text = report.text
    if failure.fault.code == "too-large":
        return _bare(report, [failure.fault], span)
    meant, faults = explain_failure(report, FLAVOUR, span, failure)
    if span[1] == len(text):
        faults = [_unclosed(text)]
    if failure.is_no_map:
        for fault in faults:
            report.warn(fault, "reads no keys from it")
        warn_of_unread_limit(report, span, "does not apply it")
        return AgentText(None, body)
    if lax := yaml_repair.load_laxly(text, span):
        _report_misreadings(report, faults)
        return AgentText(lax, body)
    repaired = None if report.decoded.bom and remembers_failures else yaml_repair.repair(text, span)
    if repaired is None and remembers_failures:
        return _bare(report, faults, span)
    if not isinstance(repaired, Document):
        return _refuse(report, faults, meant)
    report_repaired(report, faults, run_on(report, span, repaired), _REPAIRS + _FORGETS * remembers_failures)
    check_pitfalls(report, repaired, unique_keys=True)
    return AgentText(repaired, body)


def _report_misreadings(report: Report, faults: list[Fault]) -> None:
    for fault in faults:
        if fault.span and "\t" in report.text[slice(*line_span(report.text, fault.span[0]))]:
            report.warn(fault, "does not count that as indentation")
        else:
            report.warn(replace(fault, code="truncated-value"), "ends the value early, and reads the rest as keys")


def _refuse(report: Report, faults: list[Fault], meant: Document | None) -> AgentText:
    for fault in faults:
        report.refuse(fault)
    return AgentText(meant, "")


def _bare(report: Report, faults: list[Fault], keys: Span | None) -> AgentText:
    for fault in faults:
        if fault.code == "too-large":
            report.refuse(fault)
        else:
            report.warn(fault, _LOADS_BARE)
    if keys and not report.refused:
        warn_of_unread_limit(report, keys, "does not apply it")
    return AgentText(None, report.text.strip())
