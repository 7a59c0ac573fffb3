"""Run by a Windows build of Python: the commands that need no daemon, on a tree with a drive letter and CRLF."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from click.testing import CliRunner

from subagentd import ospath
from subagentd.cli import subagentd
from subagentd.review import git
from subagentd.review.report import Revision

ROOT = Path(tempfile.mkdtemp()).resolve()
SHOP = ROOT / "Shop"
ENVIRONMENT = os.environ | {"USERPROFILE": str(ROOT / "home"), "SUBAGENTD_SYSTEM_ROOT": str(ROOT / "system")}
FILES = {
    "Shop/.git/HEAD": "ref: refs/heads/main\n",
    "Shop/.gitignore": "build/\n",
    "Shop/.subagentd.toml": 'exclude = ["examples/"]\n',
    "Shop/.claude/agents/scout.md": "---\nname: scout\ndescription: Finds café\ntools: Read\n---\nLook.\x1aOn.\n",
    "Shop/.claude/agents/sub/typo.md": "---\nname: typo\ndescription: d\nmodle: opus\n---\nLook.\n",
    "Shop/web/.Claude/agents/nameless.md": "---\ndescription: d\ntools: Read\n---\n",
    "Shop/build/.claude/agents/nameless.md": "---\ndescription: d\n---\n",
    "Shop/examples/.claude/agents/nameless.md": "---\ndescription: d\n---\n",
    "home/.claude/agents/scout.md": "---\nname: scout\ndescription: Mine\n---\nLook.\n",
}


def run(*words, status=0):
    done = subprocess.run([sys.executable, "-m", "subagentd", *words], cwd=SHOP, env=ENVIRONMENT, capture_output=True)
    said = (done.stdout + done.stderr).decode()
    assert done.returncode == status, (words, said)
    return said


def findings(*words, status):
    found = json.loads(run("check", "--json", *words, status=status))["diagnostics"]
    return [(Path(one["path"]).relative_to(SHOP).as_posix().lower(), one["code"]) for one in found]


for path, text in FILES.items():
    (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
    (ROOT / path).write_text(text, encoding="utf-8", newline="\r\n")

assert run("--version").startswith("subagentd ")
assert "Claude Code" in run("hosts")
assert "└ shadowed: ~/.claude/agents/scout.md" in run("list")
assert ("Finds café" in (shown := run("show", "scout")), "read-only" in shown, "On." in shown) == (True, True, True)
assert "loads .claude/agents/scout.md" in run("explain", r".claude\agents\SCOUT.md")

typo, nameless = (".claude/agents/sub/typo.md", "unknown-field"), ("web/.claude/agents/nameless.md", "missing-field")
assert findings(status=1) == findings(".", status=1) == findings(str(SHOP).lower(), status=1) == [typo, nameless]
assert findings(r"WEB\.claude\agents\nameless.md", status=1) == [nameless]
assert "file=.claude/agents/sub/typo.md,line=4" in run("check", ".claude", "--format", "github")
assert "typo.md:4:1" in run("pre-commit", "--strict", ".claude/agents/sub/typo.md", status=1)

assert "-modle: opus\r\n+model: opus\r\n" in run("check", ".claude", "--diff")
run("check", ".claude", "--fix")
assert (SHOP / typo[0]).read_bytes() == b"---\r\nname: typo\r\ndescription: d\r\nmodel: opus\r\n---\r\nLook.\r\n"

for command in ("serve", "watch"):
    assert run(command, status=3).strip() == "Error: The daemon needs Linux, macOS or WSL."

# No Windows build of git is at hand, so a stand-in gives FILES as the commit. An object's id is its path.
os.chdir(SHOP)
os.environ.update(ENVIRONMENT)
committed = {
    path[4:]: text.encode() for path, text in FILES.items() if path.startswith("Shop/") and ".git/" not in path
}
paths = {path.rsplit("/", up)[0] for path in committed for up in range(path.count("/"))}
stand_ins = {
    "revision": lambda _, ref: Revision(ref, ""),
    "find": lambda _, _commit, names: [path[1:] for path in paths if path.rpartition("/")[2].lower() in names],
    "entries": lambda _, tree: {
        path.rpartition("/")[2]: git.Entry(b"100644" if path in committed else git.FOLDER, path)
        for path in paths
        if path.rpartition("/")[0] == tree
    },
    "contents": lambda _, ids, _most: map(committed.get, ids),
    "ignored": lambda _: [],
    "staged": lambda _, path: committed.get(f"/{path}"),
}
scout = SHOP / ".claude/agents/scout.md"
scout.write_bytes(scout.read_bytes().replace(b"Read", b"Read, Bash"))
with patch.multiple(git.Repository, **stand_ins):
    reviewed = CliRunner().invoke(subagentd, ["diff", "HEAD", "--fail-on", "widen"], catch_exceptions=False)
assert (reviewed.exit_code, "line 4: tools: Read, Bash" in reviewed.output) == (1, True), reviewed.output
assert "1 widening and 1 other change" in reviewed.output, reviewed.output

assert ospath.join("C:/work", r"\\elsewhere\share\a.toml") == "/nonexistent"
assert ospath.join("//files/team/work", "a.toml") == "//files/team/work/a.toml"
print("all steps passed")
