"""`check --format github` and `--format sarif`. Text from a file stays text in both, never a command or a link."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from subagentd import manual, ospath
from subagentd.cli.render import host_words
from subagentd.model import Diagnostic, Range, printable
from subagentd.protocol.messages import Checked
from subagentd.version import __version__

_GITHUB_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_SARIF_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT_ID = "%SRCROOT%"
_MOST_RESULTS = 25_000
"""GitHub refuses a run with more."""


def workflow_commands(checked: Checked) -> Iterator[str]:
    """Errors first, since GitHub shows only the first few annotations."""
    for one in _errors_first(checked.diagnostics):
        properties: dict[str, object] = {"file": _relative(one.path, checked.root or "/")} if one.path else {}
        if one.range:
            start, end = one.range.start, one.range.end
            properties |= {"line": start.line + 1, "endLine": end.line + 1}
            if start.line == end.line:  # GitHub takes columns only within one line
                properties |= {"col": start.character + 1, "endColumn": max(end.character, start.character + 1)}
        properties["title"] = f"{one.code} ({host_words.title(one.host)})"
        yield workflow_command(_GITHUB_LEVELS[one.severity], properties, _message(one))


def workflow_command(level: str, properties: dict[str, object], message: str) -> str:
    listed = ",".join(f"{name}={_escaped(str(value), ':,')}" for name, value in properties.items())
    return f"::{level} {listed}::{_escaped(message)}"


def _errors_first(diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    return sorted(diagnostics, key=lambda one: list(_GITHUB_LEVELS).index(one.severity))


def _escaped(value: str, also: str = "") -> str:
    return printable(re.sub(f"[%\r\n{also}]", lambda special: f"%{ord(special[0]):02X}", value))


def sarif(checked: Checked) -> dict[str, Any]:
    shown, root = _errors_first(checked.diagnostics)[:_MOST_RESULTS], checked.root or "/"
    codes = sorted({one.code for one in shown})
    page = manual.diagnostics_page().read_text(encoding="utf-8")
    sections = dict(re.findall(r"^#+ `?([a-z-]+)`?\n\n(.*?)\s*(?=^#+ |\Z)", page, re.MULTILINE | re.DOTALL))
    rules = [_rule(code, sections.get(code, code)) for code in codes]
    run: dict[str, Any] = {
        "tool": {"driver": {"name": "subagentd", "version": __version__, "rules": rules}},
        "columnKind": "utf16CodeUnits",
        "results": [
            _result(one, codes.index(one.code), fingerprint, root)
            for one, fingerprint in zip(shown, _fingerprints(shown, root), strict=True)
        ],
        "properties": {"files": checked.files, "hosts": checked.hosts},
    }
    if left_out := len(checked.diagnostics) - len(shown):
        text = f"GitHub takes at most {_MOST_RESULTS:,} results, so the {left_out:,} least severe are left out."
        notice = {"level": "warning", "message": {"text": text}}
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [notice]}]
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(code: str, section: str) -> dict[str, Any]:
    paragraph = " ".join(section.partition("\n\n")[0].split())
    return {
        "id": code,
        "shortDescription": {"text": paragraph.partition(". ")[0].rstrip(".") + "."},
        "fullDescription": {"text": paragraph},
        "help": {"text": section, "markdown": section},
    }


def _fingerprints(diagnostics: Sequence[Diagnostic], root: str) -> Iterator[str]:
    """GitHub's own go by the line alone, and so merge two hosts' findings. These also outlast a move of the line."""
    seen: Counter[str] = Counter()
    for one in diagnostics:
        cause = re.sub(r"\d+", "", one.cause.replace(root, ""))
        identity = ascii((one.host, one.code, one.path and _relative(one.path, root), cause))
        seen[identity] += 1
        yield f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}:{seen[identity]}"


def _result(diagnostic: Diagnostic, rule: int, fingerprint: str, root: str) -> dict[str, Any]:
    # GitHub refuses a result with no location.
    path = diagnostic.path or next((one.path for one in diagnostic.related if one.path), root)
    result = {
        "ruleId": diagnostic.code,
        "ruleIndex": rule,
        "level": _SARIF_LEVELS[diagnostic.severity],
        "message": _sarif_message(_message(diagnostic)),
        "locations": [_location(path, diagnostic.range if diagnostic.path else None, root)],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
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
    spellings = (ospath.realpath(path), ospath.join(ospath.realpath(os.path.dirname(path)), os.path.basename(path)))
    inside = (one for one in (*spellings, path) if Path(one).is_relative_to(root))
    return next((ospath.relpath(one, root) for one in inside), path)
