"""A parse that one flavour of YAML leaves for the next is the one that the next would have made."""

from itertools import product

import pytest

from subagentd.formats.yaml import loader, sharing
from subagentd.formats.yaml.loader import PYYAML, Flavour
from subagentd.hosts.claude.yaml_parser import FLAVOUR as CLAUDE
from subagentd.hosts.opencode_shared.scalars import FLAVOUR as OPENCODE
from subagentd.hosts.vtcode.dialect import DIALECT as VTCODE

FLAVOURS = [CLAUDE, OPENCODE, PYYAML, VTCODE.flavour, Flavour(merge_keys=False), Flavour(list_key="agents")]
VALUES = ["text", "yes", "1", "1e3", "0o7", "017", ".nan", "2020-01-01", "2020-13-01", "=", "", "# note", "''", "[]"]
VALUES += ["[a, on]", "{{a}}", "{a}", "!t [a]", "!t a", "!!int 1", "&a [1]", "'a\nb'", "'a\n  b'", "a\n  b", "\n- a\n-"]
VALUES += ["|\n  a", "|+\n  a", ">", "\ta", "a\x01", "a\x85b", "a\u2028b", '"\\ud83d\\ude00"', "a: b"]
SOURCES = [f"a: {value}{more}" for value in VALUES for more in ("", "\nz: last")]
SOURCES += ["", "- a", "<<: {a: b}", "? a", "a: b\n? c", "? [a]\n: b", "a: b\na: c", "a: b\n...", "{a: b}"]


def load(source, flavour):
    return loader.load(source, (0, len(source)), flavour)


@pytest.fixture
def forget(monkeypatch):
    return lambda: monkeypatch.setattr(loader, "RECENT_PARSES", type(sharing.RECENT_PARSES)())


@pytest.mark.parametrize("source", SOURCES)
def test_an_earlier_parse_changes_no_result(source, forget):
    readings = list(product((source, f"{source}\n", f"{source}\r\n\n"), FLAVOURS))
    for reading in readings:
        forget()
        alone = repr(load(*reading))
        for earlier in readings:
            forget()
            load(*earlier)
            assert repr(load(*reading)) == alone, (earlier, reading)


def test_ordinary_frontmatter_is_parsed_once_and_each_host_gets_its_own_copy(forget, monkeypatch):
    forget()
    load("tools: [Read]\n", CLAUDE).data["tools"].clear()
    monkeypatch.delattr(loader, "_Builder")
    load("tools: [Read]", VTCODE.flavour).data.clear()
    assert load("tools: [Read]", PYYAML).data == {"tools": ["Read"]}
