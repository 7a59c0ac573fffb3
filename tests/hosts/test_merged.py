from tests.support.scratch import CLAUDE, CODEX, DEEPAGENTS, USER, VTCODE, agent, role

COLON = agent(description="Example: this")
CONFIG = "home/.config/subagentd/config.toml"


def test_someone_with_one_tool_hears_nothing_of_the_others(scan, scratch):
    view = scan("all", {f"{CLAUDE}/a.md": COLON})
    assert (view.agents["a"].hosts, view.codes()) == ({"claude": "effective"}, ["not-portable"])
    scratch.write(f"{VTCODE}/own.md", agent("own"))
    view = scan("all")
    assert view.agents["a"].hosts == {"vtcode": "rejected", "claude": "effective"}
    assert view.codes() == ["host-fails", "not-portable", "syntax"]


def test_the_config_names_the_hosts_in_use(scan):
    view = scan("all", {f"{CLAUDE}/a.md": agent(), CONFIG: 'hosts = ["vtcode"]'})
    assert view.agents["a"].hosts == {"vtcode": "effective"}


def test_two_tools_can_each_run_their_own_agent_of_one_name(scan):
    view = scan("all", {f"{CLAUDE}/a.md": agent(), f"{DEEPAGENTS}/a/AGENTS.md": agent()})
    assert [one.hosts for one in view.listing.effective] == [{"claude": "effective"}, {"deepagents": "effective"}]
    assert view.losers == []


def test_what_no_host_in_use_loads_has_a_place_of_its_own(scan):
    view = scan("all", {f"{CODEX}/a.toml": role(), f"{USER}/a.md": agent()})
    (unloaded,) = view.listing.unloaded
    assert (view.winners, view.losers) == ({"a": f"{USER}/a.md"}, [])
    assert (unloaded.description, unloaded.verdicts["codex"].outcome) == ("Finds files", "inactive")


def test_a_tool_that_is_not_in_use_has_no_say(scan):
    view = scan("all", {f"{CLAUDE}/a.md": agent("a:b", extra="tools: Read")})
    (unloaded,) = view.listing.unloaded
    assert (view.agents, unloaded.hosts, list(unloaded.access)) == ({}, {"claude": "rejected"}, ["read"])


def test_an_id_is_the_same_in_every_view_and_builtins_are_left_out(scan):
    files = {f"{CLAUDE}/a.md": agent()}
    assert len({scan(host, files).agents["a"].id for host in ("all", "claude", "vtcode")}) == 1
    assert list(scan("all").everything) == ["a"]


def test_directories_rank_last_in_their_scope(scan, scratch):
    files = dict.fromkeys([f"{VTCODE}/a.md", "more/a.md", "home/.vtcode/agents/a.md"], agent())
    more = [{"path": scratch / "more", "host": "vtcode", "scope": "project"}]
    assert scan("all", files, directories=more).losers == ["more/a.md", "home/.vtcode/agents/a.md"]
    assert scan("all", directories=more, include_user=False).losers == ["more/a.md"]
    assert scan("all", directories=more, include_defaults=False).winners == {"a": "more/a.md"}


def test_a_workspace_at_home_lists_each_file_once(scan, scratch):
    view = scan("all", {f"{USER}/a.md": agent(), "home/.vtcode/agents/b.md": agent("b")}, workspace=scratch.home)
    assert (list(view.agents), view.losers, view.codes()) == (["a", "b"], [], [])


def test_a_refused_file_is_not_also_said_to_be_listed(scan):
    view = scan("opencode", {"ws/.opencode/agents/a.md": agent(extra="model: sonnet\ncolor: red")})
    assert view.codes() == ["host-fails", "invalid-field"]


def test_an_unclosed_list_of_tools_is_named_as_the_cause(scan):
    view = scan("claude", {f"{CLAUDE}/a.md": agent(extra="tools: [Read")})
    assert "is never closed" in view.only("cannot-start").message
