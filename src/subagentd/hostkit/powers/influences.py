"""Apply the settings that take tools from an agent, and record on its definition which of them mattered."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from subagentd.hostkit.powers.access import access_of
from subagentd.hostkit.sources import Found, Influence
from subagentd.model import Access, Agent
from subagentd.vfs.parse_cache import fingerprint


def influenced(found: Found, agent: Agent, influences: Iterable[Influence]) -> Found:
    """`agent` is the definition as the settings leave it. The digest follows that, and not where the settings stand."""
    if agent != found.parsed.agent:
        digest = fingerprint(f"{found.digest} {agent.access} {agent.permissions}".encode())
        found = replace(found, parsed=replace(found.parsed, agent=agent), digest=digest)
    return replace(found, influences=(*found.influences, *influences))


def narrowed(found: Found, offered: Iterable[str], kinds: Mapping[str, Access], removals: Sequence[Influence]) -> Found:
    """`offered` are the tools that its own definition allows. A removal counts only where a kind of access is lost."""
    agent = found.parsed.agent
    if agent is None or not agent.access:
        return found
    tools = {tool for tool in offered if kinds.get(tool) in agent.access}
    access = access_of(tools.difference(*(one.tools for one in removals)), kinds)
    lost = {tool for tool in tools if kinds[tool] not in access}
    if not lost:
        return found
    return influenced(found, replace(agent, access=access), (one for one in removals if one.tools & lost))
