"""For hosts that fill in a prompt's `${name}` at each start, and fail on a name that they have no value for."""

import re
from collections.abc import Collection

from subagentd.formats.document import Fault, Span, excerpt
from subagentd.hostkit.parsing.report import Report
from subagentd.model import Code


def unfilled(code: Code, placeholder: re.Match[str], where: str, span: Span) -> Fault:
    remedy = "Write it without the braces, or with a space inside them. Neither a backslash nor a code block helps"
    cause = f"{excerpt(placeholder[0])} in {where} is a variable with no value"
    return Fault(code, cause, remedy, span, variable=placeholder[1])


def check_prompt(report: Report, body: str, placeholder: re.Pattern[str], known: Collection[str]) -> None:
    """`body` ends the report's text. Each name is reported where it first stands."""
    seen = set(known)
    for match in placeholder.finditer(report.text, len(report.text.rstrip()) - len(body)) if "${" in body else ():
        if match[1] not in seen:
            seen.add(match[1])
            fault = unfilled("cannot-start", match, "the prompt", match.span())
            report.add("error", fault, "fails at every start of this agent")
