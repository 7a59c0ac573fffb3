"""Says which subagents each coding tool would really load, and why.

The names here are the public interface. Everything else in the package is private. They are imported on first use,
so that a client loads neither the engine nor the watcher.
"""

from importlib import import_module

from subagentd.version import __version__

TYPE_CHECKING = False  # importing `typing` would slow the start of every command
if TYPE_CHECKING:
    from subagentd.client.asynchronous import AsyncClient, AsyncMirror
    from subagentd.client.blocking import Client, Mirror
    from subagentd.client.calls import View
    from subagentd.errors import (
        ConfigError,
        InvalidParamsError,
        LimitError,
        NotFoundError,
        ProtocolError,
        ReplyTimeoutError,
        RequestError,
        SocketError,
        SubagentdError,
        UnavailableError,
        VersionWarning,
    )
    from subagentd.local import discover
    from subagentd.model import Definition, Diagnostic, Verdict
    from subagentd.protocol.events import Changed, Closing, DefinitionEvent, DiagnosticsEvent, Event, UnloadedEvent
    from subagentd.protocol.messages import (
        Checked,
        Explanation,
        FileKeys,
        Hosts,
        HostUse,
        Listing,
        Match,
        Sources,
        Status,
        Subscribed,
        Validation,
    )

__all__ = [
    "AsyncClient",
    "AsyncMirror",
    "Changed",
    "Checked",
    "Client",
    "Closing",
    "ConfigError",
    "Definition",
    "DefinitionEvent",
    "Diagnostic",
    "DiagnosticsEvent",
    "Event",
    "Explanation",
    "FileKeys",
    "HostUse",
    "Hosts",
    "InvalidParamsError",
    "LimitError",
    "Listing",
    "Match",
    "Mirror",
    "NotFoundError",
    "ProtocolError",
    "ReplyTimeoutError",
    "RequestError",
    "SocketError",
    "Sources",
    "Status",
    "SubagentdError",
    "Subscribed",
    "UnavailableError",
    "UnloadedEvent",
    "Validation",
    "Verdict",
    "VersionWarning",
    "View",
    "__version__",
    "discover",
]

# Lightest first, so that looking for a name imports nothing heavier than its own home.
_HOMES = (
    "errors",
    "model",
    "protocol.events",
    "protocol.messages",
    "client.calls",
    "client.blocking",
    "client.asynchronous",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{home}") for home in (("local",) if name == "discover" else _HOMES))
        return next(vars(module)[name] for module in modules if name in vars(module))

    def __dir__() -> list[str]:
        return __all__
