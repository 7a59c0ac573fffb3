"""The words for access, verdicts and hosts that the terminal, the editors and messages share."""

from collections.abc import Callable, Collection, Iterable
from typing import get_args

from subagentd.catalog import CATALOG, TITLES
from subagentd.model import Access, Diagnostic, Verdict, joined, line_number

DEEDS: dict[Access, str] = {"read": "read files", "write": "write files", "run": "run commands"}
_ACCESS_WORDS = {
    (): "has no tool to read, write or run commands",
    ("read",): "can read files",
    ("write",): "can write files",
    ("read", "write"): "can read and write files",
    ("run",): "can run commands, which can read and write files",
    ("read", "run"): "can read files and run commands, which can write too",
    ("write", "run"): "can write files and run commands, which can read too",
    ("read", "write", "run"): "can read and write files and run commands",
}
_PROGRAM_WORDS = {"hook": "hooks", "mcp-server": "MCP servers"}
_MOST_NAMED_TOOLS = 5


def describe_access(verdict: Verdict) -> str:
    """In words. It is called read-only only if it has no shell, starts no program, and has no tool unknown to us."""
    kinds = tuple(kind for kind in get_args(Access) if kind in (verdict.access or ()))
    parts = ["unknown" if verdict.access is None else _ACCESS_WORDS[kinds]]
    if verdict.programs:
        parts.append(f"runs programs through its {' and '.join(_PROGRAM_WORDS[kind] for kind in verdict.programs)}")
    if unknown := [
        "other configured tools" if name == "*" else name for name in verdict.unknown_tools if "run" not in kinds
    ]:
        more = f" and {len(unknown) - _MOST_NAMED_TOOLS} more" * (len(unknown) > _MOST_NAMED_TOOLS)
        parts.append(f"unknown: what {', '.join(unknown[:_MOST_NAMED_TOOLS])}{more} can do")
    return "read-only" if kinds == ("read",) and not parts[1:] else "; ".join(parts)


def deeds(kinds: Collection[Access], conjunction: str = "and") -> str:
    return joined((deed for kind, deed in DEEDS.items() if kind in kinds), conjunction)


def decider(verdict: Verdict, shown: Callable[[str], str] = str) -> str:
    """To follow the outcome, as in "shadowed by PATH". Empty where no other file decides."""
    link = {"merged": "into", "inactive": "because of"}.get(verdict.outcome, "by")
    return f" {link} {shown(verdict.decided_by)}" if verdict.decided_by else ""


def config_mistakes(mistakes: Iterable[Diagnostic]) -> str:
    return " ".join(f"{one.path}:{line_number(one.range)}: {one.message}" for one in mistakes)


def scope_word(scope: str) -> str:
    return {"cli": "command-line", "builtin": "built-in"}.get(scope, scope)


def is_from_sdk(host: str) -> bool:
    return host in CATALOG and CATALOG[host].evidence == "sdk"


def qualified_title(host: str) -> str:
    return TITLES.get(host, host) + " (going by its SDK)" * is_from_sdk(host)
