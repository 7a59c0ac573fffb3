"""The method table. Each method gives its result as pieces of JSON."""

import os
import secrets
import time
from collections.abc import Awaitable, Callable, Iterable
from itertools import chain
from typing import Any

import msgspec

from subagentd import limits
from subagentd.answers import listing, validation
from subagentd.answers.params import absolute, spec_of
from subagentd.answers.search_path import path_folders, takes_search_path
from subagentd.answers.table import QUERIES, Query
from subagentd.catalog import CATALOG
from subagentd.engine.project_view import AnyView
from subagentd.environment import SENT_VARIABLES, own_variables
from subagentd.errors import LimitError, NotFoundError
from subagentd.logs.sink import Sink
from subagentd.model import encodable
from subagentd.protocol import messages, rpc
from subagentd.server.refresh import Refresher
from subagentd.server.search_paths import SearchPaths
from subagentd.server.subscriptions import OpenView, Subscription
from subagentd.version import PROTOCOL, __version__

Pieces = Iterable[bytes]


class Caller:
    """What a method may know of the connection that called it."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self.wake = wake
        self.subscriptions: dict[int, Subscription] = {}
        self.last_subscription = 0


class Methods:
    def __init__(self, refresher: Refresher, socket_path: str, sink: Sink, stop: Callable[[str], None]) -> None:
        self.callers: set[Caller] = set()
        self._refresher = refresher
        self._socket_path = socket_path
        self._sink = sink
        self._stop = stop
        self._variables = own_variables()
        self._search_paths = SearchPaths(refresher.lanes.requests)
        self._instance = secrets.token_hex(8)
        self._began = time.monotonic()
        self.table: dict[str, Callable[[Caller, Any], Awaitable[Pieces]]] = {
            **{name: self._asking(query) for name, query in QUERIES.items()},
            "validate": self._validate,
            # These two need only a snapshot, so they do not wait for the writer.
            "list": self._list,
            "get": self._get,
            "subscribe": self._subscribe,
            "unsubscribe": self._unsubscribe,
            "status": self._status,
            "shutdown": self._shutdown,
        }

    async def _view(self, params: messages.ViewParams, *, subscribing: bool = False) -> OpenView:
        self._refresher.watcher.pace.hurry()
        system_root = self._refresher.engine.options.system_root
        spec = await self._search_paths.added_to(spec_of(params, self._variables), params, system_root)
        opened = await self._refresher.views.ready(spec, sync=params.sync, subscribing=subscribing)
        if subscribing and takes_search_path(spec) and (folders := path_folders(params.env)):
            opened.writer.post(lambda view: view.watch_path(folders))
        return opened

    def _asking(self, query: Query) -> Callable[[Caller, Any], Awaitable[Pieces]]:
        """For methods that need more than a snapshot, and so take their turn with the view's writer."""

        async def method(_caller: Caller, params: messages.ViewParams) -> Pieces:
            opened = await self._view(params)
            with opened.in_use():
                return [await opened.writer.ask(lambda view: query(view, params))]

        return method

    async def _validate(self, _caller: Caller, params: messages.ValidateParams) -> Pieces:
        """The text is parsed between the writer's jobs, so that a large one delays no save in the same view."""
        opened = await self._view(params)
        path = absolute("path", params.path)
        draft = validation.Draft(params.text.encode(), self._refresher.engine.cache.parses.defects, deferred=True)

        def answer(view: AnyView) -> bytes:
            return msgspec.json.encode(validation.overlay_draft(view, path, draft))

        with opened.in_use():
            while True:
                result = await opened.writer.ask(answer)
                if not draft.wanted:
                    return [result]
                await self._refresher.lanes.requests.run(draft.parse_wanted)

    async def _list(self, _caller: Caller, params: messages.ListParams) -> Pieces:
        opened = await self._view(params)
        return chain([b"{"], await opened.listing(prompts=params.prompts), [b"}"])

    async def _get(self, _caller: Caller, params: messages.GetParams) -> Pieces:
        snapshot = (await self._view(params)).snapshot
        match = listing.exact_match(snapshot, params)
        match = match or await self._refresher.lanes.requests.run(lambda: listing.loose_match(snapshot, params))
        return [msgspec.json.encode(match)]

    async def _subscribe(self, caller: Caller, params: messages.ListParams) -> Pieces:
        if len(caller.subscriptions) >= limits.SUBSCRIPTIONS:
            raise LimitError(f"One connection is limited to {limits.SUBSCRIPTIONS} subscriptions")
        opened = await self._view(params, subscribing=True)
        subscription = Subscription(opened, caller.wake)
        try:
            members = await opened.listing(prompts=params.prompts)
        except BaseException:
            subscription.end()
            raise
        caller.last_subscription += 1
        caller.subscriptions[caller.last_subscription] = subscription
        return chain([b'{"subscription":%d,' % caller.last_subscription], members, [b"}"])

    async def _unsubscribe(self, caller: Caller, params: messages.UnsubscribeParams) -> Pieces:
        if params.subscription not in caller.subscriptions:
            raise NotFoundError(f"This connection has no subscription {params.subscription}", [])
        caller.subscriptions.pop(params.subscription).end()
        return [rpc.NULL]

    async def _shutdown(self, _caller: Caller, _params: messages.NoParams) -> Pieces:
        self._stop("shutdown")
        return [rpc.NULL]

    async def _status(self, _caller: Caller, _params: messages.NoParams) -> Pieces:
        return [msgspec.json.encode(self.status())]

    def status(self) -> messages.Status:
        refresher, cache = self._refresher, self._refresher.engine.cache
        return messages.Status(
            version=__version__,
            protocol=PROTOCOL,
            instance=self._instance,
            pid=os.getpid(),
            uptime_s=round(time.monotonic() - self._began, 3),
            watcher=refresher.health.check(),
            views=[_view_status(opened) for opened in refresher.views],
            stats=messages.Stats(
                files=cache.files,
                parses=cache.parses.count,
                cached_parses=len(cache.parses),
                sweeps=refresher.sweeper.sweeps,
                sweep_repairs=refresher.sweeper.repairs,
                connections=len(self.callers),
                subscriptions=sum(len(caller.subscriptions) for caller in self.callers),
                log_lines_dropped=self._sink.dropped,
            ),
            hosts=[
                messages.HostInfo(name, one.title, one.version, one.evidence, one.merges)
                for name, one in CATALOG.items()
            ],
            variables=SENT_VARIABLES,
            socket=encodable(self._socket_path),
            log_file=self._sink.path and encodable(self._sink.path),
        )


def _view_status(opened: OpenView) -> messages.ViewStatus:
    counts = opened.snapshot.counts
    return messages.ViewStatus(
        workspace=opened.spec.workspace and encodable(opened.spec.workspace),
        host=opened.spec.host,
        revision=opened.snapshot.revision,
        effective=counts.effective,
        shadowed=counts.shadowed,
        diagnostics=counts.diagnostics,
        subscribers=len(opened.subscribers),
        pinned=opened.pinned,
    )
