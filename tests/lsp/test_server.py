import os
import signal

import pytest

from tests.lsp.editor import Editor
from tests.support.daemon import patched
from tests.support.scratch import CLAUDE, CODEX, DEEPAGENTS, USER, VTCODE, agent, role

FILE = f"{CLAUDE}/a.md"
PUBLISH = "textDocument/publishDiagnostics"
TYPO = agent(extra="modle: opus")


def test_files_that_are_not_open_follow_the_disk(scratch, editor):
    path = f"{CLAUDE}/with space é.md"
    file = scratch.write(path, TYPO)
    scratch.write(f"{USER}/not-the-workspaces.md", agent("b", extra="modle: x"))
    assert editor.shows(path, "unknown-field")[0]["severity"] == 2
    scratch.save(path, agent())
    assert editor.shows(path)
    scratch.save(path, TYPO)
    assert editor.shows(path, "unknown-field")
    file.unlink()
    assert editor.shows(path)
    assert list(editor.shown) == [path]


def test_an_open_file_follows_its_buffer_and_then_the_disk_again(scratch, editor):
    scratch.write(FILE, TYPO)
    editor.open(FILE, agent(description="😀: x"))
    start = editor.shows(FILE, "not-portable")[0]["range"]["start"]
    assert (editor.capabilities["positionEncoding"], start) == ("utf-16", {"line": 2, "character": 15})
    editor.type(FILE, agent())
    assert editor.shows(FILE)
    editor.notify("textDocument/didClose", textDocument=editor.document(FILE))
    assert editor.shows(FILE, "unknown-field")


def test_a_new_file_follows_a_setting_that_changes_no_saved_one(scratch, editor):
    editor.open(FILE, agent(description="A: b"))
    editor.shows(FILE, "not-portable")
    scratch.save("ws/.subagentd.toml", 'hosts = ["claude", "vtcode"]')
    assert editor.shows(FILE, "host-fails", "not-portable", "syntax")


def test_an_unsaved_hook_follows_its_script(scratch, editor):
    editor.open(FILE, scratch.write(FILE, agent()).read_text())
    editor.type(FILE, agent(extra="hooks: {Stop: [{hooks: [{type: command, command: ./stop.sh}]}]}"))
    editor.shows(FILE, "missing-reference")
    scratch.write("ws/stop.sh", "").chmod(0o755)
    assert editor.shows(FILE)


@pytest.mark.parametrize("path", [f"{USER}/a.md", "elsewhere/.claude/agents/a.md", "ws/package/.claude/agents/a.md"])
def test_any_open_agent_file_is_checked(scratch, editor, path):
    scratch.write(path, agent())
    editor.open(path, TYPO)
    assert editor.shows(path, "unknown-field")


def test_an_encoding_that_the_buffer_hides_is_still_shown(scratch, editor):
    scratch.write(f"{VTCODE}/a.md", "\ufeff" + agent())
    editor.open(f"{VTCODE}/a.md", agent())
    assert editor.shows(f"{VTCODE}/a.md", "encoding", "host-fails")
    assert "**rejected**" in editor.at("hover", f"{VTCODE}/a.md", 1)["contents"]["value"]
    assert editor.at("codeAction", f"{VTCODE}/a.md", 0) == []


def test_a_shadowed_definition_leads_to_its_winner(scratch, editor):
    loser = f"{USER}/a.md"
    editor.open(loser, scratch.write(loser, agent()).read_text())
    editor.shows(loser)
    scratch.save(FILE, agent())
    (hint,) = editor.shows(loser, "shadowed")
    assert (hint["severity"], hint["range"]["start"]) == (4, {"line": 1, "character": 6})
    (target,) = editor.at("definition", loser, 1, 6)
    assert target == hint["relatedInformation"][0]["location"]
    assert (editor.path(target["uri"]), target["range"]["start"]["line"]) == (FILE, 1)
    assert f"**shadowed** by {scratch / FILE}" in editor.at("hover", loser, 1)["contents"]["value"]
    assert editor.at("hover", loser, 2) is None


def test_two_tools_with_one_name_get_no_hint(scratch, editor):
    scratch.write(f"{DEEPAGENTS}/a/AGENTS.md", agent())
    scratch.write(FILE, TYPO)
    editor.shows(FILE, "unknown-field")
    editor.open(f"{DEEPAGENTS}/a/AGENTS.md", agent())
    assert editor.shows(f"{DEEPAGENTS}/a/AGENTS.md")


def test_hover_gives_each_hosts_verdict_and_hosts_share_one_fix(scratch, request):
    scratch.write("ws/.subagentd.toml", 'hosts = ["claude", "vtcode"]')
    editor = request.getfixturevalue("editor")  # only now, or the buffer could be checked before the config is seen
    editor.open(FILE, agent(description="A: b"))
    shown = editor.shows(FILE, "host-fails", "not-portable", "syntax")
    (refusal,) = [one for one in shown if one["code"] == "syntax"]
    text = editor.at("hover", FILE, 1, 6)["contents"]["value"]
    assert "VT Code: **rejected**. " + refusal["message"].partition(". ")[0] in text
    assert "unquoted colon" in refusal["message"]
    assert "Claude Code: **loads**" in text
    (action,) = editor.at("codeAction", FILE, 2)
    assert [edit["newText"] for edits in action["edit"]["changes"].values() for edit in edits] == ['"A: b"']
    assert editor.at("codeAction", FILE, 4) == []


