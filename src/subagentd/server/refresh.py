"""Keeps the views current: joins the watcher and the sweep timer to the writer."""

import math
import time
from functools import partial

import anyio
from anyio.abc import TaskStatus

from subagentd.engine.debounce import DEBOUNCE_SECONDS
from subagentd.engine.engine import Change, Engine
from subagentd.hostkit.spec import DaemonOptions, ViewSpec
from subagentd.logs import Logs
from subagentd.server import change_log
from subagentd.server.open_views import OpenViews
from subagentd.server.writer import Writer
from subagentd.watch.watcher import Watcher

_DEGRADED_INTERVAL = 1.0
_HANDOVER_SECONDS = 0.01


class Refresher:
    def __init__(self, options: DaemonOptions, sweep_interval: float, logs: Logs) -> None:
        self.engine = Engine(options)
        self.writer = Writer(self.engine, self._announce, partial(change_log.record, logs))
        self.views = OpenViews(self.writer, logs.log, self._sync)
        self.watcher = Watcher(self, logs.log, self._reset_timer)
        self.sweeps = 0
        self.sweep_repairs = 0
        self._log = logs.log
        self._sweep_interval = sweep_interval
        self._timer = anyio.CancelScope()
        self._watcher_reported = anyio.Event()

    async def run(self, *, task_status: TaskStatus[None] = anyio.TASK_STATUS_IGNORED) -> None:
        """Has started once the views that are pinned so far are watched and scanned."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self.writer.run)
            await tasks.start(self.watcher.run)
            tasks.start_soon(self._sweep_on_time)
            tasks.start_soon(self.views.expire)
            task_status.started()

    def configure(self, options: DaemonOptions, sweep_interval: float) -> None:
        self._sweep_interval = sweep_interval
        self._reset_timer()
        self.writer.post(partial(self.engine.reconfigure, options))

    # What the watcher asks

    async def folders(self) -> list[str]:
        def take_plan() -> list[str]:
            self.engine.cache.plan_changed = False
            return list(self.engine.cache.folders)

        return await self.writer.post(take_plan).result()

    async def armed(self, *, after_loss: bool) -> None:
        await self._sweep(is_repair=after_loss)
        self._note_watcher()

    async def hinted(self, paths: list[str]) -> bool:
        def take_hints() -> bool:
            relevant = list(filter(self.engine.cache.concerns, paths))
            self.engine.cache.hint(relevant)
            return bool(relevant)

        if mattered := await self.writer.post(take_hints).result():
            self._note_watcher()
        return mattered

    def concerns(self, path: str) -> bool:
        # A job may have read this path and not yet indexed it, so only an idle writer can rule it out.
        return self.writer.busy or self.engine.cache.concerns(path)

    # Sweeps

    async def _sweep_on_time(self) -> None:
        while True:
            interval = self._sweep_interval or math.inf
            if self.watcher.status.state == "degraded":
                interval = min(interval, _DEGRADED_INTERVAL)
            with anyio.CancelScope() as self._timer:
                await anyio.sleep(interval)
            if not self._timer.cancelled_caught:
                self.watcher.pace.poll_now()  # what it has already seen is not the sweep's find
                await anyio.sleep(_HANDOVER_SECONDS)
                if await self._sweep(is_repair=True):
                    self.watcher.rearm()  # it has missed something, so a watch may be dead

    def _reset_timer(self) -> None:
        self._timer.cancel()

    async def _sweep(self, *, is_repair: bool) -> int:
        def sweep() -> int:
            changed = self.engine.sweep(time.monotonic())
            self.sweeps += 1
            if changed and is_repair:
                self._count_repairs(changed)
            return changed

        return await self.writer.post(sweep).result()

    async def _sync(self, spec: ViewSpec) -> None:
        def catch_up() -> int:
            self.sweeps += 1
            return self.engine.catch_up(self.engine.views[spec], time.monotonic())

        watcher_reported = self._watcher_reported
        if changed := await self.writer.post(catch_up).result():
            # Most often this has only beaten the watcher to it.
            with anyio.move_on_after(DEBOUNCE_SECONDS):
                await watcher_reported.wait()
            if not watcher_reported.is_set():
                await self.writer.post(partial(self._count_repairs, changed)).result()
                self.watcher.rearm()
        # A settings file is debounced, and then the files that it takes away are. Later writes are not waited for.
        for _ in range(2):
            if await self.writer.post(lambda: self.engine.views[spec].deadline).result() is None:
                return
            await anyio.sleep(DEBOUNCE_SECONDS)
            await self.writer.post(lambda: None).result()

    def _count_repairs(self, changed: int) -> None:
        self.sweep_repairs += changed
        self._log.info("sweep_repaired", changes=changed)

    def _note_watcher(self) -> None:
        self._watcher_reported.set()
        self._watcher_reported = anyio.Event()

    def _announce(self, changes: list[Change]) -> None:
        self.views.announce(changes)
        if self.engine.cache.plan_changed:
            self.watcher.rearm()
