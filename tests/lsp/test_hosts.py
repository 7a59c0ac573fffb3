"""The server goes by what the daemon says, so hosts that differ from the first four need nothing of their own in it."""

import pytest

from tests.lsp.editor import CAPABILITIES, Editor
from tests.support.scratch import agent


@pytest.mark.parametrize("path", ["ws/opencode.jsonc", "ws/package/opencode.json"])
def test_a_settings_file_with_comments_is_checked(scratch, editor, path):
    scratch.write(path, "{}")
    editor.open(path, '// mine\n{"agent": {"a": {"description": "d", "color": "blue"},},}')
    found = {one["code"]: one for one in editor.shows(path, "invalid-field", "host-fails")}
    assert found["invalid-field"]["range"]["start"] == {"line": 1, "character": 46}


@pytest.mark.parametrize(
    ("loser", "winner", "codes", "words"),
    [
        (("home/.qwen/agents/1.md", "aa"), ("ws/.qwen/agents/2.md", "AA"), [], "shadowed"),
        (("ws/.github/agents/x.md", "ours"), ("home/.copilot/agents/x.md", "mine"), ["name-collision"], "shadowed"),
        (("home/.config/opencode/agents/a.md", "a"), ("ws/.opencode/agents/a.md", "a"), [], "merge"),
        (("ws/.opencode/agent/a.md", "a"), ("ws/.opencode/agents/a.md", "a"), ["name-collision"], "shadowed"),
    ],
    ids=["another case", "another name", "merged", "a tie does not merge"],
)
def test_the_hint_names_the_winner(scratch, editor, loser, winner, codes, words):
    for path, name in (winner, loser):
        scratch.write(path, agent(name))
    editor.open(loser[0], agent(loser[1]))
    hint = next(one for one in editor.shows(loser[0], *codes, "shadowed") if one["code"] == "shadowed")
    assert (words in hint["message"], winner[0] in hint["message"]) == (True, True)


def test_completion_offers_the_hosts_own_tools(scratch, editor):
    path = "ws/.gemini/agents/a.md"
    scratch.write(path, agent())
    editor.open(path, agent(extra="tools: [read_"))
    assert "read_file" in editor.offers(path, 3, 13)


def test_an_editor_that_loads_agents_asks_for_its_own_host(scratch):
    path = "ws/.github/agents/a.md"
    scratch.write(path, agent())
    with Editor(scratch, capabilities=None) as editor:
        editor.initialize(["ws"], CAPABILITIES, initializationOptions={"alsoHosts": ["vscode", "from-the-future"]})
        editor.open(path, agent(extra="tools: [Read]"))
        assert "VS Code" in editor.shows(path, "unknown-tool")[0]["message"]
        editor.open(path, agent(extra="hand"))
        assert "handoffs: " in editor.offers(path, 3, 4)
