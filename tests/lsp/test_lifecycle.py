"""The session follows LSP 3.17, and recovers from failures aloud."""

import pytest

from tests.lsp.editor import CAPABILITIES, Editor
from tests.support.daemon import patched
from tests.support.scratch import CLAUDE, PATIENCE, agent, eventually

FILE = f"{CLAUDE}/a.md"
TYPO = agent(extra="modle: opus")


@pytest.mark.parametrize("politely", [True, False])
def test_it_exits_when_told_to_or_when_the_editor_is_gone(editor, politely):
    editor.open(FILE, TYPO)
    editor.shows(FILE, "unknown-field")
    if politely:
        editor.request("shutdown")
        editor.notify("exit")
    else:
        editor.process.stdin.close()
    assert editor.process.wait(PATIENCE) == 0


def test_exit_without_shutdown_is_status_1(editor):
    editor.notify("exit")
    assert editor.process.wait(PATIENCE) == 1


def test_requests_out_of_turn_get_errors(scratch):
    with Editor(scratch, capabilities=None) as editor:
        assert editor.reply("workspace/symbol", query="")["error"]["code"] == -32002
        editor.initialize(["ws"], CAPABILITIES)
        assert editor.reply("initialize", capabilities={})["error"]["code"] == -32600
        assert editor.reply("textDocument/hover", position="here")["error"]["code"] == -32602
        editor.request("shutdown")
        assert editor.reply("workspace/symbol", query="")["error"]["code"] == -32600


def test_unknown_values_of_enumerations_are_passed_over(scratch):
    text = {
        "hover": {"contentFormat": ["asciidoc", "plaintext"]},
        "completion": {"completionItemKind": {"valueSet": [1, 99]}, "insertTextMode": 9},
        "publishDiagnostics": {"tagSupport": {"valueSet": [7]}},
    }
    edits = {"resourceOperations": ["copy"], "failureHandling": "retry"}
    workspace = {"workspaceEdit": edits, "symbol": {"symbolKind": {"valueSet": [99]}}}
    with Editor(scratch, capabilities={"textDocument": text, "workspace": workspace}) as editor:
        editor.open(FILE, agent())
        assert editor.at("hover", FILE, 1)["contents"]["kind"] == "plaintext"


def test_what_is_no_message_gets_an_error_and_no_pop_up(editor):
    for body, code in ((b'{"id": 1,', -32700), (b'"\xff"', -32700), (b"[]", -32600), (b"null", -32600)):
        editor.write(body)
        reply = editor.next_reply()
        assert (reply["id"], reply["error"]["code"]) == (None, code)
    assert editor.request("workspace/symbol", query="") == editor.sent("window/showMessage") == []


def test_hover_is_plain_text_for_an_editor_that_prefers_it(scratch):
    scratch.write(FILE, agent())
    with Editor(scratch, capabilities={"textDocument": {"hover": {"contentFormat": ["plaintext"]}}}) as editor:
        editor.open(FILE, agent())
        contents = editor.at("hover", FILE, 1)["contents"]
    assert contents["kind"] == "plaintext"
    assert contents["value"].startswith("a (project)\n\n- Claude Code: loads. Access: can read and write")


def test_code_actions_are_only_of_the_kinds_asked_for(editor):
    editor.open(FILE, TYPO)
    kinds = (["quickfix"], [""], ["refactor"], ["source.fixAll"], ["quickfix.other"])
    assert [len(editor.at("codeAction", FILE, 3, only=only)) for only in kinds] == [1, 1, 0, 0, 0]
    assert "executeCommandProvider" not in editor.capabilities


def test_a_fix_is_a_command_for_an_editor_without_code_action_literals(scratch):
    scratch.write(FILE, TYPO)
    with Editor(scratch, capabilities={"workspace": {"applyEdit": True}}) as editor:
        assert editor.capabilities["codeActionProvider"] is True
        editor.open(FILE, TYPO)
        (command,) = editor.at("codeAction", FILE, 3)
        editor.request("workspace/executeCommand", command=command["command"], arguments=command["arguments"])
        (applied,) = editor.sent("workspace/applyEdit")
    assert [edit["newText"] for edits in applied["edit"]["changes"].values() for edit in edits] == ["model"]


@pytest.mark.parametrize(
    "edits", [{"documentChanges": True}, {"documentChanges": False, "resourceOperations": ["rename"]}]
)
def test_no_move_is_offered_to_an_editor_that_cannot_make_it(scratch, edits):
    path = f"{CLAUDE}/a.markdown"
    scratch.write(path, agent())
    with Editor(scratch, capabilities=CAPABILITIES | {"workspace": {"workspaceEdit": edits}}) as editor:
        editor.open(path, agent())
        editor.shows(path, "misplaced")
        assert editor.at("codeAction", path, 0) == []


def follows_the_disk_and_exits(scratch, editor):
    scratch.save(FILE, TYPO)
    editor.shows(FILE, "unknown-field")
    scratch.save(FILE, agent())
    editor.shows(FILE)
    editor.process.stdin.close()
    return editor.process.wait(PATIENCE) == 0


def test_it_recovers_from_a_typo_in_the_config(scratch):
    config = scratch.write("home/.config/subagentd/config.toml", 'log_level = "inf"\n')
    with Editor(scratch) as editor:
        assert "log_level" in editor.message()
        config.unlink()
        assert follows_the_disk_and_exits(scratch, editor)


def test_it_follows_a_folder_that_appears_later(scratch):
    with Editor(scratch, ["later"]) as editor:
        assert "not an existing folder" in editor.message()
        scratch.save("later/.claude/agents/a.md", TYPO)
        assert editor.shows("later/.claude/agents/a.md", "unknown-field")


@pytest.mark.parametrize(("module", "method"), [("live_view", "LiveView._index"), ("publisher", "Publisher._of_file")])
def test_a_defect_in_a_background_task_is_shown_and_survived(scratch, module, method):
    fail_once = f"""
import subagentd.lsp.{module} as module
original = module.{method}
def failing(*_, **__):
    module.{method} = original
    raise ZeroDivisionError
module.{method} = failing
"""
    scratch.write(f"{CLAUDE}/first.md", agent("first", extra="modle: x"))
    with Editor(scratch, command=patched(fail_once)) as editor:
        assert "ZeroDivisionError" in editor.message()
        assert follows_the_disk_and_exits(scratch, editor)


def test_it_exits_when_its_input_closes_even_if_it_is_stuck(scratch):
    stuck = """
import pathlib, time, subagentd.lsp.documents as documents
documents.Documents.open = lambda *_: (pathlib.Path("stuck").touch(), time.sleep(1000))
"""
    with Editor(scratch, command=patched(stuck)) as editor:
        editor.request("workspace/symbol", query="")
        editor.open(FILE, TYPO)
        eventually((scratch / "ws/stuck").exists)
        editor.process.stdin.close()
        assert editor.process.wait(PATIENCE) == 0
