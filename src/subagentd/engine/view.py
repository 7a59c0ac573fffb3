"""One view: its hosts' outlooks feed a ledger, and the ledger's changes pass through holds into a snapshot."""

from collections.abc import Iterator

from subagentd.engine.debounce import Debouncer
from subagentd.engine.definitions import ranked_definitions
from subagentd.engine.host_scan import HostScan
from subagentd.engine.index import BLANK, Index, PathRecord
from subagentd.engine.merging import owned_folders
from subagentd.engine.snapshot import Snapshot
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.hosts import HOSTS
from subagentd.model import encodable
from subagentd.vfs.cache import FileCache, Node


class ViewState:
    def __init__(self, spec: ViewSpec, options: DaemonOptions, cache: FileCache) -> None:
        self.spec = spec
        self.cache = cache
        self.host_scans = [
            HostScan(host, spec, options, cache) for host in HOSTS.values() if spec.host in ("all", host.name)
        ]
        self.index = Index(spec.host)
        self.snapshot = Snapshot()
        self.deadline: float | None = None
        """When something that is held falls due."""
        self._debouncer = Debouncer(self.index.records)
        self._replaced: dict[str | None, PathRecord] = {}

    def nodes(self) -> Iterator[Node]:
        for host_scan in self.host_scans:
            yield from host_scan.nodes()

    def due_paths(self, now: float) -> list[str]:
        if self.deadline is None or now < self.deadline:
            return []
        settings = (
            path for host_scan in self.host_scans if host_scan.is_due(now) for path in host_scan.reader.once_parsed
        )
        return [*self._debouncer.due(now), *settings]

    def update(self, now: float | None) -> set[str | None]:
        """Bring the ledger level with what is known of the disk. Returns the paths whose content changed."""
        touched: set[str | None] = set()
        if not any(host_scan.dirty or host_scan.is_due(now) for host_scan in self.host_scans):
            return touched
        borrower, *owners = self.host_scans  # VT Code comes first, and it alone reads the folders of others
        for host_scan in (*owners, borrower):
            plan = host_scan.plan
            swaps = host_scan.update(now)
            self.index.apply(swaps)
            touched.update(found.path for swap in swaps for found in swap if found)
            if host_scan.plan is not plan:
                touched.add(None)
                self.index.deny(host_scan.host.name, host_scan.plan.denied)
                borrower.defer_to({path: rules for one in owners for path, rules in owned_folders(one.plan).items()})
            elif host_scan.replan_at is not None:
                touched.add(None)
        self.index.use(tuple(host_scan.host.name for host_scan in self.host_scans if host_scan.plan.in_use))
        self._replaced = self.index.settle() | self._replaced
        return touched

    def publish(self, revision: int, now: float | None) -> None:
        """Swap in a snapshot with this revision, if anything differs that is not held."""
        if self._replaced or (self.deadline is not None and (now is None or self.deadline <= now)):
            names, paths = self._debouncer.release(self._replaced, now)
            self._replaced = {}
            self.snapshot = self.snapshot.updated(
                revision,
                {name: ranked_definitions(self.index.ranked(name)) for name in names},
                {path and encodable(path): self.index.records.get(path, BLANK).diagnostics for path in paths},
            )
        deadlines = (self._debouncer.deadline, *(host_scan.replan_at for host_scan in self.host_scans))
        self.deadline = min((deadline for deadline in deadlines if deadline is not None), default=None)

    def close(self) -> None:
        for host_scan in self.host_scans:
            host_scan.close()
