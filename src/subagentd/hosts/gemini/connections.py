"""Check how a Gemini CLI agent reaches other programs: its MCP servers, and `auth` there and in remote agents."""

from typing import Any

from msgspec.structs import replace

from subagentd.formats.document import KeyPath
from subagentd.hostkit.parsing.fields import Fields, mcp_entries
from subagentd.hostkit.parsing.shapes import FILLED_TEXT, FLAG, MAP, TEXT, TEXT_MAP, TEXTS, URL, Shape, choice
from subagentd.hostkit.parsing.spelling import one_of
from subagentd.hosts.gemini.shapes import NUMBER

_SERVER = {
    **dict.fromkeys(("command", "cwd", "url", "http_url", "tcp", "description"), TEXT),
    **dict.fromkeys(("args", "include_tools", "exclude_tools"), TEXTS),
    **dict.fromkeys(("env", "headers"), TEXT_MAP),
    "type": replace(choice("sse", "http"), wanted="`sse` or `http`, or no `type` for a server with a `command`"),
    "timeout": NUMBER,
    "trust": FLAG,
}
_SERVER_AUTH: dict[str, dict[str, Shape]] = {
    "oauth": {
        **dict.fromkeys(("client_id", "client_secret", "token_param_name"), TEXT),
        **dict.fromkeys(("scopes", "audiences"), TEXTS),
        **dict.fromkeys(("authorization_url", "token_url", "issuer", "redirect_uri", "registration_url"), URL),
    },
    "google-credentials": {"scopes": TEXTS},
}
_REMOTE_AUTH = {
    "apiKey": {"key": FILLED_TEXT, "name": TEXT},
    "http": dict.fromkeys(("scheme", "token", "username", "password", "value"), FILLED_TEXT),
    **_SERVER_AUTH,
}


def read_mcp_servers(fields: Fields) -> list[str | dict[str, Any]]:
    servers = fields.data.get("mcp_servers", {})
    if not fields.check(("mcp_servers",), servers, MAP):
        return []
    for name, server in servers.items():
        path = "mcp_servers", name
        fields.check(path, server, replace(MAP, keys=_SERVER))
        if isinstance(server, dict) and "auth" in server:
            _check_auth(fields, (*path, "auth"), server["auth"], _SERVER_AUTH)
    return mcp_entries(servers) or []


def check_remote_auth(fields: Fields) -> None:
    if "auth" in fields.data:
        _check_auth(fields, ("auth",), fields.data["auth"], _REMOTE_AUTH)


def _check_auth(fields: Fields, path: KeyPath, auth: Any, types: dict[str, dict[str, Shape]]) -> None:
    if not fields.check(path, auth, MAP):
        return
    if "type" not in auth:
        fields.refuse(path, "`auth` has no `type`", f"Add one: {one_of(list(types))}", "missing-field")
    elif fields.check((*path, "type"), auth["type"], choice(*types)):
        fields.check(path, auth, replace(MAP, keys=types[auth["type"]]))
        for key in _needed(auth):
            if key not in auth:
                fields.refuse(path, f"This type of `auth` needs `{key}`", "Add it", "missing-field")


def _needed(auth: dict[str, Any]) -> tuple[str, ...]:
    if auth["type"] != "http":
        return ("key",) if auth["type"] == "apiKey" else ()
    if "value" in auth or "scheme" not in auth:
        return ("scheme",)
    if auth["scheme"] == "Basic":
        return "username", "password"
    return ("token",) if auth["scheme"] == "Bearer" else ("value",)
