"""`diff` for a terminal, for GitHub's annotations and as Markdown. Text from a file stays text in each."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from subagentd.cli.render import host_words
from subagentd.cli.render.ci_formats import workflow_command
from subagentd.cli.terminal import layout
from subagentd.cli.terminal.output import count, say, text, word
from subagentd.model import joined, printable
from subagentd.review.report import Change, Difference, Line, Report, Revision
from subagentd.wording import qualified_title

_PARTS = ("gained", "lost", "fields")
_MOST_MARKDOWN = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""

Item = tuple[str, str, Line | None]
"""A verb, the rest of its sentence, and the line that caused it."""


def show(report: Report) -> None:
    for title, changes in _sections(report):
        say(text(title, bold=True))
        for (name, place), group in groupby(changes, _subject):
            say()
            layout.paragraph(f"{text(name, bold=True)}  {text(place)}", rest="    ")
            said = set()
            for change in group:
                if change.hosts:
                    layout.paragraph(text(f"in {_hosts(change)}"), first="  ")
                for verb, rest, line in _items(change):
                    layout.paragraph(f"{word(verb)} {text(rest)}", first="    ", rest="      ")
                    if line and line not in said:
                        said.add(line)
                        quote = f": {line.text}" if line.text else f", which {line.note}" * bool(line.note)
                        layout.paragraph(text(_at(line, change) + quote, dim=True), first="      ", rest="        ")
        say()
    layout.paragraph(text(_summary(report)))


def workflow_commands(report: Report) -> Iterator[str]:
    """Widenings first, since GitHub shows only the first few annotations."""
    for change in report.changes:
        name = _subject(change)[0] if change.name else change.path
        for verb, rest, line in _items(change):
            properties: dict[str, object] = {"file": path} if (path := line.path if line else change.path) else {}
            if line and line.side == "after":
                properties["line"] = line.number
            properties["title"] = f"{name} ({_hosts(change)})" if change.hosts else name
            cause = f" See {_at(line)}." if line and line.side == "before" else ""
            level = "warning" if verb == "gained" or change.kind == "scope" else "notice"
            yield workflow_command(level, properties, f"{name}: {verb} {rest}.{cause}")
    yield workflow_command("notice", {"title": "subagentd diff"}, _summary(report))


def markdown(report: Report) -> Iterator[str]:
    yield _prose(_summary(report))
    sections = list(_sections(report))
    room, left = _MOST_MARKDOWN, sum(len(changes) for _, changes in sections)
    for title, changes in sections:
        yield from ("", f"### {title}", "")
        for change in changes:
            lines = list(_markdown_item(change))
            if (room := room - sum(len(line) + 1 for line in lines)) < 0:
                yield from ("", f"There is no room for {count(left, 'more change')}. Run `subagentd diff` for all.")
                return
            yield from lines
            left -= 1


def _markdown_item(change: Change) -> Iterator[str]:
    hosts = f", in {_hosts(change)}" * bool(change.hosts)
    name, place = _subject(change)
    yield f"- **{_code(name)}** ({_code(place)}){hosts}"
    for verb, rest, line in _items(change):
        cause = ""
        if line:
            quote = f": {_code(line.text)}" if line.text else f", which {_prose(line.note)}" * bool(line.note)
            cause = f" ({_code(_at(line, change))}{quote})"
        yield f"  - {verb} {_prose(rest)}{cause}"


def _code(value: str) -> str:
    """In a code span nothing is a link, a mention or HTML."""
    fence = "`" * (max(map(len, re.findall("`+", value)), default=0) + 1)
    pad = " " * (len(fence) > 1 or not value)
    return f"{fence}{pad}{printable(value)}{pad}{fence}"


def _prose(sentence: str) -> str:
    """A name with a backtick ends its own span early, so whatever is not a plain word gets a span too."""

    def safe(piece: re.Match[str]) -> str:
        if piece[1]:
            return _code(piece[1]) + piece[2]
        return piece[0] if re.fullmatch(r"\(?[^\W_]+(?:['-][^\W_]+)*\)?[.,:;]?", piece[0]) else _code(piece[0])

    return re.sub(r"`([^`]+)`([.,:;]?)(?= |$)|[^ ]+", safe, sentence)


def _sections(report: Report) -> Iterator[tuple[str, list[Change]]]:
    for widens, changes in groupby(report.changes, lambda change: change.widens):
        subjects: dict[tuple[str, str], list[Change]] = {}
        for change in _with_builtins_together(changes):
            subjects.setdefault(_subject(change), []).append(change)
        yield (
            "Widenings" if widens else "Other changes",
            [one for group in subjects.values() for one in _factored(group)],
        )


def _factored(changes: list[Change]) -> list[Change]:
    """One agent's changes, with what several hosts have in common first, and only once."""
    if len(changes) == 1 or any(one.kind != "changed" or one.reason for one in changes):
        return changes
    hosts_of: dict[tuple[str, Difference | str], tuple[str, ...]] = {}
    for change in changes:
        for item in ((part, one) for part in _PARTS for one in getattr(change, part)):
            hosts_of[item] = (*hosts_of.get(item, ()), *change.hosts)
    groups: dict[tuple[str, ...], dict[str, list[Difference | str]]] = {}
    for (part, one), hosts in hosts_of.items():
        groups.setdefault(hosts, {name: [] for name in _PARTS})[part].append(one)
    shared_first = sorted(groups, key=len, reverse=True)
    return [replace(changes[0], hosts=host_words.in_order(hosts), **groups[hosts]) for hosts in shared_first]


