import json
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from subagentd.hostkit.fixes import apply_fix
from subagentd.hostkit.vocabulary import VOCABULARY
from subagentd.hosts import HOSTS
from subagentd.local import Local
from tests.hosts.properties import PARSERS, check_fixes
from tests.support.samples import all_samples
from tests.support.scratch import IN_MEMORY, Scratch, agent

SAMPLES = all_samples()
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


@settings(max_examples=max(settings().max_examples, 400))
@given(files)
def test_any_bytes_are_read_and_no_fix_makes_a_file_worse(content):
    for parser in PARSERS:
        check_fixes(parser, content)


@pytest.mark.parametrize("host", SAMPLES)
@settings(max_examples=max(settings().max_examples // 10, 25))
@given(st.data())
def test_any_bytes_reach_the_wire_as_a_definition_or_a_diagnostic(host, draws):
    samples = SAMPLES[host]
    path = next(path for path in samples.agents if path.startswith("ws/"))
    with Scratch(IN_MEMORY) as own:
        own.write(path, draws.draw(files))
        for name, texts in samples.settings.items():
            own.write(
                name,
                draws.draw(
                    st.just(texts[0]) | files | st.builds(with_other_values, st.just(texts[0]), data, st.integers(0, 9))
                ),
            )
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SUBAGENTD_SYSTEM_ROOT", own.env["SUBAGENTD_SYSTEM_ROOT"])
            view = {"workspace": str(own.workspace), "host": host, "env": own.env, "prompts": True}
            listing = json.loads(Local().request("list", view))
        assert path in {
            own.relative(one["path"]) for part in ("effective", "shadowed", "diagnostics") for one in listing[part]
        }
        assert "internal-error" not in {one["code"] for one in listing["diagnostics"]}


def with_other_values(text, value, at):
    """A settings file that is still likely to parse, with one value of another shape."""
    places = list(re.finditer(r'(?<=[:=] )(?:"[^"]*"|\w+|\[[^][]*\]|{[^{}]*})', text))
    if not places:
        return text
    start, end = places[at % len(places)].span()
    return text[:start] + json.dumps(value) + text[end:]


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
    for parser in PARSERS:
        check_fixes(parser, content)
