"""An agent as clients get it: every name, and only those values that are known to be harmless."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from subagentd.formats import regex
from subagentd.hostkit.parsing.harmless import MASK, NAME, SERVER_NAME, is_harmless
from subagentd.hostkit.parsing.spelling import letters
from subagentd.model import Agent, HookGroup

Rule = Callable[[str, Any], Any]
"""From a key and its value to what is shown of the value."""

_URL = regex.deferred(
    r"(?P<scheme>[a-zA-Z][a-zA-Z0-9+]{0,15}://)(?P<user>[^/?#]*@)?"
    r"(?P<host>[\w.-]++|\[[0-9a-fA-F:]++\])(?P<port>:[0-9]{1,5})?(?P<rest>[/?#].*)?",
    re.DOTALL,
)
_PROGRAM = regex.deferred(r"(?:[A-Za-z]:)?(?:[\w./\\~+-]|\$\{?\w++\}?)++(?:\s|\Z)")
_TRANSPORTS = frozenset({"stdio", "local", "remote", "http", "streamablehttp", "sse", "ws", "websocket", "sdk", "acp"})
_URL_KEYS = frozenset({"url", "httpurl", "serverurl", "baseurl", "endpoint", "agentcardurl"})
_GROUPS = frozenset({"options", "modelconfig", "runconfig", "experimental", "thinking", "reasoning"})
"""Maps in which harmless keys stand beside others."""
_OF_A_HOOK = frozenset(
    {"type", "matcher", "if", "name", "description", "statusmessage", "async", "once"}
    | {"command", "exec", "args", "bash", "powershell", "shell", "cwd", "prompt", "model", "server", "tool"}
    | {"timeout", "timeoutsec", "timeoutseconds"}
)


def masked(agent: Agent, strays: Sequence[str]) -> Agent:
    """The same object if it has nothing to hide. Text is cut where any of the `strays` starts."""
    if strays:
        agent = replace(agent, **{field: cut(value, strays) for field, value in asdict(agent).items()})
    if not (agent.mcp_servers or agent.hooks or agent.extra):
        return agent
    hooks = agent.hooks and {
        _name(event): [HookGroup(group.matcher, _each(group.hooks, _of_hook)) for group in groups]
        for event, groups in agent.hooks.items()
    }
    servers = agent.mcp_servers and _servers(agent.mcp_servers)
    return replace(agent, mcp_servers=servers, hooks=hooks, extra=_each(agent.extra, _of_extra))


def withheld(agent: Agent, name: str) -> Agent:
    """For a file of which nothing may be shown but what the host makes of it."""
    return Agent(name=name, description=MASK, mode=agent.mode, access=agent.access, programs=agent.programs)


def cut(value: Any, strays: Sequence[str]) -> Any:
    if isinstance(value, list | tuple):
        return [cut(item, strays) for item in value]
    if isinstance(value, dict):
        return {key: cut(item, strays) for key, item in value.items()}
    starts = [at for stray in strays if (at := value.find(stray)) >= 0] if isinstance(value, str) else None
    return value[: min(starts)] + MASK if starts else value


def _each(value: Any, rule: Rule) -> Any:
    """Apply a rule to a map, or to each map in a list. In `{a: b, c}`, `c` is more likely half a value than a key."""
    if isinstance(value, dict):
        halves = {key for key, item in value.items() if item is None and rule in (_of_unknown, _of_server)}
        return {MASK if key in halves else _name(key): rule(key, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_each(item, rule) for item in value]
    return None if value is None else MASK


def _name(key: object) -> str:
    return key if isinstance(key, str) and NAME.fullmatch(key) else MASK


def _of_unknown(_key: str, value: Any) -> Any:
    return _each(value, _of_unknown)


def _of_extra(key: str, value: Any) -> Any:
    if (word := letters(key)) == "mcpservers":
        return _servers(value)
    if word in _URL_KEYS:
        return _origin(value)
    if is_harmless(key):
        return value
    rules = {"hooks": _of_hook_event, "executor": _of_server}
    return _each(value, _of_extra if word in _GROUPS else rules.get(word, _of_unknown))


def _servers(servers: Any) -> Any:
    if isinstance(servers, list | tuple):
        return [one if isinstance(one, str) and SERVER_NAME.fullmatch(one) else _servers(one) for one in servers]
    return _each(servers, lambda _name, server: _each(server, _of_server))


def _of_server(key: str, value: Any) -> Any:
    word = letters(key)
    if word in ("type", "transport", "kind") and isinstance(value, str) and letters(value) in _TRANSPORTS:
        return value
    if word == "command":
        return _program(value)
    return _origin(value) if word in _URL_KEYS else _of_unknown(key, value)


def _of_hook_event(_event: str, groups: Any) -> Any:
    return _each(groups, _of_hook)


def _of_hook(key: str, value: Any) -> Any:
    if (word := letters(key)) in _OF_A_HOOK and not isinstance(value, dict):
        return value
    return _origin(value) if word in _URL_KEYS else _each(value, _of_hook if word == "hooks" else _of_unknown)


def _program(command: Any) -> Any:
    """A command's first word. A variable that is set before it hides that too."""
    if isinstance(command, list) and command:
        return [_program(command[0]), *_each(command[1:], _of_unknown)]
    if isinstance(command, str) and (program := _PROGRAM.match(command)):
        return command if program.end() == len(command) else program[0] + MASK
    return _each(command, _of_unknown)


def _origin(url: Any) -> Any:
    if not isinstance(url, str) or not (parts := _URL.fullmatch(url)):
        return _each(url, _of_unknown)
    rest = parts["rest"] or ""
    if "@" in rest.replace("/@", "") or ("@" in rest and "." not in parts["host"]):  # a password may contain `/`
        return parts["scheme"] + MASK
    user = f"{MASK}@" if parts["user"] else ""
    return f"{parts['scheme']}{user}{parts['host']}{parts['port'] or ''}{rest[:1]}{MASK if rest[1:] else ''}"
