"""Diagnostics as text: each cause once, as a compiler would show it, then the other places that have it."""

from collections import Counter
from collections.abc import Iterable, Sequence

import click

from subagentd.cli.render import causes, host_words
from subagentd.cli.render.causes import Cause, Places
from subagentd.cli.terminal import layout, output
from subagentd.cli.terminal.excerpts import Excerpt
from subagentd.cli.terminal.output import count, say, text, word
from subagentd.model import Diagnostic, Related, joined, line_number
from subagentd.protocol.messages import Checked

_PIPED_EXCERPT_WIDTH = 110


def show(diagnostics: Iterable[Diagnostic]) -> None:
    """Each cause ends with a blank line."""
    for cause in causes.by_cause(diagnostics):
        _show_cause(cause)
        say()


def show_summary(checked: Checked, host: str, ignored: int, *, verbose: bool, just_fixed: bool, err: bool) -> None:
    """`host` is the view's. `ignored` counts the findings that `.subagentd.toml` or flags have left out."""
    diagnostics = checked.diagnostics
    read = f"{count(checked.files, 'agent file')} for {host_words.titles(checked.hosts)}"
    if not checked.files:
        advice = "For a bare folder of agents, name it and its tool: `subagentd check FOLDER --host HOST`."
        if host != "all":
            advice = f"None is in a folder that --host {host} reads. For a bare folder of agents, name just that."
        advice += " `hosts` or `exclude` in .subagentd.toml may also leave files out." * checked.is_restricted
        lines = [f"No agent files were read. {advice}"]
    else:
        lines = [f"Checked {read}." if output.tally(diagnostics) else f"No problems in {read}."]
        lines.append(host_words.evidence_note(checked.hosts))
    lines.append(host_words.borrowers_note({one.host for one in diagnostics if one.lowered_from}))
    lines += (host_words.assumption(one.host, one.path) for one in checked.assumed)
    if unchecked := sum(one.code == "unchecked" for one in diagnostics):
        lines.append(f"Not checked: {count(unchecked, 'file')} that no tool reads or that cannot be reached.")
    fixable = {one.path for one in diagnostics if one.fix and (verbose or one.severity != "info")}
    if fixable and not just_fixed:
        lines.append(f"A fix is offered for {count(len(fixable), 'file')}: see --diff and --fix.")
    if ignored:
        lines.append(f"{count(ignored, 'finding')} ignored.")
    for severity, noun in (("info", "note"), ("warning", "warning"), ("error", "error")):
        if codes := Counter(one.code for one in diagnostics if one.severity == severity):
            by_code = ", ".join(f"{number:,} {text(code)}" for code, number in codes.most_common())
            shown = by_code if verbose or severity != "info" else "see --verbose"
            lines.append(f"{word(severity, count(codes.total(), noun))}: {shown}")
    for line in filter(None, lines):
        layout.paragraph(line, rest="  ", err=err)


def _show_cause(cause: Cause) -> None:
    first, *others = cause.values()
    lead = _lead(first)
    excerpt = Excerpt(lead)
    layout.paragraph(output.headline(lead, excerpt.column), rest="    ")
    _show_excerpt(lead, excerpt)
    if lead.fix:
        layout.paragraph(text(lead.fix.title), first="  fix: ")
    _show_places(first, said=1)
    for places in others:
        one = _lead(places)
        is_elsewhere = places.keys() != first.keys()
        where = f"{_place(one)}: " * is_elsewhere
        kind = f"{word(one.severity)} {text(one.code)}: " * ((one.severity, one.code) != (lead.severity, lead.code))
        said = f"{host_words.title(one.host)} {one.effect}. {one.remedy}." if one.effect else one.message
        layout.paragraph(where + kind + text(said), first="  ", rest="    ")
        _show_places(places, said=1 if is_elsewhere else len(places))
    for related in _related(cause):
        layout.paragraph(f"see {output.path(related.path)}: {text(related.message)}", first="  ", rest="    ")


def _lead(places: Places) -> Diagnostic:
    return next(iter(places.values()))[0]


def _show_excerpt(diagnostic: Diagnostic, excerpt: Excerpt) -> None:
    number = str(diagnostic.range.start.line + 1) if diagnostic.range else ""
    if marked := excerpt.marked((layout.columns() or _PIPED_EXCERPT_WIDTH) - len(f"  {number} | ")):
        source, carets = marked
        say(f"  {text(number + ' |', dim=True)} {source}")
        say(f"  {text(' ' * len(number) + ' |', dim=True)} {click.style(carets, bold=True)}")


def _show_places(places: Places, *, said: int) -> None:
    """The first place's other hosts and lines, then each place after the `said` first ones, with how it differs."""
    first, *_ = groups = list(places.values())
    for others in (host_words.titles(_hosts(first)[1:]), joined(_lines(first)[1:])):
        if others:
            layout.paragraph(f"The same goes for {others}.", first="  ", rest="    ")
    if first[0].code == "unchecked" and groups[said + 1 :]:  # the cause names their folder
        say(f"  also in {len(groups) - said:,} more files there")
        return
    if groups[said:]:
        say(f"  also in {len(groups) - said:,} more:" if groups[said + 1 :] else "  also in:")
    for group in groups[said:]:
        lines = f", also {joined(more)}" if (more := _lines(group)[1:]) else ""
        hosts = "" if _hosts(group) == _hosts(first) else f" ({host_words.titles(_hosts(group))})"
        layout.paragraph(_place(group[0]) + lines + hosts, first="    ", rest="      ")


def _lines(diagnostics: Sequence[Diagnostic]) -> list[str]:
    return list(dict.fromkeys(f"line {line_number(one.range)}" for one in diagnostics))


def _hosts(diagnostics: Sequence[Diagnostic]) -> list[str]:
    return list(dict.fromkeys(one.host for one in diagnostics))


def _place(diagnostic: Diagnostic) -> str:
    """With the agent's name where the message depends on it, unless the file's name gives it."""
    name = diagnostic.name or ""
    is_named = (diagnostic.code == "name-collision" or not diagnostic.path) and f"/{name}." not in (
        diagnostic.path or ""
    )
    return output.location(diagnostic) + (f" `{text(name)}`" if name and is_named else "")


def _related(cause: Cause) -> list[Related]:
    """Less those that are among the cause's own places."""
    diagnostics = [one for places in cause.values() for group in places.values() for one in group]
    paths = {one.path for one in diagnostics}
    return list(dict.fromkeys(related for one in diagnostics for related in one.related if related.path not in paths))
