"""Cases that are easy to take for harmless."""

from subagentd.hostkit.powers.programs import with_programs
from subagentd.model import Agent
from subagentd.widening import widenings


def agent(**fields):
    return Agent(name="a", description="d", access=("read",), **fields)


def test_dropping_a_default_mode_leaves_the_agent_to_its_sessions():
    pinned, free = agent(extra={"approvalMode": "default"}), agent()
    assert [one.kind for one in widenings(pinned, free)] == ["permission"]
    assert widenings(free, pinned) == []


def test_a_remote_transport_without_an_address_still_runs_the_command():
    servers = {"command": "db", "type": "http"}, {"command": "db", "type": "http", "url": "https://a.invalid"}
    programs = [with_programs(agent(mcp_servers=[{"db": one}]), "mcp_{}_*").programs for one in servers]
    assert programs == [("mcp-server",), ()]
