"""`{env:NAME}` and `{file:path}` in OpenCode's JSON. It replaces them before parsing; we read neither."""

import os
import re
from typing import Any

from msgspec.structs import replace

from subagentd import limits, ospath
from subagentd.formats import regex
from subagentd.formats.document import Fault, Span
from subagentd.formats.json_spans import COMMENT, STRING
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL
from subagentd.hostkit.spec import normal_path
from subagentd.model import Diagnostic, Range, Related, encodable

# An unclosed one matches to the end, so that the text is read only once.
_PLACEHOLDER = r"\{(?P<kind>env|file):(?P<target>(?:\{env:[^}]*+\}?|[^}])++)(?P<closed>\})?"
_ANYWHERE = regex.deferred(_PLACEHOLDER)
_OUTSIDE_QUOTES = regex.deferred(f"{STRING}|{COMMENT}|{_PLACEHOLDER}")
_OUTSIDE_COMMENT_LINES = regex.deferred(rf"^[^\S\n]*+//[^\n]*+|{_PLACEHOLDER}", re.MULTILINE)
_UNKNOWN = "\ufdd7"  # a noncharacter, which Unicode keeps for such internal use
_MOST_FILES = 1000


def has_placeholder(value: Any) -> bool:
    return isinstance(value, str) and any(match["closed"] for match in _ANYWHERE.finditer(value))


def mask_unquoted(text: str) -> tuple[str, list[Span]]:
    """Turn each placeholder outside quotes into a marked string of its length, so that the text can parse."""
    spans: list[Span] = []

    def mask(match: re.Match[str]) -> str:
        if not match["closed"]:
            return match[0]
        spans.append(match.span())
        return f'"{_UNKNOWN * (len(match[0]) - 2)}"'

    return _OUTSIDE_QUOTES.sub(mask, text) if "{env:" in text or "{file:" in text else text, spans


def is_masked(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(_UNKNOWN)


def without_masked(value: Any) -> Any:
    """A key whose name or value is unknown counts as absent."""
    if not isinstance(value, dict):
        return value
    return {key: without_masked(item) for key, item in value.items() if not (is_masked(key) or is_masked(item))}


def file_references(report: Report) -> dict[str, Range]:
    """The first mention of each path that can be looked for. Only a line that starts with `//` is exempt."""
    found: dict[str, Range] = {}
    for match in _OUTSIDE_COMMENT_LINES.finditer(report.text) if "{file:" in report.text else ():
        path = match["target"]
        if match["kind"] != "file" or not match["closed"] or "{env:" in path or path in found:
            continue
        if len(found) == _MOST_FILES:
            cause = f"This file exceeds the limit of {_MOST_FILES:,} `{{file:…}}` paths that subagentd looks for"
            report.warn(Fault("too-large", cause, "Use fewer", match.span()), "may fail on one that is missing")
            break
        found[path] = report.lines.range(match.span())
    return found


def missing_files(
    planner: Planner, config: str, references: dict[str, Range], repository: str | None, *, is_fatal: bool
) -> list[Diagnostic]:
    """Each file is looked for, and so watched, but never opened. In a `repository`, only its own are."""
    missing, folder = [], os.path.dirname(config)
    for written, place in references.items():
        is_in_home = written.startswith("~/")
        path = normal_path(planner.spec.home, f".{written[1:]}") if is_in_home else normal_path(folder, written)
        if repository and (is_in_home or not path.startswith(ospath.join(repository, ""))):
            continue
        exists = "\0" not in path and planner.reader.exists(path)
        if not exists or planner.reader.is_folder(path):
            cause = f"This `{{file:…}}` names {'a folder' if exists else 'a file that does not exist'}"
            remedy = "Create the file, or correct the path, which starts from this JSON file's folder"
            host, fault = planner.host.name, Fault("invalid-field", cause, remedy)
            if is_fatal:
                diagnostic = diagnose(host, "error", fault, SETTINGS_REFUSAL)
            else:
                diagnostic = diagnose(host, "warning", fault, "puts empty text in its place")
            related = (Related(encodable(path), "looked for here"),)
            missing.append(replace(diagnostic, range=place, related=related))
    return missing[: limits.DIAGNOSTICS_PER_FILE]
