"""What one host makes of one unit on one side: the copy of each name that it picks, or else its best."""

from functools import cached_property
from typing import get_args

from subagentd.engine.verdicts import outcome_of
from subagentd.engine.view import ViewState
from subagentd.hostkit.sources import Found
from subagentd.hosts import HOSTS
from subagentd.model import Agent, HostState, Verdict
from subagentd.review.sides import Side

_BEST_FIRST = get_args(HostState)


class Copy:
    def __init__(self, side: Side, view: ViewState, original: Found, blocker: str | None) -> None:
        self.side = side
        self.view = view
        self.original = original
        """Before settings and other definitions had their say."""
        self.standing = view.index.standing_of(original)
        self.found = self.standing.found
        self.blocker = blocker
        """The path that keeps its host from loading any agent."""
        self.path = original.path and side.relative(original.path)
        self.is_picked = self.standing.state == "effective"
        self.loads = blocker is None and outcome_of(self.standing) == "loads"

    @property
    def agent(self) -> Agent:
        """With its secrets. It is for comparing, and nothing of it may be shown."""
        return self.found.parsed.agent or Agent(name="", description="")

    @property
    def is_unjudged(self) -> bool:
        """Whether subagentd gave up on a file that its host may well load."""
        codes = {one.code for one in self.standing.all_diagnostics}
        return not (self.is_picked or codes.isdisjoint(("too-large", "internal-error")))

    @cached_property
    def _served(self) -> tuple[Found | None, Verdict]:
        index = self.view.index
        reading = index.reading_of(self.original, diagnostics := index.diagnostics_of(self.original))
        if reading:
            return reading[0].found, reading[1]
        return None, Verdict(outcome="rejected", reason=diagnostics[0].cause if diagnostics else "")

    @property
    def served(self) -> Agent | None:
        """As clients get it."""
        return self._served[0].parsed.agent if self._served[0] else None

    @property
    def name(self) -> str:
        return (self._served[0] and self._served[0].name) or (self.path or "").rpartition("/")[2]

    @property
    def verdict(self) -> Verdict:
        return self._served[1]


class Copies:
    def __init__(self, side: Side, view: ViewState | None, host: str) -> None:
        """Without a view, there are none."""
        self.by_name: dict[str, Copy] = {}
        self.by_path: dict[str, Copy] = {}
        if view is None:
            return
        blocker, at_path = view.index.blockers().get(host), view.index.candidates.at_path
        items = (found for path in at_path for found in at_path[path] if found.source.host == host)
        copies = [Copy(side, view, found, blocker) for found in items]
        copies.sort(key=lambda copy: (_BEST_FIRST.index(copy.standing.state), copy.path or ""), reverse=True)
        for copy in copies:
            if copy.found.name is not None and copy.found.is_agent_file:
                self.by_name[HOSTS[host].name_key(copy.found.name)] = copy
            if copy.path:
                self.by_path[copy.path] = copy

    def originals(self) -> list[Found]:
        return [copy.original for copy in self.by_name.values()]
