"""The places that the language server finds by itself. `|` marks the cursor."""

import pytest
from lsprotocol import types

from subagentd.lsp import completion, positions, slots
from subagentd.model import Key

KEYS = [
    Key("tools", "", ("Read", "Grep", "*"), is_list=True, splits_text=True),
    Key("listed", "", ("a", "b"), is_list=True),
    Key("model", "", ("opus", "read-only")),
    Key("description", ""),
]


def completed(marked, syntax="markdown"):
    """The cursor's line after each of the completions on offer."""
    marked = f"---\n{marked}\n---\n" if syntax == "markdown" else marked
    *above, before = marked.partition("|")[0].split("\n")
    text = marked.replace("|", "")
    line = text.split("\n")[len(above)]
    slot = slots.slot_at(text, types.Position(len(above), len(before)), syntax)
    edits = [item.text_edit for item in completion.items(KEYS, slot, syntax)] if slot else []
    return [line[: one.range.start.character] + one.new_text + line[one.range.end.character :] for one in edits]


@pytest.mark.parametrize(
    ("marked", "lines"),
    [
        ("tools:|", ["tools: Read", "tools: Grep", 'tools: "*"']),
        ("tools: Read, *, G|", ["tools: Read, *, Grep"]),
        ("tools: Read, *,|", ["tools: Read, *, Grep"]),
        ("tools: Re|ad, Grep, *", ["tools: Read, Grep, *"]),
        ('tools: [|, Read, "*"]', ['tools: [Grep, Read, "*"]']),
        ('tools: ["*", "Read", "|"]', ['tools: ["*", "Read", "Grep"]']),
        ("tools: [\n  Read,\n  |\n  '*']", ["  Grep"]),
        ("tools:\n  - Read  # not Grep\n  - |\n  - '*'\nmodel: Grep", ["  - Grep"]),
        ("tools:\n- Read\n- '*'\n-|", ["- Grep"]),
        ("model: read-o|", ["model: read-only"]),
        ("model: |opus", ["model: opus", "model: read-only"]),
        ("model: opus|", []),
        ("model: 'o|", ["model: 'opus'"]),
        ("mod|: opus", ["model: opus"]),
        ("m|odle : opus", ["model : opus"]),
        ("listed: |", ["listed: [a]", "listed: [b]"]),
        ("listed: a, |", []),
        ("tools: [Read], |", []),
        ("model: opus, |", []),
        ("model:\n  - |", []),
        ("tools: [Read] |", []),
        ("tools: Read |", []),
        ("tools: Read # a, |", []),
        ("description: >\n  - |", []),
        ("hooks:\n  tools: |", []),
    ],
)
def test_values_in_frontmatter(marked, lines):
    assert completed(marked) == lines


@pytest.mark.parametrize(
    ("marked", "lines"),
    [
        ('model = "o|"', ['model = "opus"']),
        ("listed = |", ['listed = ["a"]', 'listed = ["b"]']),
        ('tools = [\n  "Read", "*",\n  |\n]', ['  "Grep"']),
    ],
)
def test_values_in_toml(marked, lines):
    assert completed(marked, "toml") == lines


def test_the_keys_of_a_map_are_offered_below_it_and_not_inline():
    keys = [Key("hooks", "", ("Stop", "Setup"), is_map=True)]

    def offered(text, line, character):
        slot = slots.slot_at(f"---\n{text}\n---\n", types.Position(line, character), "markdown")
        return [item.insert_text for item in completion.items(keys, slot, "markdown")] if slot else []

    assert offered("hooks:\n  Stop:\n    - a\n  S", 4, 3) == ["Setup:"]
    assert offered("hooks: ", 1, 7) == offered("hooks:\n  Stop:\n    ", 3, 4) == []


def test_a_key_can_follow_a_block_list():
    slot = slots.slot_at("---\ntools:\n- Read\nmo\n---\n", types.Position(3, 2), "markdown")
    assert [item.label for item in completion.items(KEYS, slot, "markdown")] == ["model"]


def test_an_agents_key_in_json_with_comments():
    text = """{
  // "agent": { "a": {
  "command": { "a": { "template": "}" } }, /* } */
  "agent": { "😀": { "b": {} }, "a": {},
    "b": {}, },
}"""
    starts = [positions.name_range(text, positions.syntax_of("x.jsonc"), name).start for name in "abc"]
    assert [(at.line, at.character) for at in starts] == [(3, 33), (4, 5), (0, 0)]


@pytest.mark.parametrize(
    ("before", "after", "in_key"),
    [
        ("a: 1\n\n---", "a: 1\nmo\n---", True),
        ("a: 1\r\n---", "a: 1\r\nmo\r\n---", True),
        ("description: x", "descr: x", True),
        ("model", "model = ", True),
        ('{\n  ""\n}', '{\n  "mo"\n}', True),
        ("a: 1\n---", "a: 1\nmodle: x\n---", False),
        ("a: 1\nb: 2\n", "a: 1\n", False),
        ("a: 1\nmo\n", "a: 12\nmo\n", False),
    ],
)
def test_whether_an_edit_ends_in_a_key(before, after, in_key):
    assert positions.edit_ends_in_key(before, after) is in_key
