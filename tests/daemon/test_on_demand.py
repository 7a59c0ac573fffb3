import json
import os
import subprocess
from pathlib import Path

from tests.support.scratch import COMMAND, PATIENCE, eventually

STATUS = '{"jsonrpc":"2.0","id":1,"method":"status"}\n'


def test_ten_editors_get_one_detached_daemon(scratch):
    options = {
        "env": scratch.env,
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "text": True,
    }
    editors = [subprocess.Popen([COMMAND, "connect"], **options) for _ in range(10)]
    outputs = [editor.communicate(STATUS, timeout=2 * PATIENCE) for editor in editors]
    assert [(editor.returncode, errors) for editor, (_, errors) in zip(editors, outputs, strict=True)] == [(0, "")] * 10
    (pid,) = {json.loads(output)["result"]["pid"] for output, _ in outputs}
    assert os.getsid(pid) == pid
    log = Path(scratch.json("status")["log_file"])
    assert log == scratch.home / ".local/state/subagentd/daemon.log"
    eventually(lambda: '"ready"' in log.read_text())  # it answers before that
    assert scratch.run("stop").returncode == 0
    assert (scratch.socket.exists(), log.read_text().count('"ready"')) == (False, 1)
    assert [scratch.run(command).returncode for command in ("status", "stop")] == [3, 3]


def test_connect_delivers_outstanding_replies_after_its_input_ends(scratch):
    requests = [{"jsonrpc": "2.0", "id": number, "method": "list", "params": {"sync": True}} for number in range(2000)]
    done = scratch.run("connect", input="\n".join(map(json.dumps, requests)))
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == list(range(2000))


def test_a_daemon_that_cannot_start_says_why(scratch):
    scratch.write("run/s", "not a socket")
    done = scratch.run("connect", input=STATUS)
    assert (done.returncode, "not a socket" in done.stderr) == (3, True)


def test_queries_start_nothing(scratch):
    assert (scratch.run("list").returncode, scratch.socket.parent.exists()) == (0, False)
