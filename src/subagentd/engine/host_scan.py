"""One host in one view: its plan, and a tree for each source in that plan."""

from collections.abc import Iterator
from functools import partial

from subagentd.engine.debounce import HOLD_SECONDS
from subagentd.engine.merging import needed_sources
from subagentd.engine.recording_reader import Survey
from subagentd.engine.source_scan import Swap, Tree
from subagentd.hostkit.host import Host
from subagentd.hostkit.planner import Plan, Planner
from subagentd.hostkit.result import Rules
from subagentd.hostkit.sources import Source
from subagentd.hostkit.spec import Site, ViewSpec
from subagentd.vfs.cache import Disk, Node
from subagentd.vfs.tracker import Lease


class Outlook:
    def __init__(self, host: Host, spec: ViewSpec, site: Site, disk: Disk) -> None:
        self.host = host
        self.site = site
        self.plan = Plan()
        self.trees: dict[Source, Tree] = {}
        self.survey = Survey(Lease(disk, self._stir))
        self.stirred = True
        self.replan_at: float | None = 0
        self._spec = spec
        self._disk = disk
        self._owned: dict[str | None, Rules] = {}
        self._stirred_trees: dict[Tree, None] = {}

    def relocate(self, site: Site) -> None:
        self.site, self.replan_at = site, 0

    def defer_to(self, owned: dict[str | None, Rules]) -> None:
        """`owned` holds the folders that other hosts of the view read as their own."""
        if owned != self._owned:
            self._owned, self.replan_at = owned, 0

    def is_due(self, now: float | None) -> bool:
        return self.replan_at is not None and (now is None or self.replan_at <= now)

    def update(self, now: float | None) -> list[Swap]:
        self.stirred = False
        outdated = self.survey.outdated()
        if outdated and self.replan_at is None:
            # Half of a settings file can be valid, so any change to one waits for the save to end.
            self.replan_at = (now or 0) + HOLD_SECONDS if outdated & self.survey.once_parsed else 0
        swaps = self._replan() if self.is_due(now) else []
        stirred, self._stirred_trees = self._stirred_trees, {}
        for tree in stirred:
            swaps += tree.update()
        return swaps

    def nodes(self) -> Iterator[Node]:
        yield from self.survey.lease.nodes()
        for tree in self.trees.values():
            yield from tree.lease.nodes()

    def close(self) -> None:
        self.survey.lease.close()
        for tree in self.trees.values():
            tree.lease.close()
        self._stirred_trees.clear()

    def _replan(self) -> list[Swap]:
        """The new is built before the old is let go, so that what both need stays cached and watched."""
        old_plan, old_survey, old_trees = self.plan, self.survey, self.trees
        self.replan_at, self.survey, self.trees = None, Survey(Lease(self._disk, self._stir)), {}
        self.plan = Planner(self.host, self._spec, self.site, self.survey).make()
        swaps: list[Swap] = [(found, None) for found in old_plan.given]
        swaps += ((None, found) for found in self.plan.given)
        for source in needed_sources(self.plan, self._owned):
            if source in old_trees:
                self.trees[source] = old_trees.pop(source)
            elif source.path:
                tree = self.trees[source] = Tree(self.host, source, source.path, self._open_lease)
                swaps += tree.update()
        old_survey.lease.close()
        for tree in old_trees.values():
            swaps += ((found, None) for found in tree.found.values())
            self._stirred_trees.pop(tree, None)
            tree.lease.close()
        return swaps

    def _open_lease(self, tree: Tree) -> Lease:
        return Lease(self._disk, partial(self._stir, tree))

    def _stir(self, tree: Tree | None = None) -> None:
        self.stirred = True
        if tree:
            self._stirred_trees[tree] = None
