"""The interface of a host: where it looks, what is in a file, and which definition wins."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from subagentd.catalog import TITLES
from subagentd.formats.document import Document
from subagentd.hostkit.fields import KeyTable
from subagentd.hostkit.report import Report
from subagentd.hostkit.result import AgentParser, ParseResult
from subagentd.hostkit.sources import Found, Layout, Source
from subagentd.model import Agent

if TYPE_CHECKING:
    from subagentd.hostkit.planner import Planner

_REVERSED_BYTES = bytes(range(255, -1, -1))


def first_path_wins(path: str) -> bytes:
    """Compares folder by folder, as Rust's paths do."""
    return os.fsencode(path).replace(b"/", b"\0")


def last_path_wins(path: str) -> bytes:
    return os.fsencode(path).translate(_REVERSED_BYTES) + b"\xff"


@dataclass(frozen=True, kw_only=True)
class Host:
    name: str

    # Where?
    plan: Callable[["Planner"], None]
    """Adds the folders that it reads by default, best first within each scope."""
    plan_given: Callable[["Planner"], None] = lambda _planner: None
    """Adds the files that the view's parameters name."""
    takes_plugin_files: bool = False
    layout: Layout
    builtins: tuple[Agent, ...]

    # What?
    keys: KeyTable
    parser: AgentParser
    place: Callable[[Source, str, ParseResult], ParseResult] = lambda _source, _path, parsed: parsed
    """Adds what the file's path decides, such as its name."""
    cli_parser: Callable[[Report, Document], ParseResult] | None = None
    fails_on_unreadable: tuple[str, ...] = ()
    """Whether an unreadable "file" or "folder" stops it from loading anything."""

    # Which?
    path_order: Callable[[str], bytes]
    tie_rule: str
    inherit: Callable[[list[Found]], list[Found]] = lambda candidates: candidates
    """Completes one name's candidates, given best first, from each other."""
    loose_names: bool = False
    """Whether a name also matches in any case, and by alias."""

    @property
    def title(self) -> str:
        return TITLES[self.name]
