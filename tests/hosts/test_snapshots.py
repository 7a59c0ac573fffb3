"""Each host's messages as a user meets them, so that a change of wording is reviewed. `make snapshots` updates them."""

import difflib
import os
import re
import textwrap
from pathlib import Path
from typing import get_args

import pytest

import subagentd
from subagentd.catalog import HOST_NAMES
from subagentd.hostkit.fixes import apply_fix
from subagentd.model import Code
from tests.hosts.faulty_trees import trees
from tests.support.scratch import Scratch

SNAPSHOTS = Path(__file__).with_name("snapshots")
HOSTS = Path(subagentd.__file__).with_name("hosts")
NEEDS_A_SPECIAL_FILE = {"unreadable", "too-large", "internal-error"}
MOST_ROUNDS = 5


def lines_of(data):
    return data.decode(errors="replace").replace("\ufeff", "<BOM>").splitlines()


def render(one, scratch):
    place = f":{one.range.start.line + 1}" if one.range else ""
    lines = [f"{scratch.relative(one.path)}{place}: {one.severity} [{one.code}]"]
    message = one.message.replace(f"{scratch.root}/", "")
    lines += textwrap.wrap(message, 116, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    data = Path(one.path).read_bytes() if one.range else b""
    if one.range and one.range.start.line < len(lines_of(data)):
        start, end, source = one.range.start, one.range.end, lines_of(data)[one.range.start.line]
        width = (end.character if end.line == start.line else len(source)) - start.character
        lines += [f"  | {source}".rstrip(), f"  | {' ' * start.character}{'^' * max(width, 1)}"]
    if one.fix:
        lines.append(f"  fix: {one.fix.title}")
    if one.fix and one.fix.edits:
        changes = list(difflib.unified_diff(lines_of(data), lines_of(apply_fix(data, one)), n=0))[2:]
        lines += [f"  {line[0]} {line[1:]}".rstrip() for line in changes if not line.startswith("@@")]
    return "\n".join(lines) + "\n"


def diagnose(scratch, host):
    found = subagentd.discover(host=host, workspace=scratch.workspace, env={"HOME": str(scratch.home)}).diagnostics
    return sorted(found, key=lambda one: (one.path or "", one.range is None, one.range or 0, one.code))


def converge(scratch, host, found):
    """Apply one fix in each file, again and again, until none is offered."""
    for _ in range(MOST_ROUNDS):
        if not (fixable := {one.path: one for one in found if one.fix}):
            return
        for path, one in fixable.items():
            if one.fix.move_to:
                os.renames(path, one.fix.move_to)
            else:
                Path(path).write_bytes(apply_fix(Path(path).read_bytes(), one))
        found = diagnose(scratch, host)
    pytest.fail(f"the fixes never end: {[one.message for one in found if one.fix]}")


def codes_in_source(host):
    sources = [*HOSTS.glob(f"{host}.py"), *HOSTS.glob(f"{host}/*.py")]
    words = {word for source in sources for word in re.findall(r'"([a-z-]+)"', source.read_text())}
    return words.intersection(get_args(Code))


@pytest.mark.usefixtures("scratch")  # for the stand-in system folders
@pytest.mark.parametrize("host", HOST_NAMES)
def test_messages_equal_their_snapshot_and_fixes_converge(host):
    pages, codes = [], set()
    for tree in trees(host):
        with Scratch() as scratch:
            for path, content in tree.items():
                if isinstance(content, str) and content.startswith("-> "):
                    scratch.link(path, content[3:])
                else:
                    scratch.write(path, content)
            found = diagnose(scratch, host)
            codes |= {one.code for one in found}
            said = set()
            for one in found:  # what a setting or another fault brings to every file is shown once
                is_general = one.code in ("inactive", "host-fails") or one.cause.startswith("No definition")
                if not is_general or one.cause not in said:
                    said.add(one.cause)
                    pages.append(render(one, scratch))
            converge(scratch, host, found)
    snapshot, text = SNAPSHOTS / f"{host}.txt", "\n".join(pages)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(text)
    assert text == snapshot.read_text(), "review the change, and then run `make snapshots`"
    assert codes >= codes_in_source(host) - NEEDS_A_SPECIAL_FILE
