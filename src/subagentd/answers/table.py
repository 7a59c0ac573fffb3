"""The methods that query one view. The daemon and the one-shot scan both dispatch through this table."""

from collections.abc import Callable
from typing import Any

import msgspec

from subagentd.answers import check, explanation, listing, locations, tools, validation
from subagentd.engine.project_view import AnyView

Query = Callable[[AnyView, Any], bytes]
"""From a view and a method's parameters to its result, as JSON."""


def _encoded(answer: Callable[[AnyView, Any], object]) -> Query:
    return lambda view, params: msgspec.json.encode(answer(view, params))


QUERIES: dict[str, Query] = {
    "list": lambda view, params: b"{%b}" % b"".join(listing.listing_members(view.snapshot, prompts=params.prompts)),
    "get": _encoded(
        lambda view, params: listing.exact_match(view.snapshot, params) or listing.loose_match(view.snapshot, params)
    ),
    "explain": _encoded(explanation.explain),
    "validate": _encoded(validation.validate),
    "check": _encoded(lambda view, _params: check.check(view)),
    "sources": _encoded(lambda view, _params: locations.sources(view)),
    "hosts": _encoded(tools.hosts),
    "fields": _encoded(locations.fields),
}
