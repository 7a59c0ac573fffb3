"""What `hosts` prints, and the lines about tools' versions in other commands."""

from collections.abc import Iterable, Sequence

from subagentd.catalog import CATALOG, versions_of
from subagentd.cli.render import host_words
from subagentd.cli.terminal import layout, output
from subagentd.cli.terminal.output import say, text
from subagentd.protocol.messages import HostUse

_WIDTH = 80
_LONGEST_VERSION = 10
_LEGEND = "CHECKED is the version that the rules were checked against, BY running it or reading its source or SDK."


def show(hosts: Sequence[HostUse]) -> None:
    rows = [["HOST", "TOOL", "INSTALLED", "CHECKED", "BY"]]
    rows += ([text(one.name), text(one.title), _installed(one), text(one.version), text(one.evidence)] for one in hosts)
    widths = layout.column_widths(rows)
    room = (layout.columns() or _WIDTH) - sum(widths) - layout.GAP * len(widths)
    say(text(layout.row([*rows[0], "IN USE HERE"], [*widths, 0]), dim=True))
    for row, one in zip(rows[1:], hosts, strict=True):
        say(layout.row([*row, _why(one, hosts, room)], [*widths, 0]))
    say()
    layout.paragraph(text(_LEGEND, dim=True), rest="  ", widest=_WIDTH)
    for note in notes(hosts):
        layout.paragraph(note, rest="  ", widest=_WIDTH)


def notes(hosts: Iterable[HostUse]) -> list[str]:
    lines = []
    for one in hosts:
        if one.installed and one.installed.is_unknown_major:
            installed, checked = text(one.installed.version or ""), text(one.version)
            tool = CATALOG[one.name].family or text(one.title)
            lines.append(f"{tool} {installed} is installed, but these rules are for {checked}.")
        if one.in_use and one.chosen_by in ("keys", "default"):
            lines.append(host_words.assumption(one.name, one.decided_by if one.chosen_by == "keys" else None))
    return lines


def _installed(host: HostUse) -> str:
    if host.installed is None:
        return "not found"
    return layout.clip_end(text(host.installed.version or "unknown"), _LONGEST_VERSION)


def _why(host: HostUse, hosts: Sequence[HostUse], room: int) -> str:
    start = "yes: " if host.in_use else "no: "
    if host.reason == "named":
        return start + ("in .subagentd.toml" if host.decided_by else "named")
    if host.reason == "not-named":
        return start + ("not in .subagentd.toml" if host.decided_by else "not in the config file")
    if host.reason == "other-version":
        used = [one.name for one in hosts if one.in_use and one.name in versions_of(host.name)]
        return start + (f"{host_words.titles(used)} is used" if used else "another version is used")
    if host.reason != "found":
        return start + "no folder of its own"
    if host.chosen_by:
        return start + ("installed" if host.chosen_by == "installed" else "assumed")
    sign = output.path(host.decided_by) if host.decided_by else "its files are here"
    return start + layout.clip_start(sign, max(room - len(start), _LONGEST_VERSION))
