"""Answers without a daemon: one scan, by the same engine and the same code that answers on the socket."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import msgspec

from subagentd import config
from subagentd.answers.params import check_openable, options_of, spec_of
from subagentd.answers.search_path import path_folders, with_search_path
from subagentd.answers.table import QUERIES
from subagentd.client.calls import View, plain_value, view_params
from subagentd.client.queries import Queries
from subagentd.engine.engine import Engine
from subagentd.engine.project_view import AnyView, ProjectView
from subagentd.environment import own_variables
from subagentd.errors import InvalidParamsError
from subagentd.protocol.messages import METHODS, Listing, ViewParams


class Local(Queries):
    """Each view is scanned once, and again only for `sync`."""

    def __init__(self, settings: config.Config | None = None) -> None:
        self._engine = Engine(options_of(settings or config.load()))

    def request(self, method: str, params: Mapping[str, Any] | None = None) -> bytes:
        checked = _checked(method, params)
        return QUERIES[method](self._open(checked), checked)

    def project(self, paths: Sequence[str] = (), **view: Unpack[View]) -> ProjectView:
        """The view behind `check`."""
        opened = self._open(_checked("check", view_params(view, paths=paths)))
        assert isinstance(opened, ProjectView)
        return opened

    def _open(self, params: ViewParams) -> AnyView:
        spec = spec_of(params, own_variables())
        spec = with_search_path(spec, path_folders(params.env), self._engine.options.system_root)
        if spec not in self._engine.views:
            check_openable(spec)
        elif params.sync:
            self._engine.catch_up(self._engine.views[spec], None)
        view = self._engine.open(spec)
        self._engine.publish(None)
        return view


def _checked(method: str, params: Mapping[str, Any] | None) -> Any:
    try:
        return msgspec.convert(msgspec.to_builtins(params or {}, enc_hook=plain_value), METHODS[method][0])
    except (msgspec.ValidationError, TypeError, RecursionError) as error:
        raise InvalidParamsError(str(error)) from None


def discover(*, prompts: bool = False, **view: Unpack[View]) -> Listing:
    """Scan once, with no daemon. The result is that of `Client.list`."""
    return Local().list(prompts=prompts, **view)
