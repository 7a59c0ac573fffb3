"""One view: its hosts' outlooks feed a ledger, and the ledger's changes pass through holds into a snapshot."""

from collections.abc import Iterator

from subagentd.engine.debounce import Holds
from subagentd.engine.definitions import entries_of
from subagentd.engine.host_scan import Outlook
from subagentd.engine.index import BLANK, Ledger, Sheet
from subagentd.engine.merging import owned_folders
from subagentd.engine.snapshot import Snapshot
from subagentd.hostkit.spec import Site, ViewSpec
from subagentd.hosts import HOSTS
from subagentd.model import encodable
from subagentd.vfs.cache import Disk, Node


class View:
    def __init__(self, spec: ViewSpec, site: Site, disk: Disk) -> None:
        self.spec = spec
        self.disk = disk
        self.outlooks = [Outlook(host, spec, site, disk) for host in HOSTS.values() if spec.host in ("all", host.name)]
        self.ledger = Ledger(spec.host)
        self.snapshot = Snapshot()
        self.deadline: float | None = None
        """When something that is held falls due."""
        self._holds = Holds(self.ledger.sheets)
        self._replaced: dict[str | None, Sheet] = {}

    def nodes(self) -> Iterator[Node]:
        for outlook in self.outlooks:
            yield from outlook.nodes()

    def due_paths(self, now: float) -> list[str]:
        if self.deadline is None or now < self.deadline:
            return []
        settings = (path for outlook in self.outlooks if outlook.is_due(now) for path in outlook.survey.once_parsed)
        return [*self._holds.due(now), *settings]

    def update(self, now: float | None) -> set[str | None]:
        """Bring the ledger level with what is known of the disk. Returns the paths whose content changed."""
        touched: set[str | None] = set()
        if not any(outlook.stirred or outlook.is_due(now) for outlook in self.outlooks):
            return touched
        borrower, *owners = self.outlooks  # VT Code comes first, and it alone reads the folders of others
        for outlook in (*owners, borrower):
            plan = outlook.plan
            swaps = outlook.update(now)
            self.ledger.apply(swaps)
            touched.update(found.path for swap in swaps for found in swap if found)
            if outlook.plan is not plan:
                touched.add(None)
                self.ledger.deny(outlook.host.name, outlook.plan.denied)
                borrower.defer_to({path: rules for one in owners for path, rules in owned_folders(one.plan).items()})
            elif outlook.replan_at is not None:
                touched.add(None)
        self.ledger.use(tuple(outlook.host.name for outlook in self.outlooks if outlook.plan.in_use))
        self._replaced = self.ledger.settle() | self._replaced
        return touched

    def publish(self, revision: int, now: float | None) -> None:
        """Swap in a snapshot with this revision, if anything differs that is not held."""
        if self._replaced or (self.deadline is not None and (now is None or self.deadline <= now)):
            names, paths = self._holds.sift(self._replaced, now)
            self._replaced = {}
            self.snapshot = self.snapshot.updated(
                revision,
                {name: entries_of(self.ledger.ranked(name)) for name in names},
                {path and encodable(path): self.ledger.sheets.get(path, BLANK).diagnostics for path in paths},
            )
        deadlines = (self._holds.deadline, *(outlook.replan_at for outlook in self.outlooks))
        self.deadline = min((deadline for deadline in deadlines if deadline is not None), default=None)

    def close(self) -> None:
        for outlook in self.outlooks:
            outlook.close()
