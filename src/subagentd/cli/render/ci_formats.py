"""`check --format github` and `--format sarif`. Text from a file stays text in both, never a command or a link."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from subagentd import manual
from subagentd.cli.render import host_words
from subagentd.cli.render.outcome import Outcome
from subagentd.model import Diagnostic, Range, printable
from subagentd.version import __version__

_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_SARIF_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT_ID = "%SRCROOT%"


def workflow_commands(outcome: Outcome) -> Iterator[str]:
    """Errors first, since GitHub shows only the first few annotations."""
    for one in sorted(outcome.diagnostics, key=lambda one: list(_GITHUB_LEVELS).index(one.severity)):
        properties: dict[str, object] = {"file": _relative(one.path, outcome.root)} if one.path else {}
        if one.range:
            start, end = one.range.start, one.range.end
            properties |= {"line": start.line + 1, "endLine": end.line + 1}
            if start.line == end.line:  # GitHub takes columns only within one line
                properties |= {"col": start.character + 1, "endColumn": max(end.character, start.character + 1)}
        properties["title"] = f"{one.code} ({host_words.title(one.host)})"
        listed = ",".join(f"{name}={_escaped(str(value), ':,')}" for name, value in properties.items())
        yield f"::{_GITHUB_LEVELS[one.severity]} {listed}::{_escaped(_message(one))}"


def _escaped(value: str, also: str = "") -> str:
    return printable(re.sub(f"[%\r\n{also}]", lambda special: f"%{ord(special[0]):02X}", value))


def sarif(outcome: Outcome) -> dict[str, Any]:
    codes = sorted({one.code for one in outcome.diagnostics})
    sections = dict(re.findall(r"^#+ `?([a-z-]+)`?\n\n(.*?)\s*(?=^#+ |\Z)", _page(), re.MULTILINE | re.DOTALL))
    rules = [_rule(code, sections.get(code, code)) for code in codes]
    run = {
        "tool": {"driver": {"name": "subagentd", "version": __version__, "rules": rules}},
        "columnKind": "utf16CodeUnits",
        "results": [_result(one, codes.index(one.code), outcome.root) for one in outcome.diagnostics],
        "properties": {"files": outcome.files, "hosts": outcome.hosts},
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _page() -> str:
    return manual.diagnostics_page().read_text(encoding="utf-8")


def _rule(code: str, section: str) -> dict[str, Any]:
    paragraph = " ".join(section.partition("\n\n")[0].split())
    return {
        "id": code,
        "shortDescription": {"text": paragraph.partition(". ")[0].rstrip(".") + "."},
        "fullDescription": {"text": paragraph},
        "help": {"text": section, "markdown": section},
        "helpUri": manual.code_url(code),
    }


def _result(diagnostic: Diagnostic, rule: int, root: str) -> dict[str, Any]:
    result = {
        "ruleId": diagnostic.code,
        "ruleIndex": rule,
        "level": _SARIF_LEVELS[diagnostic.severity],
        "message": _sarif_message(_message(diagnostic)),
        "locations": [_location(diagnostic.path, diagnostic.range, root)] if diagnostic.path else [],
        "properties": {"host": diagnostic.host},
    }
    related = [
        {"id": number, "message": _sarif_message(one.message), **_location(one.path, None, root)}
        for number, one in enumerate(diagnostic.related)
        if one.path
    ]
    return result | {"relatedLocations": related} if related else result


def _sarif_message(message: str) -> dict[str, str]:
    """SARIF reads `[text](target)` as a link and `{0}` as a placeholder, even in plain text."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", printable(message))
    return {"text": re.sub("[{}]", r"\g<0>\g<0>", escaped)}


def _location(path: str, place: Range | None, root: str) -> dict[str, Any]:
    relative = _relative(path, root)
    artifact = {"uri": Path(path).as_uri()} if relative == path else {"uri": quote(relative), "uriBaseId": _ROOT_ID}
    region = {"startLine": 1}
    if place:
        region = {
            "startLine": place.start.line + 1,
            "startColumn": place.start.character + 1,
            "endLine": place.end.line + 1,
            "endColumn": place.end.character + 1,
        }
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(diagnostic: Diagnostic) -> str:
    return f"{diagnostic.message} {host_words.evidence_note([diagnostic.host])}".rstrip()


def _relative(path: str, root: str) -> str:
    """The real path comes first, since that is the file that git has. One outside the root stays as it is."""
    spellings = (os.path.realpath(path), os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path)))
    inside = (one for one in (*spellings, path) if Path(one).is_relative_to(root))
    return next((os.path.relpath(one, root) for one in inside), path)
