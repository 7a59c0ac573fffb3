"""The tools that VT Code withholds from an agent that another one starts."""

from msgspec.structs import replace

from subagentd.hosts.vtcode import tools
from subagentd.hosts.vtcode.permissions import may_change_things, writes_or_runs
from subagentd.model import Agent

_FOR_READERS = ("code_search", "list_skills", "load_skill", "load_skill_resource")
_FOR_PARENTS = ("agent", "spawn_agent", "spawn_background_subprocess", "send_input", "resume_agent")


def as_delegate(agent: Agent) -> Agent:
    """One that can also be the main agent is left with the more that it may have there."""
    if agent.mode != "subagent":
        return agent
    if _is_read_only(agent):
        listed = _FOR_READERS if agent.tools is None else map(str.lower, agent.tools)
        left, denied = [tool for tool in listed if tool in _FOR_READERS], agent.disallowed_tools
        return replace(agent, access=tools.access(left, denied), unknown_tools=tools.unknown(left, denied))
    unknown = tuple(tool for tool in agent.unknown_tools if tool.lower() not in _FOR_PARENTS)
    return agent if len(unknown) == len(agent.unknown_tools) else replace(agent, unknown_tools=unknown)


def _is_read_only(agent: Agent) -> bool:
    if agent.permissions and not may_change_things(agent.permissions):
        return True
    if agent.tools is None:
        return any(map(writes_or_runs, agent.disallowed_tools))
    return not any(map(writes_or_runs, agent.tools))
