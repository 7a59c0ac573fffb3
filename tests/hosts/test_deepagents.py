import pytest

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


def test_notes_beside_a_definition_pass_in_silence(scan):
    view = scan("deepagents", {f"{DEEPAGENTS}/a/AGENTS.md": NAMELESS, f"{DEEPAGENTS}/a/notes.md": agent("b")})
    assert (list(view.agents), view.codes()) == (["a"], [])


def test_a_folders_name_is_trimmed_and_may_not_be_blank(scan):
    view = scan("deepagents", {f"{DEEPAGENTS}/ a /AGENTS.md": NAMELESS, f"{DEEPAGENTS}/ /AGENTS.md": NAMELESS})
    assert (list(view.agents), view.codes()) == (["a"], ["missing-field"])
