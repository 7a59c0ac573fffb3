import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from subagentd.hostkit.fixes import apply_fix
from subagentd.hostkit.vocabulary import VOCABULARY
from subagentd.hosts import HOSTS
from subagentd.local import Local
from tests.hosts.properties import RULES, check_fixes
from tests.support.scratch import CLAUDE, CODEX, DEEPAGENTS, VTCODE, Scratch, agent

SCRAPS = [
    *"\n\n\t :#-[]{},&*!|>'\"\\“”=%@`~?😀\r\x85\u2028\ufeff\0",
    "---",
    ": ",
    "  ",
    "a",
    "no",
    "1",
    "\\ud800",
    "<<",
    '"""',
]
SCRAPS += [
    "!!set ",
    "!!binary ",
    "!!int ",
    "2024-13-45",
    ".nan",
    "default",
    "hooks",
    "Stop",
    "PreToolUse",
    "command",
    "lifecycle",
]
values = st.lists(st.sampled_from(SCRAPS), max_size=8).map("".join)
keys = st.sampled_from([*sorted(VOCABULARY.keys), "Name", "nmae", "user", "sandbox_mode", "developer_instructions"])
data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | values,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(SCRAPS[-6:]) | keys, inner, max_size=3),
    max_leaves=8,
)


def lines(separator):
    pairs = st.tuples(keys, st.just(separator), values | data.map(json.dumps)).map("".join)
    return st.lists(pairs | values, max_size=5).map("\n".join)


markdown = st.tuples(
    st.sampled_from(["---\n", "---\nname: a\ndescription: b\n", "\ufeff---\r\n", "\n---\n"]),
    lines(": "),
    st.just("\n---\nBody\n"),
)
toml = st.tuples(st.sampled_from(["", 'name = "a"\ndescription = "b"\ndeveloper_instructions = "c"\n']), lines(" = "))
files = st.binary(max_size=200) | (markdown | toml).map(lambda parts: "".join(parts).encode())


@settings(max_examples=max(settings().max_examples, 600))
@given(files)
def test_any_bytes_are_read_and_no_fix_makes_a_file_worse(content):
    for rules in RULES:
        check_fixes(rules, content)


@given(files)
def test_any_bytes_reach_the_wire_as_a_definition_or_a_diagnostic(content):
    paths = [f"{VTCODE}/a.md", f"{CLAUDE}/a.md", f"{CODEX}/a.toml", f"{DEEPAGENTS}/a/AGENTS.md"]
    with Scratch() as own:
        for path in (*paths, "ws/.codex/config.toml", "ws/.claude/settings.json"):
            own.write(path, content)
        listing = json.loads(Local().request("list", {"workspace": str(own.workspace), "prompts": True}))
        assert {
            own.relative(one["path"]) for part in ("effective", "shadowed", "diagnostics") for one in listing[part]
        } >= set(paths)
        assert not any("make sense" in one["message"] for one in listing["diagnostics"])


@given(
    st.text(st.characters(categories=["L", "N", "P", "S"]) | st.just(" "), max_size=30), st.sampled_from(["\n", "\r\n"])
)
def test_quoting_a_description_keeps_its_meaning_and_every_other_byte(text, newline):
    description = f"Use: {text} end"
    assume("\\n" not in description and "---" not in description)
    before = agent(description=description).replace("\n", newline).encode()
    after = apply_fix(before, HOSTS["vtcode"].parser(before).diagnostics[0])
    assert {HOSTS[host].parser(after).agent.description for host in ("vtcode", "claude", "deepagents")} == {description}
    assert [line for line in after.splitlines(True) if not line.startswith(b"description")] == [
        line for line in before.splitlines(True) if not line.startswith(b"description")
    ]


FOUND_BY_FUZZING = [
    b"---*n: Find\t- Grep\n---\n",
]


@pytest.mark.parametrize("content", FOUND_BY_FUZZING)
def test_what_fuzzing_found(content):
    for rules in RULES:
        check_fixes(rules, content)
