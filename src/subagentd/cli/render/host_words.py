"""How text output names hosts and qualifies their verdicts. Every fact comes from the catalogue."""

from collections.abc import Iterable

from subagentd.catalog import CATALOG, TITLES, versions_of
from subagentd.cli.terminal import output
from subagentd.cli.terminal.output import text
from subagentd.model import joined
from subagentd.wording import is_from_sdk


def title(host: str) -> str:
    return text(TITLES.get(host, host))


def short(host: str) -> str:
    """Three characters, which differ for each host."""
    return CATALOG[host].short or host[:3].upper()


def titles(hosts: Iterable[str]) -> str:
    return joined(map(title, hosts))


def in_order(hosts: Iterable[str]) -> list[str]:
    chosen = set(hosts)
    return [host for host in CATALOG if host in chosen] + sorted(chosen - CATALOG.keys())


def evidence_note(hosts: Iterable[str]) -> str:
    """Empty unless one of the hosts is known only from its SDK."""
    unverified = in_order(filter(is_from_sdk, hosts))
    return f"Verdicts for {titles(unverified)} follow its SDK, and the editor may differ." if unverified else ""


def assumption(host: str, path: str | None) -> str:
    """`path` is a file with keys that only this version has."""
    why = f"{output.path(path)} has keys that only it reads" if path else "no file has a later version's keys"
    names = joined((f'"{name}"' for name in versions_of(host)), "or")
    return f"Assumed {title(host)}, since {why}. To choose, put {names} in `hosts` in .subagentd.toml."


def borrowers_note(hosts: Iterable[str]) -> str:
    if not (named := in_order(hosts)):
        return ""
    verb, its = ("read", "their") if named[1:] else ("reads", "its")
    return (
        f"{titles(named)} also {verb} other tools' folders here, so {its} findings there are only notes. "
        "To choose which tools count, set `hosts` in .subagentd.toml."
    )
