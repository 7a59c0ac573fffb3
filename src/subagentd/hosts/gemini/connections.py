"""How a Gemini CLI agent reaches other programs: its MCP servers, and `auth` there and in remote agents."""

from msgspec.structs import replace

from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.shapes import (
    FILLED_TEXT,
    FLAG,
    MAP,
    TEXT,
    TEXT_MAP,
    TEXTS,
    URL,
    by_type,
    choice,
    record,
)
from subagentd.hosts.gemini.shapes import NUMBER

_OAUTH = {
    **dict.fromkeys(("client_id", "client_secret", "token_param_name"), TEXT),
    **dict.fromkeys(("scopes", "audiences"), TEXTS),
    **dict.fromkeys(("authorization_url", "token_url", "issuer", "redirect_uri", "registration_url"), URL),
}
_SERVER_AUTH = {"oauth": record({}, _OAUTH), "google-credentials": record({}, {"scopes": TEXTS})}
_SERVER = {
    **dict.fromkeys(("command", "cwd", "url", "http_url", "tcp", "description"), TEXT),
    **dict.fromkeys(("args", "include_tools", "exclude_tools"), TEXTS),
    **dict.fromkeys(("env", "headers"), TEXT_MAP),
    "type": replace(choice("sse", "http"), wanted="`sse` or `http`, or no `type` for a server with a `command`"),
    "timeout": NUMBER,
    "trust": FLAG,
    "auth": by_type(_SERVER_AUTH),
}
SERVERS = replace(MAP, each=record({}, _SERVER))
_HTTP = record({"scheme": FILLED_TEXT}, dict.fromkeys(("token", "username", "password", "value"), FILLED_TEXT))
REMOTE_AUTH = by_type({"apiKey": record({"key": FILLED_TEXT}, {"name": TEXT}), "http": _HTTP, **_SERVER_AUTH})
_CREDENTIALS = {"Basic": ("username", "password"), "Bearer": ("token",)}


def check_credentials(fields: Fields) -> None:
    """A `value` stands in for what an HTTP scheme needs."""
    match fields.data.get("auth"):
        case {"type": "http", "scheme": str(scheme), **given} if "value" not in given:
            for key in _CREDENTIALS.get(scheme, ("value",)):
                if key not in given:
                    fields.refuse(("auth",), f"This scheme of `auth` needs `{key}`", "Add it")