def _with_builtins_together(changes: Iterator[Change]) -> Iterator[Change]:
    """A setting often does the same to all of them."""
    names: dict[Change, list[str]] = {}
    for change in changes:
        names.setdefault(change if change.path else replace(change, name=None), []).append(change.name or "")
    return (change if change.path else replace(change, name=", ".join(group)) for change, group in names.items())


def _subject(change: Change) -> tuple[str, str]:
    name = change.name or ("What gets checked" if change.kind == "scope" else "Every agent")
    is_own = change.unit == "." or (change.path or "").startswith(change.unit + "/")
    return name, (change.path or "built in") + ("" if is_own else f", in {change.unit}")


def _hosts(change: Change) -> str:
    return joined(map(qualified_title, change.hosts))


def _items(change: Change) -> Iterator[Item]:
    reason = change.reason and f" {change.reason}"
    match change.kind:
        case "scope":
            yield "narrowed:", f"{change.reason}. That does not apply to this review", None
        case "stopped":
            yield "stopped", f"loading:{reason}", None
        case "appeared" | "removed":
            yield change.kind + "." * bool(reason), change.reason, None
        case "moved":
            yield "moved", f"from {change.previous_path}", None
        case "replaced":
            yield "wins", f"now, in place of {change.previous_path or 'the built-in agent'}", None
        case _ if reason:
            yield "changed.", change.reason, None
    yield from _by_line("gained", change.gained)
    yield from _by_line("lost", change.lost)
    if change.fields:
        only = "only text: " * (change.kind == "text")
        yield "changed", only + joined(f"`{name}`" for name in change.fields), None


def _by_line(verb: str, differences: Sequence[Difference]) -> Iterator[Item]:
    phrases: dict[Line | None, list[str]] = {}
    for one in differences:
        phrases.setdefault(one.line, []).append(one.phrase)
    return ((verb, "; ".join(group), line) for line, group in phrases.items())


def _at(line: Line, change: Change | None = None) -> str:
    place = f"line {line.number}" if change and change.path == line.path else f"{line.path}:{line.number}"
    return f"old {place}" if line.side == "before" else place


def _summary(report: Report) -> str:
    span = f"from {_named(report.before)} to {_named(report.after) if report.after else 'the working tree'}"
    if not report.changes:
        return f"No agent changed {span}."
    shown = [change for _, changes in _sections(report) for change in changes]
    subjects, widened = set(map(_subject, shown)), {_subject(change) for change in shown if change.widens}
    others = count(len(subjects - widened), "other change")
    return f"{count(len(widened), 'widening') if widened else 'No widening'} and {others} {span}."


def _named(revision: Revision) -> str:
    short = revision.commit[:7]
    return short if revision.commit.startswith(revision.ref) else revision.ref
