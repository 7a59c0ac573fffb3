import pytest

from subagentd.local import Local
from tests.support.scratch import DEEPAGENTS, agent

NAMELESS = "---\ndescription: Finds files\n---\nLook.\n"


def test_project_beats_user_beats_builtin(scan):
    text = agent("general-purpose")
    view = scan("deepagents", {f"{DEEPAGENTS}/x/AGENTS.md": text, "home/.deepagents/agent/agents/y/AGENTS.md": text})
    assert [one.scope for one in (*view.listing.effective, *view.listing.shadowed)] == ["project", "user", "builtin"]


def test_the_profile_chooses_the_user_folder(scan):
    files = {
        "home/.deepagents/agent/agents/a/AGENTS.md": NAMELESS,
        "home/.deepagents/work/agents/b/AGENTS.md": NAMELESS,
    }
    assert list(scan("deepagents", files).agents) == ["a"]
    assert list(scan("deepagents", profile="work").agents) == ["b"]


def test_a_misspelt_name_falls_back_to_the_folder_and_is_pointed_out(scan):
    view = scan("deepagents", {f"{DEEPAGENTS}/folder/AGENTS.md": NAMELESS.replace("---\n", "---\nnmae: a\n", 1)})
    assert list(view.agents) == ["folder"]
    assert "`name`" in view.only("unknown-field").message


@pytest.mark.parametrize(
    ("path", "move_to"),
    [
        (f"{DEEPAGENTS}/a.md", f"{DEEPAGENTS}/a/AGENTS.md"),
        (f"{DEEPAGENTS}/a/agents.md", f"{DEEPAGENTS}/a/AGENTS.md"),
        ("home/.deepagents/agents/a/AGENTS.md", "home/.deepagents/agent/agents/a/AGENTS.md"),
    ],
)
def test_a_stray_is_told_where_it_belongs(scan, scratch, path, move_to):
    view = scan("deepagents", {path: agent()})
    assert (view.agents, scratch.relative(view.only("misplaced").fix.move_to)) == ({}, move_to)


def test_notes_beside_a_definition_are_not_reported(scan):
    view = scan("deepagents", {f"{DEEPAGENTS}/a/AGENTS.md": NAMELESS, f"{DEEPAGENTS}/a/notes.md": agent("b")})
    assert (list(view.agents), view.codes()) == (["a"], [])


def test_a_folders_name_is_trimmed_and_may_not_be_blank(scan):
    view = scan("deepagents", {f"{DEEPAGENTS}/ a /AGENTS.md": NAMELESS, f"{DEEPAGENTS}/ /AGENTS.md": NAMELESS})
    assert (list(view.agents), view.codes()) == (["a"], ["missing-field"])


CONFIG = "home/.deepagents/config.toml"
PROFILES = {f"home/.deepagents/{name}/agents/{name}/AGENTS.md": NAMELESS for name in ("agent", "work", "play", "bin")}
REMOTE = '[async_subagents.a]\ndescription = "Remote"\ngraph_id = "SECRET"\nheaders = { key = "SECRET" }\n'


@pytest.mark.parametrize(
    ("stored", "profile"),
    [
        ('default = "work"\nrecent = "play"', "work"),
        ('default = "gone"\nrecent = " play "', "play"),
        ('default = 3\nrecent = "gone"', "agent"),
        ('recent = "bin"', "agent"),
        ('recent = "\\u0000"', "agent"),
    ],
)
def test_the_profile_is_the_first_stored_one_that_exists(scan, stored, profile):
    assert list(scan("deepagents", PROFILES | {CONFIG: f"[agents]\n{stored}"}).agents) == [profile]
    assert list(scan("deepagents", profile="agent").agents) == ["agent"]


@pytest.mark.parametrize(("text", "code"), [("key = SECRET", "syntax"), ("\ufeff" + REMOTE, "encoding")])
def test_a_config_that_does_not_parse_is_skipped(scan, text, code):
    view = scan("deepagents", PROFILES | {CONFIG: text})
    assert (list(view.agents), view.codes(), "SECRET" in repr(view.listing)) == (["agent"], [code], False)


def test_a_remote_subagent_has_unknown_access_and_none_of_its_other_values(scan):
    view = scan("deepagents", {CONFIG: REMOTE, f"{DEEPAGENTS}/b/AGENTS.md": NAMELESS})
    access = {name: one.access and list(one.access) for name, one in view.everything.items()}
    assert access == {"a": None, "b": ["read", "write", "run"], "general-purpose": ["read", "write", "run"]}
    assert (view.winners["a"], view.agents["a"].description, view.codes()) == (CONFIG, "Remote", [])
    assert "SECRET" not in repr(view.listing)
    assert scan("all").agents["a"].hosts == {"deepagents": "effective"}


@pytest.mark.parametrize("entry", ['b = { description = "d", url = "SECRET" }', 'b = "SECRET"'])
def test_an_incomplete_remote_subagent_is_skipped_alone(scan, entry):
    view = scan("deepagents", {CONFIG: f"[async_subagents]\n{entry}\n{REMOTE}"})
    error = view.only("invalid-field")
    assert (list(view.agents), error.name, error.range.start.line) == (["a"], "b", 1)
    assert "SECRET" not in repr(view.listing)


@pytest.mark.parametrize("folder", [DEEPAGENTS, "home/.deepagents/agent/agents"])
def test_a_remote_subagent_and_a_folder_of_its_name_both_work(scan, folder):
    view = scan("deepagents", {CONFIG: REMOTE, f"{folder}/a/AGENTS.md": NAMELESS})
    assert ([one.name for one in view.listing.effective].count("a"), view.codes(), view.losers) == (2, [], [])
    assert Local().get("a", host="deepagents", workspace=".").definition.path.endswith("AGENTS.md")


@pytest.mark.parametrize(
    ("model", "stops"),
    [("sonnet", True), ("inherit", True), ("anthropic/claude-x", True), ("claude-x", False), ("ollama:llama3", False)],
)
def test_a_model_with_no_provider_stops_the_launch_if_its_agent_wins(scan, model, stops):
    view = scan("deepagents", {"home/.deepagents/agent/agents/a/AGENTS.md": agent("a", extra=f"model: {model}")})
    assert sorted(view.codes()) == (["cannot-start", "host-fails"] if stops else [])
    assert "host-fails" not in scan("deepagents", {f"{DEEPAGENTS}/a/AGENTS.md": NAMELESS}).codes()


def test_a_git_file_makes_a_root_only_if_its_folder_exists(scan, scratch):
    files = {"ws/tree/.git": "gitdir: ../.git/worktrees/tree\n", "ws/tree/.deepagents/agents/a/AGENTS.md": NAMELESS}
    view = scan("deepagents", files | {f"{DEEPAGENTS}/outer/AGENTS.md": NAMELESS}, workspace=scratch / "ws/tree")
    assert (view.agents, "`.git` file" in view.only("misplaced").message) == ({}, True)
    view = scan("deepagents", {"ws/.git/worktrees/tree/HEAD": ""}, workspace=scratch / "ws/tree")
    assert (list(view.agents), view.codes()) == (["a"], [])


def test_the_config_and_the_profiles_folder_are_watched(scratch, start):
    scratch.write(CONFIG, '[agents]\nrecent = "work"')
    view = start().follow(host="deepagents")
    scratch.save("home/.deepagents/work/agents/b/AGENTS.md", NAMELESS)
    view.reaches(b="Finds files")
    scratch.save(CONFIG, REMOTE)
    view.reaches(a="Remote")
