"""Files as people really save them: the message names the very cause, at the very place."""

import pytest

from subagentd.formats.text import Lines
from subagentd.hosts import HOSTS
from subagentd.hosts.reading import apply_fix
from tests.support.scratch import agent, role

PLAIN = agent()
RUN_ON = "---\nname: a\ndescription: Use it. Example: this\nand more of it\nmodel: m\n---\nBody\n"

# The host, the file, then the code, a word of the message, the text that is marked, and the description once mended.
CASES = {
    "bom": ("vtcode", "\ufeff" + PLAIN, "encoding", "byte order mark", None, "Finds files"),
    "utf-16": ("claude", PLAIN.encode("utf-16"), "encoding", "UTF-16", None, None),
    "utf-16 without a mark": ("vtcode", PLAIN.encode("utf-16-le"), "encoding", "UTF-16", None, None),
    "latin-1": ("deepagents", agent(description="Café").encode("latin-1"), "encoding", "0xE9", "\ufffd", None),
    "blank line": ("claude", "\n" + PLAIN, "no-frontmatter", "blank line", None, "Finds files"),
    "comment": ("deepagents", "<!-- x -->\n" + PLAIN, "no-frontmatter", "comment", "<!-- x -->", "Finds files"),
    "no closing fence": ("claude", "---\nname: a\ndescription: b\n", "no-frontmatter", "closing", "---", None),
    "bare returns": ("vtcode", PLAIN.replace("\n", "\r"), "syntax", "carriage return", None, None),
    "bare returns in TOML": ("codex", role().replace("\n", "\r"), "syntax", "carriage return", None, None),
    "code fence": ("codex", f"```toml\n{role()}```\n", "syntax", "code fence", "```toml", None),
    "no-break space in TOML": ("codex", role().replace("= ", "=\xa0", 1), "syntax", "no-break", "\xa0", "Finds files"),
    "colour codes": ("claude", agent(extra="\x1b[32mmodel: m"), "syntax", "U+001B", "\x1b", None),
    "tabs": ("vtcode", agent(extra="tools:\n\t- x"), "syntax", "tab", "\t", "Finds files"),
    "capital key": ("claude", PLAIN.replace("name", "Name"), "missing-field", "case-sensitive", "Name", "Finds files"),
    "curly quotes": ("vtcode", agent(description="“A: b”"), "syntax", "curly", "“A: b”", "A: b"),
    "colon": ("vtcode", agent(description="😀 Use: it"), "syntax", "colon", ":", "😀 Use: it"),
    "colon, CRLF": ("deepagents", agent(description="A: b").replace("\n", "\r\n"), "syntax", "colon", ":", "A: b"),
    "colon after a BOM": ("claude", "\ufeff" + agent(description="A: b"), "not-portable", "colon", ":", "A: b"),
    "several lines": ("claude", RUN_ON, "syntax", "several lines", None, "Use it. Example: this\nand more of it"),
    "hash": ("claude", agent(description="Fix #12 now"), "truncated-value", "comment", "#12 now", "Fix #12 now"),
    "dashes": ("claude", agent(description="A --- b"), "truncated-value", "`---`", "---", None),
    "skill's key": (
        "claude",
        agent(extra="allowed-tools: Read"),
        "unrestricted-tools",
        "every tool",
        "allowed-tools",
        "Finds files",
    ),
    "typo": ("claude", agent(extra="modle: opus"), "unknown-field", "`model`", "modle", "Finds files"),
    "a boolean name": ("deepagents", agent("no"), "invalid-field", "boolean", "no", "Finds files"),
    "old rule": (
        "vtcode",
        agent(extra="permissions: {default: ask, deny: [edit_file]}"),
        "legacy-rule",
        "`edit`",
        "edit_file",
        None,
    ),
    "bare TOML value": ("codex", role(extra="model = gpt-5"), "syntax", "not quoted", "gpt-5", "Finds files"),
    "another tool's key": (
        "codex",
        role().replace("developer_instructions", "prompt"),
        "missing-field",
        "`prompt`",
        "prompt",
        "Finds files",
    ),
}


@pytest.mark.parametrize(("host", "content", "code", "word", "marked", "mended"), CASES.values(), ids=CASES)
def test_the_cause_is_named_marked_and_mended(host, content, code, word, marked, mended):
    data = content if isinstance(content, bytes) else content.encode()
    (diagnostic,) = (one for one in HOSTS[host].rules(data).diagnostics if one.code != "host-fails")
    assert (diagnostic.code, word in diagnostic.message) == (code, True), diagnostic
    if marked:
        lines = Lines(data.decode("utf-8-sig", "replace"))
        assert lines.text[lines.offset(diagnostic.range.start) : lines.offset(diagnostic.range.end)] == marked
    assert bool(diagnostic.fix) == bool(mended)
    if mended:
        reading = HOSTS[host].rules(apply_fix(data, diagnostic))
        assert (reading.agent.description, reading.diagnostics) == (mended, ())


def test_ranges_count_utf_16_units():
    diagnostic = HOSTS["vtcode"].rules(agent(description="😀😀: x").encode()).diagnostics[0]
    assert (diagnostic.range.start.line, diagnostic.range.start.character) == (2, len("description: ") + 4)


def test_all_of_a_files_faults_come_at_once():
    text = "---\nName: a\ndescription: Use: it\nmode: boss\ncolor: @red\nmaxTurns: many\n---\n"
    found = [(one.range.start.line, one.code) for one in HOSTS["vtcode"].rules(text.encode()).diagnostics if one.range]
    assert found == [(1, "missing-field"), (2, "syntax"), (3, "invalid-field"), (4, "syntax"), (5, "ignored-field")]


@pytest.mark.parametrize("host", ["vtcode", "claude", "deepagents"])
def test_keys_of_the_authors_own_raise_no_alarm(host):
    reading = HOSTS[host].rules(agent(extra="version: 2\ntags: [x]\nauthor: me\nhint: h  # a comment").encode())
    assert (reading.diagnostics, list(reading.agent.extra)) == ((), ["version", "tags", "author", "hint"])
