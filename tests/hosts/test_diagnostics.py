"""Files as people really save them: the message names the very cause, at the very place."""

import pytest

from subagentd.formats.text import Lines
from subagentd.hostkit.fixes import apply_fix
from subagentd.hosts import HOSTS
from tests.support.scratch import VTCODE, agent, role

PLAIN = agent()
RUN_ON = "---\nname: a\ndescription: Use it. Example: this\nand more of it\nmodel: m\n---\nBody\n"

# The host, the file, then the code, a word of the message, the text that is marked, and the description once fixed.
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
    "colour codes": ("vtcode", agent(extra="\x1b[32mmodel: m"), "syntax", "U+001B", "\x1b", None),
    "merge conflict": (
        "claude",
        agent(extra="<<<<<<< a\nx: 1\n=======\n>>>>>>> b"),
        "syntax",
        "merge conflict",
        "<<<<<<<",
        None,
    ),
    "doubled fence": ("vtcode", "---\n" + PLAIN, "no-frontmatter", "doubled", "---\n", "Finds files"),
    "long fences": ("vtcode", PLAIN.replace("---", "----"), "no-frontmatter", "three hyphens", "----", None),
    "escaped fence": ("claude", "\\" + PLAIN, "no-frontmatter", "three hyphens", "\\---", None),
    "bold key": ("claude", PLAIN.replace("name", "**name**"), "syntax", "bold", "**name**", None),
    "short key": ("claude", PLAIN.replace("description", "desc"), "missing-field", "`desc`", "desc", "Finds files"),
    "JSON's comma": ("vtcode", agent(description='"Finds",'), "syntax", "comma", ",", "Finds"),
    "mixed quotes": ("vtcode", agent(description='"Finds”'), "syntax", "curly", "”", "Finds"),
    "flat block": ("claude", agent(description="|\nFinds\nfiles"), "syntax", "not indented", "Finds", "Finds\nfiles\n"),
    "tag": (
        "claude",
        agent(description="!important use it"),
        "truncated-value",
        "`!`",
        "!important",
        "!important use it",
    ),
    "below a table": (
        "codex",
        'name = "a"\n[tools]\ndeveloper_instructions = "x"',
        "missing-field",
        "`tools`",
        "developer_instructions",
        None,
    ),
    "short Codex key": (
        "codex",
        role(extra='reasoning_effort = "low"'),
        "unknown-field",
        "model_reasoning_effort",
        None,
        "Finds files",
    ),
    "tabs": ("vtcode", agent(extra="tools:\n\t- read"), "syntax", "tab", "\t", "Finds files"),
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


@pytest.mark.parametrize(("host", "content", "code", "word", "marked", "fixed"), CASES.values(), ids=CASES)
def test_the_cause_is_named_marked_and_fixed(host, content, code, word, marked, fixed):
    data = content if isinstance(content, bytes) else content.encode()
    (diagnostic,) = (one for one in HOSTS[host].parser(data).diagnostics if one.code != "host-fails")
    assert (diagnostic.code, word in diagnostic.message) == (code, True), diagnostic
    if marked:
        lines = Lines(data.decode("utf-8-sig", "replace"))
        assert lines.text[lines.offset(diagnostic.range.start) : lines.offset(diagnostic.range.end)] == marked
    assert bool(diagnostic.fix) == bool(fixed)
    if fixed:
        reading = HOSTS[host].parser(apply_fix(data, diagnostic))
        assert (reading.agent.description, reading.diagnostics) == (fixed, ())


@pytest.mark.parametrize(
    "written",
    [
        'tools: "Read", "Grep"',
        "tools: “Read”, “Grep”",
        "tools: [“Read”, Grep]",
        "tools:\n  -Read\n  -Grep",
        "tools:\n* Read\n* Grep",
        "Allowed Tools: Read, Grep",
    ],
)
def test_a_fixed_tool_limit_names_the_tools_that_were_meant(written):
    data = agent(extra=written).encode()
    (diagnostic,) = HOSTS["claude"].parser(data).diagnostics
    fixed = HOSTS["claude"].parser(apply_fix(data, diagnostic))
    assert (fixed.agent.tools, fixed.agent.description, fixed.diagnostics) == (["Read", "Grep"], "Finds files", ())


@pytest.mark.parametrize("host", ["vtcode", "claude", "deepagents", "copilot"])
def test_the_lines_of_a_run_on_description_are_not_reported_as_repeated_keys(host):
    data = agent(description='Use it\nuser: "a"\nassistant: "b"\nuser: "c"\nassistant: "d"').encode()
    assert [one.code for one in HOSTS[host].parser(data).diagnostics if one.code != "host-fails"] == ["truncated-value"]


@pytest.mark.parametrize("host", ["claude", "gemini", "deepagents"])
def test_an_escape_beyond_unicode_stops_only_the_host_that_uses_pyyaml(host):
    data = agent(description=r'"\ud83d \UFFFFFFFF"').encode()
    codes = [one.code for one in HOSTS[host].parser(data).diagnostics]
    assert codes == (["syntax", "host-fails"] if host == "deepagents" else ["syntax"])


def test_ranges_count_utf_16_units():
    diagnostic = HOSTS["vtcode"].parser(agent(description="😀😀: x").encode()).diagnostics[0]
    assert (diagnostic.range.start.line, diagnostic.range.start.character) == (2, len("description: ") + 4)


def test_all_of_a_files_faults_come_at_once():
    text = "---\nName: a\ndescription: Use: it\nmode: boss\ncolor: @red\nmaxTurns: many\n---\n"
    found = [(one.range.start.line, one.code) for one in HOSTS["vtcode"].parser(text.encode()).diagnostics if one.range]
    assert found == [(1, "missing-field"), (2, "syntax"), (3, "invalid-field"), (4, "syntax"), (5, "ignored-field")]


@pytest.mark.parametrize("host", ["vtcode", "claude", "deepagents"])
def test_keys_of_the_authors_own_raise_no_alarm(host):
    reading = HOSTS[host].parser(
        agent(extra="version: 2\ntags: [x]\nauthor: me\nLast Updated: 2025\nhint: h  # a comment").encode()
    )
    assert (reading.diagnostics, list(reading.agent.extra)) == (
        (),
        ["version", "tags", "author", "Last Updated", "hint"],
    )


def test_text_after_a_closing_bracket_is_not_blamed_on_indentation(scan):
    view = scan("vtcode", {f"{VTCODE}/a.md": agent(extra="model: {a: b} large")})
    assert view.only("syntax").message.startswith("More text follows a closing quote or bracket")
