"""Reduce an agent's tools to the kinds of access that they give."""

from collections.abc import Iterable, Mapping
from typing import Any, get_args

from subagentd.model import Access, Agent

FULL_ACCESS: tuple[Access, ...] = get_args(Access)


def access_of(tools: Iterable[str], kinds: Mapping[str, Access]) -> tuple[Access, ...]:
    """`tools` are those that the started agent is offered. `kinds` has the host's tools that give any access."""
    given = {kinds.get(tool) for tool in tools}
    return tuple(kind for kind in FULL_ACCESS if kind in given)


SESSION_TOOLS = ("*",)
"""The `unknown_tools` of an agent with no list: whatever the session adds, such as MCP tools and other agents."""


def with_session_tools(name: str, description: str, access: tuple[Access, ...] = FULL_ACCESS, **more: Any) -> Agent:
    """An agent with no list of tools, as most built-ins are. `more` are fields of `Agent`."""
    return Agent(name=name, description=description, access=access, unknown_tools=SESSION_TOOLS, **more)
