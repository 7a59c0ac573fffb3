"""Each code has a section in docs/diagnostics.md, whose example raises it before and not after."""

import re
from typing import get_args

import pytest

from subagentd import discover, manual
from subagentd.model import Code

SECTIONS = dict(re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", manual.diagnostics_page().read_text(), re.M | re.S))


def write_side(scratch, diff, sign):
    for path, lines in re.findall(r"^@@ (\S+) @@\n((?:[-+ ].*\n)*)", diff, re.MULTILINE):
        scratch.write(f"ws/{path}", "".join(line[1:] for line in lines.splitlines(True) if line[0] in (" ", sign)))


def test_every_code_has_a_heading():
    assert sorted(SECTIONS) == sorted(get_args(Code))


@pytest.mark.parametrize("code", [code for code in SECTIONS if code != "internal-error"])
@pytest.mark.parametrize("side", ["before", "after"])
def test_the_example(scratch, code, side):
    ((language, example),) = re.findall(r"^```(\w+)\n(.*?)^```$", SECTIONS[code], re.M | re.S)
    if language == "diff":
        write_side(scratch, example, "-" if side == "before" else "+")
    else:
        lines = [line for line in example.splitlines() if side == "after" or "# after" not in line]
        scratch.run("-ec", "\n".join(lines), command="sh", check=True)
    found = discover(workspace=scratch.workspace, project=True).diagnostics
    if side == "before":
        assert code in {one.code for one in found}
    else:
        assert [one for one in found if one.code == code or one.severity != "info"] == []
