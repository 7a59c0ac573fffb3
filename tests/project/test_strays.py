import os

import pytest

from subagentd.project.strays import agent_like_files

AGENT = "---\nname: reviewer\ndescription: Reviews code\ntools: Read\n---\nReview it.\n"
BARE = "---\nname: reviewer\ndescription: Reviews code\n---\nReview it.\n"
ROLE = 'name = "reviewer"\ndeveloper_instructions = "Review it."\n'


def found(root, place, files):
    folder = root / place
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return agent_like_files(str(folder), os.listdir(folder), place)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("agents/a.agent.md", "---\ndescription: Use when: asked\n---\n"),
        (".agents/agents/a.md", BARE),
        (".gemini/subagents/a.md", BARE),
        ("plugins/x/agents/reviewer.md", BARE),
        ("categories/01-core/a.md", "\ufeff" + AGENT.replace("\n", "\r\n")),
        ("categories/01-core/a.toml", ROLE),
        ("team/a.md", BARE.replace("Review it", "You are a reviewer")),
        ("team/a.md", "---\ndescription: Reviews code\nmode: subagent\n---\n"),
        ("prompts/agents/a.md", AGENT),
        ("a.md", AGENT),
    ],
)
def test_a_definition_is_found_wherever_it_lies(tmp_path, path, text):
    place, name = os.path.split(path)
    assert found(tmp_path, place, {name: text, "README.md": AGENT}) == [name]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("blog/agents/post.md", "---\ntitle: On agents\ndescription: A post\ntools: [a]\n---\nYou are a reader.\n"),
        ("docs/agents/intro.md", BARE),
        ("people/reviewer.md", BARE),
        ("docs/agents/example.md", f"# An example\n\n```\n{AGENT}```\n"),
        ("docs/api/sdk.agent.md", "# The Agent class\n"),
        ("cars/a.md", "---\nname: Roadster\ndescription: A car\nmodel: R2\n---\n"),
        ("_projects/a.md", "---\nname: Sales\ndescription: A chart\ntools: [Python, React]\n---\n"),
        ("pdf/SKILL.md", AGENT),
        (".claude/skills/pdf/agents/a.md", AGENT),
        (".claude/commands/agents/a.md", AGENT),
        ("misc/a.md", "---\nname: a\ndescription: b\nmodel: opus\nallowed-tools: Read\n---\n"),
        ("misc/a.prompt.md", AGENT),
        (".cursor/rules/a.md", AGENT),
        (".github/ISSUE_TEMPLATE/a.md", BARE),
        ("agents/AGENTS.md", AGENT),
        ("agents/a.toml", '[package]\nname = "a"\n'),
    ],
)
def test_other_files_are_not(tmp_path, path, text):
    place, name = os.path.split(path)
    assert found(tmp_path, place, {name: text}) == []


def test_one_plain_definition_speaks_for_its_neighbours(tmp_path):
    assert found(tmp_path, "team", {"a.md": AGENT, "b.md": BARE, "notes.md": "# Notes\n"}) == ["a.md", "b.md"]


def test_links_and_pipes_are_not_read(tmp_path):
    (tmp_path / "target").write_text(AGENT)
    (tmp_path / "link.md").symlink_to("target")
    os.mkfifo(tmp_path / "pipe.md")
    assert found(tmp_path, "", {}) == []
