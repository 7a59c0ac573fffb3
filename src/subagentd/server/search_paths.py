"""Reduces each request's PATH. That takes the disk, so the result is kept for a moment."""

import time
from functools import partial

from msgspec.structs import replace

from subagentd import limits
from subagentd.answers.search_path import deciding_folders, path_folders, takes_search_path
from subagentd.hostkit.spec import ViewSpec
from subagentd.protocol.messages import ViewParams
from subagentd.server.lanes import Lane

_KEPT_SECONDS = 1


class SearchPaths:
    def __init__(self, lane: Lane) -> None:
        self._lane = lane
        self._known: dict[tuple[object, ...], tuple[str, ...]] = {}
        self._expiry = 0.0

    async def added_to(self, spec: ViewSpec, params: ViewParams, system_root: str) -> ViewSpec:
        if not takes_search_path(spec):
            return spec
        if self._expiry <= (now := time.monotonic()) or len(self._known) > limits.VIEWS:
            self._known, self._expiry = {}, now + _KEPT_SECONDS
        key = spec.home, params.env is None or params.env.get("PATH")
        if params.sync or (deciding := self._known.get(key)) is None:
            folders = path_folders(params.env)
            reduce = partial(deciding_folders, folders, spec.home, system_root)
            self._known[key] = deciding = await self._lane.run(reduce) if folders else ()
        return replace(spec, search_path=deciding) if deciding else spec
