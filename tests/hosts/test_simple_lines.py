"""The short cut past the YAML parser must never change an answer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subagentd.formats.yaml import loader
from subagentd.formats.yaml.scalars import read_1_2
from subagentd.formats.yaml_lines import simple_lines

FLAVOURS = ("pyyaml", "rust", "javascript")
SCRAPS = [*" \t:#-[]{},&*!|>'\"\\%@`~?=é😀\r\x85\xa0\u2028\ufeff\0", ": ", " #", "---", "...", "word", "1"]
WORDS = ["name", "model", "a-b", "on", "no", "No", "y", "null", "True", "NaN", "inf"]

endings = st.sampled_from(["\n", "\n", "\n", "\r\n", "\r", " \n", "\n  more\n", "\n\n", ""])
tails = st.lists(st.sampled_from(SCRAPS) | st.characters(), max_size=3).map("".join)
values = st.tuples(st.sampled_from(WORDS), tails).map("".join)
lines = st.tuples(
    st.sampled_from(WORDS), st.sampled_from([": ", ":  "]), values | values.map('"{}"'.format), endings
).map("".join)


def check_same(source, flavour):
    text, span = f"---\n{source}---\nkey: in the body\n", (4, 4 + len(source))
    assert loader.load(text, span, flavour) == loader.parse(text, span, flavour)


@settings(max_examples=10 * settings().max_examples)
@given(st.lists(lines, max_size=3).map("".join), st.sampled_from(FLAVOURS))
def test_it_gives_what_the_parser_gives(source, flavour):
    check_same(source, flavour)


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_it_agrees_on_each_mark_in_each_place(flavour):
    for mark in SCRAPS:
        for value in (f"{mark}a", f"a{mark}", f"a{mark}b", f"a {mark}", f"a {mark}b", f"a{mark} b", f"a {mark} b"):
            check_same(f"name: {value}\nmodel: no", flavour)
            check_same(f'name: "{value}"\r\nmodel: no\r\n', flavour)


def test_it_takes_ordinary_frontmatter():
    text = 'name: scout\r\ndescription: "Use it: always"\r\ntools: Read, Bash(git:*)\r\nbackground: true'
    document = simple_lines(text, (0, len(text)), read_1_2)
    assert document.data == {
        "name": "scout",
        "description": "Use it: always",
        "tools": "Read, Bash(git:*)",
        "background": True,
    }
