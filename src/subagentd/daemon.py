"""Builds the daemon's parts, and owns the task tree and the signals."""

import ctypes
import gc
import os
import resource
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import anyio
from anyio import to_thread
from anyio.abc import TaskStatus

from subagentd import limits, sockets
from subagentd.answers.params import options_of, spec_of
from subagentd.answers.search_path import path_folders, with_search_path
from subagentd.config import Config
from subagentd.defects import describe
from subagentd.environment import own_variables
from subagentd.errors import ConfigError, LimitError
from subagentd.formats import regex
from subagentd.hostkit.spec import ViewSpec
from subagentd.hosts import HOSTS
from subagentd.logs import Logs
from subagentd.protocol.messages import ViewParams
from subagentd.server.listener import Listener
from subagentd.server.methods import Methods
from subagentd.server.refresh import Refresher
from subagentd.server.socket_lock import SocketLock, locked
from subagentd.service import manager
from subagentd.version import __version__
from subagentd.vfs.mounts import MOUNTS

_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_M_ARENA_MAX = -8
_FLUSH_SECONDS = 0.2


def serve(read_settings: Callable[[], Config], log_max_bytes: int) -> NoReturn:
    """`read_settings` gives the config file with the flags laid over it, afresh at each call."""
    settings = read_settings()
    # Until the event loop takes them over, signals wait, in every thread, so that none leaves a socket behind.
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    logs = Logs()
    logs.configure(settings.log_level, settings.log_format, settings.log_file, log_max_bytes)
    _load_everything()
    _tune_process()
    MOUNTS.follow()
    status = 0
    path = os.path.abspath(settings.socket) if settings.socket else sockets.default_path()
    with locked(path, manager.inherited_listener()) as lock:

        async def run() -> None:
            await _Daemon(lock, logs, settings, read_settings, log_max_bytes).run()

        try:
            anyio.run(run)
        except Exception as error:
            logs.log.critical("failed", **describe(error))
            status = 1
    logs.sink.flush(_FLUSH_SECONDS)
    # A worker may be deep in a scan or stuck on a dead mount, and nothing is left that needs an orderly end.
    os._exit(status)


class _Daemon:
    def __init__(
        self, lock: SocketLock, logs: Logs, settings: Config, read_settings: Callable[[], Config], log_max_bytes: int
    ) -> None:
        self._lock = lock
        self._logs = logs
        self._log = logs.log
        self._settings = settings
        self._read_settings = read_settings
        self._log_max_bytes = log_max_bytes
        socket = None if lock.is_inherited else lock.path
        self._refresher = Refresher(options_of(settings), settings.sweep_interval, logs, settings.watcher, socket)
        self._refresher.health.after_check = self._keep_house
        self._methods = Methods(self._refresher, lock.path, logs.sink, self._stop)
        self._listener = Listener(lock.socket, lock.path, self._methods, self._log)
        self._ready = anyio.Event()
        self._stopping = False
        self._last_summary = ""

    async def run(self) -> None:
        self._refresher.views.pin(self._pinned(self._settings))
        async with anyio.create_task_group() as tasks:
            await tasks.start(self._handle_signals)
            tasks.start_soon(self._run_views)
            tasks.start_soon(self._feed_watchdog)
            await self._listener.run()
            with anyio.move_on_after(_FLUSH_SECONDS):  # subscribers hear of a change before the log does
                for opened in list(self._refresher.views):
                    await opened.writer.wait_until_recorded()
            tasks.cancel_scope.cancel()

    def _stop(self, reason: str) -> None:
        if not self._stopping:
            self._stopping = True
            manager.notify("STOPPING=1")
            self._log.info("stopping", reason=reason)
            self._listener.close(reason)

    def _pinned(self, settings: Config) -> list[ViewSpec]:
        for workspace in settings.workspaces or ():
            if not os.path.isdir(workspace):
                self._log.warning("workspace_missing", workspace=workspace)
        specs = (spec_of(ViewParams(workspace=workspace), own_variables()) for workspace in settings.workspaces or ())
        return [with_search_path(spec, path_folders(None), options_of(settings).system_root) for spec in specs]

    async def _run_views(self) -> None:
        async with anyio.create_task_group() as tasks:
            await tasks.start(self._refresher.run)
            status = self._methods.status()
            totals = {"views": len(status.views), "files": status.stats.files, "watcher": status.watcher.state}
            self._log.info("ready", version=__version__, pid=status.pid, socket=status.socket, **totals)
            manager.notify("READY=1", self._summary())
            self._ready.set()

    def _summary(self) -> str:
        status = self._methods.status()
        agents, problems = sum(view.effective for view in status.views), sum(view.diagnostics for view in status.views)
        counts = f"{len(status.views)} views, {agents} agents, {problems} diagnostics, {status.stats.files} files"
        return f"STATUS={status.watcher.state}: {counts}"

    def _keep_house(self) -> None:
        if manager.is_listening() and self._ready.is_set() and (summary := self._summary()) != self._last_summary:
            self._last_summary = summary
            manager.notify(summary)
        if not self._lock.is_intact():
            self._stop("socket removed")

    async def _feed_watchdog(self) -> None:
        while interval := manager.watchdog_interval():
            if self._refresher.health.is_alive():
                manager.notify("WATCHDOG=1")
            await anyio.sleep(interval / 2)  # so that one ping that is left out is not yet the end

    async def _handle_signals(self, *, task_status: TaskStatus[None]) -> None:
        reloading = anyio.Lock()
        with anyio.open_signal_receiver(*_SIGNALS) as signals:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
            task_status.started()
            async with anyio.create_task_group() as tasks:
                async for number in signals:
                    if number == signal.SIGHUP:
                        tasks.start_soon(self._reload, reloading)
                    else:
                        self._stop(number.name)

    async def _reload(self, reloading: anyio.Lock) -> None:
        await self._ready.wait()
        async with reloading:
            manager.notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
            try:
                self._apply(await to_thread.run_sync(self._read_settings, abandon_on_cancel=True))
                await self._refresher.views.flush_pinned()
                self._log.info("config_reloaded")
            except (ConfigError, LimitError) as error:
                with suppress(ConfigError):  # a rotated log must be reopened all the same
                    self._configure_logs(self._settings)
                self._log.error("config_refused", reason=str(error))
            manager.notify("READY=1", self._summary())

    def _apply(self, settings: Config) -> None:
        self._configure_logs(settings)
        self._refresher.views.pin(self._pinned(settings))
        self._refresher.configure(options_of(settings), settings.sweep_interval, settings.watcher)
        if settings.socket != self._settings.socket:
            self._log.warning("restart_needed", key="socket")
        self._settings = settings

    def _configure_logs(self, settings: Config) -> None:
        self._logs.configure(settings.log_level, settings.log_format, settings.log_file, self._log_max_bytes)


def _load_everything() -> None:
    """So that no request waits for an import, and an upgrade on disk cannot mix two releases in one process."""
    list(HOSTS.values())
    import_module("concurrent.futures.thread")  # for network mounts
    regex.compile_all()


def _tune_process() -> None:
    sys.setswitchinterval(0.001)  # the time slice of a thread that scans or parses while a save waits
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)  # a scan makes many objects and almost no cycles
    # glibc gives each thread an arena, and they fragment as views move between threads. Only one runs Python at a time.
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * limits.CONNECTIONS
    if 0 <= soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard) if hard >= 0 else wanted, hard))