def test_a_misplaced_file_can_be_moved(editor):
    editor.open(f"{CLAUDE}/a.markdown", agent())
    (move,) = editor.at("codeAction", f"{CLAUDE}/a.markdown", 0)[0]["edit"]["documentChanges"]
    assert (move["kind"], editor.path(move["newUri"])) == ("rename", FILE)


@pytest.mark.parametrize(
    ("path", "text", "line", "offered", "not_offered"),
    [
        (FILE, "---\nname: a\n\n---\n", 2, "permissionMode: ", "name: "),
        (f"{VTCODE}/a.md", "---\nname: a\nper\n---\n", 2, "permissions: ", "permissionMode: "),
        (FILE, "---\npermissionMode: \n---\n", 1, "acceptEdits", "user"),
        (f"{CODEX}/a.toml", role(extra="model_verbosity = "), 3, '"low"', "plan"),
        (f"{CODEX}/a.toml", role(), 3, "model = ", "sandbox_mode = "),
    ],
)
def test_completion_comes_from_the_files_own_host(editor, path, text, line, offered, not_offered):
    editor.open(path, text)
    inserted = editor.offers(path, line, len(text.split("\n")[line]))
    assert (offered in inserted, not_offered in inserted) == (True, False)


def test_no_character_opens_a_list_and_vs_codes_own_keys_are_left_to_it(editor):
    assert "triggerCharacters" not in editor.capabilities["completionProvider"]
    editor.open(FILE, agent(extra="m"), language="chatagent")
    assert editor.offers(FILE, 3, 1) == ["maxTurns: "]


def test_silence_on_other_files_and_in_the_prompt(editor):
    for path in ("ws/README.md", "ws/pyproject.toml", "ws/docs/agents/a.md"):
        editor.open(path, "---\nname: a\n\n---\n")
        assert [
            editor.at(feature, path, 1) or None for feature in ("hover", "definition", "completion", "codeAction")
        ] == [None] * 4
    editor.open(f"{CLAUDE}/notes.md", "Some notes.\n")
    editor.open(FILE, TYPO + "\n")
    assert editor.at("completion", FILE, 6) is None
    editor.shows(FILE, "unknown-field")
    assert [path for path, shown in editor.shown.items() if shown] == [FILE]


def test_several_folders_and_their_symbols(scratch):
    for folder in ("ws", "second", "third"):
        scratch.write(f"{folder}/.claude/agents/a.md", agent(f"of-{folder}", extra="modle: x"))
    with Editor(scratch, ["ws", "second"]) as editor:
        assert [one["name"] for one in editor.request("workspace/symbol", query="")] == ["of-second", "of-ws"]
        editor.shows(FILE, "unknown-field")
        event = {"added": [editor.folder("third")], "removed": [editor.folder("ws")]}
        editor.notify("workspace/didChangeWorkspaceFolders", event=event)
        assert editor.shows(FILE)
        assert editor.shows("third/.claude/agents/a.md", "unknown-field")
        assert [one["name"] for one in editor.request("workspace/symbol", query="thrd")] == ["of-third"]


def test_symbols_include_files_that_do_not_load_and_other_packages(scratch):
    scratch.write(f"{CLAUDE}/empty.md", "")
    scratch.write("ws/web/.claude/agents/a.md", agent())
    with Editor(scratch) as editor:
        found = [(one["name"], one["containerName"]) for one in editor.request("workspace/symbol", query="")]
    assert found == [("a", "claude project, loads"), ("empty.md", "claude project, rejected")]


def test_a_new_package_shows_when_the_editor_reports_it_or_saves_in_it(scratch):
    watching = {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}
    reported, saved = "ws/web/.claude/agents/a.md", "ws/api/.claude/agents/a.md"
    with Editor(scratch, capabilities=watching) as editor:
        (watch,) = editor.first("client/registerCapability")["registrations"]
        patterns = {one["globPattern"] for one in watch["registerOptions"]["watchers"]}
        assert {"**/.claude", "**/.claude-plugin/plugin.json"} <= patterns
        scratch.write(reported, TYPO)
        editor.notify(watch["method"], changes=[editor.document(reported, type=1)])
        assert editor.shows(reported, "unknown-field")
        scratch.write(saved, TYPO)
        editor.notify("textDocument/didSave", textDocument=editor.document(saved))
        assert editor.shows(saved, "unknown-field")


