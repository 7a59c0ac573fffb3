"""What the session's settings take from every agent: tools, memory and hooks."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from subagentd.hostkit.powers.influences import influenced
from subagentd.hostkit.sources import Found, Influence
from subagentd.hosts.claude.names import GUARD_EVENTS
from subagentd.hosts.claude.tools import ToolName, Toolset, resolve
from subagentd.model import Agent


class Session(Struct, frozen=True):
    denials: tuple[Influence, ...] = ()
    no_memory: Influence | None = None
    no_hooks: Influence | None = None
    no_managed_hooks: bool = False


def apply_session(candidates: list[Found], session: Session | None) -> list[Found]:
    return [_without_hooks(_with_tools_left(one, session), session) for one in candidates] if session else candidates


def _toolset(agent: Agent, denials: Sequence[Influence], *, has_memory: bool) -> Toolset:
    def parsed(written: Iterable[str]) -> list[ToolName]:
        return [ToolName.parse(name, ()) for name in written]

    return resolve(
        None if agent.tools is None else parsed(agent.tools),
        [] if "*" in agent.disallowed_tools else parsed(agent.disallowed_tools),
        memory=has_memory and bool(agent.memory),
        plan_mode=False,
        withheld=frozenset().union(*(one.tools for one in denials)),
    )


def _with_tools_left(found: Found, session: Session) -> Found:
    agent = found.parsed.agent
    if agent is None or agent.access is None or not (session.denials or session.no_memory):
        return found
    access = _toolset(agent, session.denials, has_memory=not session.no_memory).access
    if access == agent.access:
        return found
    if set(access) > set(agent.access):  # without `Bash`, the session has tools that search
        influences = [replace(one, effect="widens") for one in session.denials if "Bash" in one.tools]
    else:
        own = _toolset(agent, (), has_memory=True).left
        influences = [one for one in session.denials if _toolset(agent, [one], has_memory=True).left != own]
        if session.no_memory and _toolset(agent, (), has_memory=False).left != own:
            influences.append(session.no_memory)
    return influenced(found, replace(agent, access=access), influences)


def _without_hooks(found: Found, session: Session) -> Found:
    agent, setting = found.parsed.agent, session.no_hooks
    if not (setting and agent and agent.hooks) or (found.source.scope == "managed" and not session.no_managed_hooks):
        return found
    if any(event in agent.hooks for event in GUARD_EVENTS):  # they can no longer block a call
        setting = replace(setting, effect="widens")
    unknown = _toolset(agent, (), has_memory=True).unknown
    return influenced(found, replace(agent, hooks=None, unknown_tools=unknown), [setting])
