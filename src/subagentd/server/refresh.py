"""Keeps the views current. The watcher and the sweeper update the file cache; this wakes the views that it affects."""

import time
from itertools import chain, islice

import anyio
from anyio.abc import TaskStatus

from subagentd.config import WatcherChoice
from subagentd.engine.debounce import DEBOUNCE_SECONDS
from subagentd.engine.engine import Engine
from subagentd.hostkit.spec import DaemonOptions
from subagentd.logs import Logs
from subagentd.server.coverage import Coverage
from subagentd.server.health import Health
from subagentd.server.lanes import Lanes
from subagentd.server.open_views import OpenViews
from subagentd.server.sweeper import Sweeper
from subagentd.server.writer import Writer
from subagentd.watch.watcher import Watcher, mode_for

HYBRID_FOLDERS = 32
"""On macOS each folder restarts the event stream, and too many make it close descriptors that are not its own."""


class Refresher:
    def __init__(
        self,
        options: DaemonOptions,
        sweep_interval: float | None,
        logs: Logs,
        watcher: WatcherChoice = "auto",
        socket: str | None = None,
    ) -> None:
        self.engine = Engine(options)
        self._cache = self.engine.cache
        self.lanes = Lanes(lambda: self.health.note_work())
        self.views = OpenViews(self.engine, self.lanes, logs, self._sync, self._after_step)
        self.watcher = Watcher(self, mode_for(watcher))
        self._coverage = Coverage(self._cache, socket)
        self.sweeper = Sweeper(
            self._cache, self._coverage, self.watcher, sweep_interval, self.lanes.sweeps, logs.log, self._after_step
        )
        self.health: Health = Health(self.watcher, self._cache, self.lanes, logs.log)
        self._log = logs.log
        self._next_hint = anyio.Event()
        self._syncs = 0
        self._notifications = 0
        self._hybrid_plan: list[str] = []

    async def run(self, *, task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED) -> None:
        """Has started once the views that are pinned so far are watched and scanned."""
        async with anyio.create_task_group() as tasks:
            for task in (self.views.run, self.watcher.run, self.sweeper.run):
                tasks.start_soon(task)
            tasks.start_soon(self.health.run, lambda: self._coverage.is_known)
            await self.views.flush_pinned()
            await self.watcher.rearmed()
            await self.sweeper.request().wait()
            await self.views.flush_pinned()
            task_status.started()

    def configure(self, options: DaemonOptions, sweep_interval: float | None, watcher: WatcherChoice) -> None:
        if sweep_interval != self.sweeper.interval:
            self.sweeper.interval = sweep_interval
            self.sweeper.request()  # which lays the tripwires, or takes them up
        if mode_for(watcher) != self.watcher.mode:
            self.watcher.mode = mode_for(watcher)
            self.watcher.rearm()
        self.sweeper.reschedule()
        if options != self.engine.options:
            self.engine.options = options
            for opened in self.views:
                opened.writer.post(lambda view: view.reconfigure(options))

    # What the watcher calls

    async def folders(self) -> list[str]:
        plan = await self.lanes.sweeps.run(self._cache.take_plan)
        if self.watcher.mode == "events":
            return plan
        self._hybrid_plan = self._agents_folders()
        return self._hybrid_plan

    def armed(self, *, after_loss: bool) -> None:
        self.sweeper.request(after_loss=after_loss)
        self._note_hint()

    def relevant(self, paths: set[str]) -> list[str]:
        return self._cache.relevant(paths)

    def hint(self, paths: list[str]) -> bool:
        self.health.note_work()
        self._cache.hint(paths)
        woken = self._wake_dirty_views()
        # A plain save leaves the event loop asleep. The rest of `_after_step` follows the step that it has started.
        return bool(self._syncs or self._cache.tree.reals.plan_changed or not woken)

    def hinted(self) -> None:
        self._after_step()
        self._note_hint()

    def watcher_changed(self) -> None:
        self.health.check()
        self.sweeper.reschedule()

    def _agents_folders(self) -> list[str]:
        """Those of views that are subscribed to or pinned come first."""
        views = sorted(self.views, key=lambda opened: not (opened.pinned or opened.subscribers))
        folders = dict.fromkeys(chain.from_iterable(opened.writer.view.agents_folders for opened in views))
        return sorted(islice(folders, HYBRID_FOLDERS))

    def _note_hint(self) -> None:
        self._next_hint.set()
        self._next_hint = anyio.Event()

    def _wake_dirty_views(self) -> bool:
        """For any thread: two at once can only make it look once too often. Says whether any view may be dirty."""
        if self._notifications == (notifications := self._cache.tree.notifications):
            return False
        self._notifications = notifications
        for opened in self.views:
            opened.writer.wake_if_dirty()
        return True

    def _after_step(self) -> None:
        """Follows every piece of work that may have changed the file cache."""
        self._wake_dirty_views()
        tree = self._cache.tree
        mode = self.watcher.mode
        if mode != "poll" and (
            tree.reals.plan_changed or (mode == "hybrid" and self._agents_folders() != self._hybrid_plan)
        ):
            self.watcher.rearm()
        self.sweeper.reschedule()
        for defect in self._cache.parses.defects.take():
            self._log.error("host_failed", **defect)

    async def _sync(self, writer: Writer) -> None:
        """Returns once the view includes every write that had finished before the call."""
        self._syncs += 1
        try:
            await self._catch_up(writer)
        finally:
            self._syncs -= 1
        # A settings file is debounced, and then the files that it takes away are. Later writes are not waited for.
        for _ in range(2):
            if writer.deadline > time.monotonic() + DEBOUNCE_SECONDS:
                return
            await anyio.sleep(DEBOUNCE_SECONDS)
            await writer.flush()

    async def _catch_up(self, writer: Writer) -> None:
        next_hint = self._next_hint
        changes = await writer.post(lambda view: self.engine.catch_up(view, time.monotonic())).result()
        self.sweeper.sweeps += 1
        if changes and self.watcher.mode == "events":
            with anyio.move_on_after(DEBOUNCE_SECONDS):
                await next_hint.wait()  # most often this has only been quicker than the watcher
            if not next_hint.is_set():
                self.watcher.rearm()
        if not next_hint.is_set():
            self.sweeper.count_repairs(changes)
