"""JSON Schema for every message, generated from the wire types."""

from typing import Any

import msgspec

from subagentd.protocol.events import Closing, DefinitionEvent, DiagnosticsEvent, UnloadedEvent
from subagentd.protocol.messages import METHODS
from subagentd.version import PROTOCOL

Json = dict[str, Any]

_ID = {"type": ["string", "number", "null"]}


def _ref(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def _object(required: Json, optional: Json | None = None) -> Json:
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def _envelope(required: Json, optional: Json | None = None) -> Json:
    return _object({"jsonrpc": {"const": "2.0"}} | required, optional)


def schema() -> Json:
    """The root accepts any one line. `methods` and `notifications` lead to the schema of each part."""
    shapes = [shape for pair in METHODS.values() for shape in pair if shape]
    _, types = msgspec.json.schema_components(
        [*shapes, DefinitionEvent, UnloadedEvent, DiagnosticsEvent, Closing], ref_template="#/$defs/{name}"
    )
    # The one type written by hand: msgspec cannot describe a union whose members share a tag among several values.
    types["Event"] = {"anyOf": [_ref("DefinitionEvent"), _ref("UnloadedEvent"), _ref("DiagnosticsEvent")]}
    integer = {"type": "integer"}
    events = {"type": "array", "items": _ref("Event")}
    types["Changed"] = _object({"subscription": integer, "revision": integer, "events": events})
    types["Error"] = _object({"code": integer, "message": {"type": "string"}}, {"data": {}})

    methods = {
        name: {"params": _ref(params.__name__), "result": _ref(result.__name__) if result else {"type": "null"}}
        for name, (params, result) in METHODS.items()
    }
    notifications = {"changed": {"params": _ref("Changed")}, "closing": {"params": _ref("Closing")}}
    types["Request"] = {
        "anyOf": [
            _envelope({"method": {"const": name}}, {"id": _ID, "params": parts["params"]})
            for name, parts in methods.items()
        ]
    }
    types["Response"] = {
        "anyOf": [
            _envelope({"id": _ID, "result": {"anyOf": [parts["result"] for parts in methods.values()]}}),
            _envelope({"id": _ID, "error": _ref("Error")}),
        ]
    }
    types["Notification"] = {
        "anyOf": [_envelope({"method": {"const": name}, **parts}) for name, parts in notifications.items()]
    }
    batches = [{"type": "array", "minItems": 1, "items": _ref(name)} for name in ("Request", "Response")]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"subagentd protocol {PROTOCOL}",
        "anyOf": [_ref("Request"), _ref("Response"), _ref("Notification"), *batches],
        "methods": methods,
        "notifications": notifications,
        "$defs": types,
    }