def test_a_setting_that_turns_off_an_agent_is_marked_as_it_is_typed_and_linked_to(scratch, editor):
    settings, text = "ws/.claude/settings.json", '{\n"permissions": {\n"deny": ["Bash(rm *)",\n  "Agent(a)"]}}'
    scratch.write(FILE, agent())
    editor.request("workspace/symbol", query="")
    editor.open(settings, "{}")
    editor.type(settings, text)
    (mark,) = editor.shows(settings, "turns-off")
    assert (mark["message"], mark["severity"]) == ("In Claude Code, this setting turns off `a`.", 3)
    assert mark["range"]["start"] == {"line": 3, "character": 2}
    assert not editor.shown.get(FILE)
    scratch.save(settings, text)
    (link,) = editor.shows(FILE, "inactive")[0]["relatedInformation"]
    assert link["location"] == editor.document(settings, range=mark["range"])
    assert [one["path"] for one in scratch.json("check")["diagnostics"]] == [str(scratch / FILE)]
    editor.type(settings, "{}")
    assert editor.shows(settings)


def test_a_setting_that_widens_an_agent_is_marked(scratch, editor):
    scratch.write("ws/.qwen/agents/a.md", agent("finder", extra="tools: [list_directory]"))
    editor.open("ws/.qwen/settings.json", '{"tools":\n{"listDirectory": {"enabled": true}}}')
    (mark,) = editor.shows("ws/.qwen/settings.json", "widens")
    assert ("which widens `finder`" in mark["message"], mark["range"]["start"]["line"]) == (True, 1)


def test_it_outlives_the_daemon(scratch, editor):
    scratch.write(FILE, TYPO)
    editor.shows(FILE, "unknown-field")
    os.kill(scratch.json("status")["pid"], signal.SIGKILL)
    scratch.save(FILE, agent())
    assert editor.shows(FILE)
    editor.open(FILE, TYPO)
    assert editor.shows(FILE, "unknown-field")


def test_a_diagnostic_links_to_the_manual(editor):
    editor.open(FILE, TYPO)
    assert editor.shows(FILE, "unknown-field")[0]["codeDescription"]["href"].endswith("diagnostics.md#unknown-field")


def test_hover_works_on_the_first_line_when_the_path_gives_the_name(editor):
    path = f"{DEEPAGENTS}/scout/AGENTS.md"
    editor.open(path, "---\ndescription: Finds files\n---\nLook around.\n")
    assert editor.at("hover", path, 0)["contents"]["value"].startswith("**scout** (project)")


def test_a_half_typed_key_is_not_reported_until_its_author_moves_on(scratch):
    (scratch / VTCODE).mkdir(parents=True)
    path, other = f"{VTCODE}/a.md", f"{VTCODE}/b.md"
    patient = patched("import subagentd.lsp.publisher as publisher; publisher._TYPING_SECONDS = 1000")
    with Editor(scratch, command=patient) as editor:
        editor.open(path, agent())
        editor.shows(path)
        for typed in ("m", "mod", "model", "model:", "model: small", "model: small\ncol"):
            editor.type(path, agent(extra=typed))
            editor.at("completion", path, 3)
        editor.open(other, agent("b", extra="modle: x"))
        editor.shows(other, "unknown-field")
        assert [one for one in editor.sent(PUBLISH) if one["diagnostics"] and editor.path(one["uri"]) == path] == []
        editor.notify("textDocument/didSave", textDocument=editor.document(path))
        assert editor.shows(path, "syntax", "host-fails")


def test_a_key_that_stays_half_typed_is_reported(editor):
    path = "home/.codex/agents/a.toml"
    editor.open(path, role())
    editor.shows(path)
    editor.type(path, role(extra="mod"))
    assert editor.shows(path, "syntax")


def test_only_files_that_a_host_could_read_are_sent_to_the_daemon(scratch, start):
    spy = """
import pathlib, subagentd.client.asynchronous as client
validate = client.AsyncClient.validate
def noting(self, path, *more, **view):
    with pathlib.Path("../sent").open("a") as sent:
        print(path, file=sent)
    return validate(self, path, *more, **view)
client.AsyncClient.validate = noting
"""
    start()
    settings = "ws/.claude/settings.json"
    scratch.write(settings, "{}")
    with Editor(scratch, command=patched(spy)) as editor:
        for path in ("ws/.env", "ws/main.py", "ws/package.json", settings):
            editor.open(path, '{"a": 1,}')
            editor.at("hover", path, 0)
        assert editor.shows(settings, "syntax")
    assert set(map(scratch.relative, (scratch / "sent").read_text().split())) == {settings}


def test_the_projects_config_is_honoured_and_checked(scratch, editor):
    config = "ws/.subagentd.toml"
    editor.open(FILE, scratch.write(FILE, TYPO).read_text())
    editor.shows(FILE, "unknown-field")
    scratch.save(config, 'ignore = ["unknown-field"]\n')
    assert editor.shows(FILE)
    assert editor.at("codeAction", FILE, 3) == []
    editor.open(config, 'ignore = ["no-such-code"]\n')
    assert editor.shows(config, "invalid-field")
