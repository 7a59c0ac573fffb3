"""Say why a value has the wrong type, with a fix where the intent is plain. What follows is left to the caller."""

import re
from typing import Any

from msgspec.structs import replace

from subagentd.formats.document import Fault, KeyPath, Replacement, cite, excerpt
from subagentd.formats.plain import kind_of
from subagentd.formats.text import line_span
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.spelling import letters, near_miss, one_of

_YES_OR_NO = {
    **dict.fromkeys(("true", "yes", "on", "allow"), "true"),
    **dict.fromkeys(("false", "no", "off", "deny"), "false"),
}
_ONE_LINE = re.compile(r"[^\r\n*&!][^\r\n]*")


def label(path: KeyPath) -> str:
    """A key, or a tool below one. A pattern is left out, since it may contain anything."""
    shown = cite(".".join(map(str, path[:2])))
    return f"A rule of {shown}" if path[2:] else shown


def written(fields: Fields, path: KeyPath) -> str | None:
    """A value's own text, if that is one line with no anchor, alias or tag."""
    span = fields.document.value_spans.get(path)
    match = span and _ONE_LINE.fullmatch(fields.report.text, *span)
    return match[0] if match else None


def refuse(fields: Fields, path: KeyPath, cause: str, remedy: str, correction: str | None = None) -> None:
    report, span = fields.report, fields.span(path)
    # A pitfall on this line, such as ` #` or curly quotes, is the real cause.
    for severity, pitfall, _ in report.findings:
        is_pitfall = severity == "warning" and pitfall.fix and pitfall.code in ("truncated-value", "invalid-field")
        if is_pitfall and pitfall.span and span[0] <= pitfall.span[0] <= line_span(report.text, span[0])[1]:
            report.refuse(replace(pitfall, code="invalid-field"), instead_of=pitfall)
            return
    fix = Replacement(f"Write {cite(correction)}", span, correction) if correction and written(fields, path) else None
    report.refuse(Fault("invalid-field", cause, remedy, span, fix))


def refuse_type(fields: Fields, path: KeyPath, value: Any, wanted: str, correction: str | None = None) -> None:
    if isinstance(value, str) and (written(fields, path) or "").startswith("{"):
        cause = f"{label(path)} becomes text when the invalid YAML on another line is repaired"
        refuse(fields, path, cause, "Fix that line")
        return
    remedy = f"Remove it, or make it {wanted}" if value is None else f"Make it {wanted}"
    refuse(fields, path, f"{label(path)} is {kind_of(value)}", remedy, correction)


def refuse_flag(fields: Fields, path: KeyPath, value: Any) -> None:
    correction = _YES_OR_NO.get(value.lower()) if isinstance(value, str) else None
    refuse_type(fields, path, value, "`true` or `false`, without quotes", correction)


def refuse_choice(fields: Fields, path: KeyPath, value: Any, allowed: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value.startswith("{"):
        refuse_type(fields, path, value, one_of(allowed))
        return
    meant = near_miss(value, allowed)
    remedy = f"Write `{meant}`, if you meant that" if meant else f"Use {one_of(allowed)}"
    correction = meant if meant and letters(meant) == letters(value) else None
    refuse(fields, path, f"{label(path)} cannot be {excerpt(value)}", remedy, correction)
