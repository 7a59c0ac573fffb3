"""A defect costs one request, one file or one host. Each is put into a real daemon, with a secret as its message."""

import pytest

from tests.support.daemon import PATIENT_LOG, patched
from tests.support.scratch import CLAUDE, PATIENCE, VTCODE, agent, eventually

FILE = f"{CLAUDE}/a.md"
# Wraps a function so that it fails while the file `fail` exists.
INJECT = """
import os
def failing(call):
    def fail(*arguments, **options):
        if os.path.exists(os.environ["HOME"] + "/../fail"):
            raise KeyError("SEC" + "RET")
        return call(*arguments, **options)
    return fail
"""


def with_defect(module, name):
    defect = f"import subagentd.{module} as module\nmodule.{name} = failing(module.{name})\n"
    return patched(INJECT + defect + PATIENT_LOG)  # before the daemon's modules import the name


def assert_logged(daemon, event):
    line = eventually(lambda: daemon.logged(event))[0]
    assert (line["level"], line["error"], len(line["stack"]) > 1) == ("error", "KeyError", True)
    assert "SECRET" not in daemon.log_file.read_text()
    return line


@pytest.mark.parametrize(
    ("module", "name", "method", "params"),
    [
        ("answers.explanation", "explain", "explain", {"name": "a"}),
        ("answers.locations", "sources", "sources", {}),
        ("answers.validation", "definition_of", "validate", {"path": FILE, "text": agent("b")}),
        ("answers.listing", "exact_match", "get", {"name": "a"}),
        ("answers.listing", "loose_match", "get", {"name": "other"}),
        ("answers.params", "read_cli_agents", "list", {"host": "claude", "cli_agents": {"b": {}}}),
        # Encoding, after more than one write's worth of the reply is ready
        ("engine.snapshot", "Snapshot.all_diagnostics", "list", {}),
        ("engine.snapshot", "Snapshot.all_diagnostics", "list", {"prompts": True}),
        ("engine.snapshot", "Snapshot.all_diagnostics", "subscribe", {}),
    ],
)
def test_a_failed_query_costs_that_request(scratch, start, module, name, method, params):
    scratch.write(FILE, agent("a", "x" * 200_000))
    daemon = start(command=with_defect(module, name))
    scratch.write("fail", "")
    params = params | ({"path": scratch / FILE} if "path" in params else {})
    reply = daemon.wire.reply(method, workspace=scratch.workspace, **params)
    assert (reply["error"]["code"], "SECRET" in str(reply)) == (-32603, False)
    assert assert_logged(daemon, "request_failed")["method"] == method
    (scratch / "fail").unlink()
    assert daemon.stat("subscriptions") == 0
    assert [one["name"] for one in daemon.call("list", sync=True)["effective"]] == ["a"]


def test_a_subscriber_whose_events_cannot_be_encoded_is_told_and_not_left_stale(scratch, start):
    daemon = start(command=with_defect("engine.snapshot", "Snapshot.events_since"))
    follower = daemon.follow()
    scratch.write("fail", "")
    scratch.save(FILE, agent())
    assert follower.wire.read()["error"]["code"] == -32603
    with pytest.raises(EOFError):
        follower.wire.read()
    assert_logged(daemon, "connection_failed")
    assert_logged(daemon, "change_log_failed")
    assert list(daemon.follow().effective) == ["a"]


def test_a_failure_in_a_hosts_code_costs_one_file(scratch, start):
    scratch.write(f"{CLAUDE}/good.md", agent("good"))
    daemon = start(command=with_defect("engine.scanning.source_scan", "examine"))
    follower = daemon.follow()
    scratch.write("fail", "")
    file = scratch.save(FILE, agent())
    follower.until(lambda: follower.codes(file) == {"internal-error"})
    assert (assert_logged(daemon, "host_failed")["path"], list(follower.effective)) == (str(file), ["good"])


def test_a_failure_in_a_parser_costs_one_file_saved_or_not(scratch, start):
    defect = "parse = module.ParseCache.parse\n"
    defect += "module.ParseCache.parse = lambda self, by, data: parse(self, wrap(by), data)"
    daemon = start(
        command=patched(
            f"{INJECT}import functools, subagentd.vfs.parse_cache as module\nwrap = functools.cache(failing)\n{defect}"
        )
    )
    scratch.write("fail", "")
    verdict = daemon.call("validate", path=scratch / FILE, text=agent())
    assert {one["code"] for one in verdict["diagnostics"]} == {"internal-error"}
    assert assert_logged(daemon, "host_failed")["stage"] == "parse"
    follower = daemon.follow()
    file = scratch.save(FILE, agent())
    follower.until(lambda: follower.codes(file) == {"internal-error"})


def test_a_failure_while_planning_costs_one_host(scratch, start):
    scratch.write(FILE, agent("a"))
    scratch.write(f"{VTCODE}/b.md", agent("b"))
    scratch.write("fail", "")
    defect = (
        "Planner.make = lambda self, make=Planner.make: (failing(make) if self.host.name == 'vtcode' else make)(self)"
    )
    daemon = start(command=patched(f"{INJECT}from subagentd.hostkit.planning.planner import Planner\n{defect}"))
    assert [one["name"] for one in daemon.call("list")["effective"]] == ["a"]
    assert assert_logged(daemon, "host_failed")["host"] == "vtcode"


def test_a_query_that_cannot_restore_the_view_ends_the_process(scratch, start):
    scratch.write(FILE, agent())
    daemon = start(command=with_defect("engine.index", "Index.settle"))
    scratch.write("fail", "")
    daemon.wire.send("validate", workspace=scratch.workspace, path=scratch / FILE, text=agent("b"))
    assert daemon.process.wait(PATIENCE) == 1
    assert (daemon.logged("failed")[0]["error"], "SECRET" in daemon.log_file.read_text()) == (
        "CorruptStateError",
        False,
    )
