"""Keeps the views current: joins the watcher and the sweep timer to the writer."""

import math
import time
from functools import partial

import anyio
from anyio.abc import TaskStatus

from subagentd.engine.registry import Change, Registry
from subagentd.hosts.spec import Site
from subagentd.logs import Logs
from subagentd.server import journal
from subagentd.server.feeds import Feeds
from subagentd.server.writer import Writer
from subagentd.watch.watcher import Watcher

_DEGRADED_INTERVAL = 1.0


class Keeper:
    def __init__(self, site: Site, sweep_interval: float, logs: Logs) -> None:
        self.registry = Registry(site)
        self.writer = Writer(self.registry, self._announce, partial(journal.record, logs))
        self.feeds = Feeds(self.writer, logs.log)
        self.watcher = Watcher(self, logs.log, self._reset_timer)
        self.sweeps = 0
        self.sweep_repairs = 0
        self._log = logs.log
        self._sweep_interval = sweep_interval
        self._timer = anyio.CancelScope()

    async def run(self, *, task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED) -> None:
        """Has started once the views that are pinned so far are watched and scanned."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self.writer.run)
            await tasks.start(self.watcher.run)
            tasks.start_soon(self._sweep_on_time)
            tasks.start_soon(self.feeds.expire)
            task_status.started()

    def configure(self, site: Site, sweep_interval: float) -> None:
        self._sweep_interval = sweep_interval
        self._reset_timer()
        self.writer.post(partial(self.registry.relocate, site))

    # What the watcher asks

    async def folders(self) -> list[str]:
        def take_plan() -> list[str]:
            self.registry.disk.plan_changed = False
            return list(self.registry.disk.folders)

        return await self.writer.post(take_plan).result()

    async def armed(self, *, after_loss: bool) -> None:
        await self._sweep(is_repair=after_loss)

    async def hinted(self, paths: list[str]) -> None:
        await self.writer.post(partial(self.registry.disk.hint, paths)).result()

    def concerns(self, path: str) -> bool:
        # A job may have looked at this path and not yet indexed it, so only an idle writer can rule it out.
        return self.writer.busy or self.registry.disk.concerns(path)

    # Sweeps

    async def _sweep_on_time(self) -> None:
        while True:
            interval = self._sweep_interval or math.inf
            if self.watcher.status.state == "degraded":
                interval = min(interval, _DEGRADED_INTERVAL)
            with anyio.CancelScope() as self._timer:
                await anyio.sleep(interval)
            if not self._timer.cancelled_caught and await self._sweep(is_repair=True):
                self.watcher.rearm()  # it has missed something, so a watch may be dead

    def _reset_timer(self) -> None:
        self._timer.cancel()

    async def _sweep(self, *, is_repair: bool) -> int:
        def sweep() -> int:
            changed = self.registry.sweep(time.monotonic())
            self.sweeps += 1
            self.sweep_repairs += changed if is_repair else 0
            return changed

        changed = await self.writer.post(sweep).result()
        if changed and is_repair:
            self._log.info("sweep_repaired", changes=changed)
        return changed

    def _announce(self, changes: list[Change]) -> None:
        self.feeds.announce(changes)
        if self.registry.disk.plan_changed:
            self.watcher.rearm()
