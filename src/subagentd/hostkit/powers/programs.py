"""What an agent's hooks and MCP servers add to its tools: programs that the host runs, and unknown tools."""

from typing import Any

from msgspec.structs import replace

from subagentd.hostkit.parsing.harmless import MASK, SERVER_NAME
from subagentd.hostkit.parsing.hooks import each_hook
from subagentd.model import Agent, Program

_REMOTE_TRANSPORTS = ("http", "sse", "ws")


def with_programs(agent: Agent, server_tools: str | None) -> Agent:
    """For an agent that has only the hooks that its host honours. `server_tools` is `Host.server_tools`."""
    hooks = (hook for _, hook in each_hook(agent.hooks))
    programs: list[Program] = ["hook"] if any(hook.get("type", "command") == "command" for hook in hooks) else []
    unknown = list(agent.unknown_tools)
    if server_tools:
        servers = list(agent.each_server())
        programs += ["mcp-server"] if any(_is_started(settings) for _, settings in servers) else []
        unknown += (server_tools.format(name if SERVER_NAME.fullmatch(name) else MASK) for name, _ in servers)
    return replace(agent, programs=tuple(programs), unknown_tools=tuple(dict.fromkeys(unknown)))


def _is_started(server: Any) -> bool:
    """A remote transport with no address leaves the command in force."""
    if not (isinstance(server, dict) and server.get("command")):
        return False
    return not (server.get("type") in _REMOTE_TRANSPORTS and any("url" in key.lower() for key in map(str, server)))
