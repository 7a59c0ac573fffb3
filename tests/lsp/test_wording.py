"""What hovers and hints say of hosts that merge, hosts known only from their documentation, and access."""

import pytest
from msgspec.structs import replace

import subagentd
from subagentd.lsp import wording
from tests.support.scratch import USER, agent


@pytest.fixture
def definition(scratch):
    scratch.write(f"{USER}/a.md", agent())
    return subagentd.discover().effective[0]


@pytest.mark.parametrize(
    ("access", "words"),
    [(["read"], "read-only"), (["read", "run"], "can read files and run commands"), (None, "unknown")],
)
def test_hover_gives_access_in_words_and_says_whose_it_is(definition, access, words):
    text = wording.hover(replace(definition, access=access), [], {}, markdown=True)
    assert f"Access in Claude Code: {words}" in text
    assert ("read-only" in text) == (access == ["read"])


def test_only_a_verdict_from_documentation_says_so(definition):
    both = replace(definition, hosts={"claude": "effective", "cursor": "effective"})
    lines = wording.hover(both, [], {}, markdown=False).splitlines()
    assert [line for line in lines if "documentation" in line] == [
        "- Cursor (cursor) (going by its documentation): effective"
    ]


def test_a_host_that_merges_does_not_shadow(definition):
    winners = {"opencode": replace(definition, path="/winner.md")}
    loser = replace(definition, hosts={"opencode": "shadowed"}, merged_in=["opencode"])
    assert wording.shadow_hint(loser, winners) == "In OpenCode 1, this definition is merged into /winner.md."
    assert "merged into /winner.md" in wording.hover(loser, [], winners, markdown=False)
    assert "shadowed by /winner.md" in wording.hover(replace(loser, merged_in=[]), [], winners, markdown=False)


def test_a_hint_needs_no_known_winner(definition):
    assert wording.shadow_hint(definition, {"copilot": None}).endswith("Copilot CLI loads another definition instead.")


def test_our_own_failure_is_not_called_a_refusal():
    failure = subagentd.Diagnostic(host="claude", severity="error", code="internal-error", message="It failed.")
    assert wording.hover(None, [failure], {}, markdown=False) == "- Claude Code (claude): unknown. It failed."
