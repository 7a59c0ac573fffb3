"""What hovers and hints say of hosts that merge, hosts known only from their SDK, and access."""

import pytest
from msgspec.structs import replace

import subagentd
from subagentd.lsp import wording
from subagentd.model import Verdict
from tests.support.scratch import USER, agent


@pytest.fixture
def judged(scratch):
    scratch.write(f"{USER}/a.md", agent())
    definition = subagentd.discover().effective[0]
    return lambda **verdicts: replace(definition, verdicts=verdicts)


def test_hover_gives_each_hosts_access_and_says_whose_rules_are_from_an_sdk(judged):
    definition = judged(
        claude=Verdict(outcome="loads", access=["read"]),
        cursor=Verdict(outcome="loads"),
        vtcode=Verdict(outcome="unknown", reason="It failed"),
    )
    assert wording.hover(definition, markdown=False).splitlines()[2:] == [
        "- Claude Code: loads. Access: read-only.",
        "- Cursor (going by its SDK): loads. Access: unknown.",
        "- VT Code: unknown. It failed.",
    ]


def test_a_hint_gives_the_winner_where_it_has_a_file(judged):
    loser = judged(
        opencode=Verdict(outcome="merged", reason="Why", winner="1", decided_by="/winner.md"),
        copilot=Verdict(outcome="shadowed", reason="Why", winner="2"),
        claude=Verdict(outcome="loads"),
    )
    assert wording.shadow_hint(loser) == (
        "In OpenCode 1, this definition is merged into /winner.md. Why. "
        "In Copilot CLI, this definition is shadowed. Why."
    )


def test_no_markup_from_a_file_takes_effect(judged):
    text = wording.hover(judged(claude=Verdict(outcome="rejected", reason="![a](b) <i>")), markdown=True)
    assert text.endswith(r"!\[a\](b) \<i\>.")
