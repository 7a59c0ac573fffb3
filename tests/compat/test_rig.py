"""The rig's own logic, against a made-up tool. No real one is installed or run."""

import io
import random
import re
from types import SimpleNamespace

import pytest

from tests.compat import cases, samples, sandbox
from tests.compat.__main__ import Row, report
from tests.compat.compare import Comparison
from tests.compat.samples import Sample
from tests.compat.tools.claude import Claude


class Quirky(Claude):
    """It agrees with subagentd, except that it skips a file with a BOM, stops at `maxTurns`, and always has a shell."""

    builtins = ()

    def _ours(self, tree):
        return {one.name: one for one in cases.our_listing(self.name, tree).effective if one.path}

    def load(self, tree):
        texts = tree.case["files"]
        if any("maxTurns" in text for text in texts.values()):
            return None
        return {
            name: {"description": one.description}
            for name, one in self._ours(tree).items()
            if not texts[one.path.removeprefix(f"{tree.root}/")].startswith("\ufeff")
        }

    def start(self, tree, names):
        agents = self._ours(tree)
        return {name: ["Bash", *(self.kinds[kind][0] for kind in agents[name].access)] for name in names}


@pytest.fixture
def judge(scratch):
    return cases.Judge(Quirky(None, SimpleNamespace(root=scratch / "tree")))


def found_cases(judge, *given):
    comparison = Comparison(judge)
    findings = comparison.shrink(comparison.run([Sample(), *given, Sample({"color": "blue"})]), tries=20)
    return findings, [comparison.case_of(one) for one in findings]


def generated_file(case):
    (text,) = (text for path, text in case["files"].items() if cases.CONTROL not in path)
    return re.sub(samples.TOKEN, "a", text)


def test_differences_with_one_cause_shrink_to_one_case_that_replays(judge):
    bom = ("prefix", None, "\ufeff")
    _, (case,) = found_cases(
        judge, Sample({"model": "haiku"}, (bom, ("newline", None, "\r\n"))), Sample({"tools": ["Read"]}, (bom,), turn=1)
    )
    assert generated_file(case) == "\ufeff---\nname: a\ndescription: Finds files\n---\nLook around, a.\n"
    assert list(case["expect"]["effective"]) == [cases.CONTROL]
    assert cases.replay(judge, case) == (0, [])


def test_the_file_that_stops_a_tool_is_found(judge):
    _, (case,) = found_cases(judge, Sample({"model": "haiku", "maxTurns": 5}))
    assert generated_file(case) == "---\nname: a\ndescription: Finds files\nmaxTurns: 5\n---\nLook around, a.\n"
    assert case["expect"]["codes"] == ["host-fails"]


def test_understated_access_is_told_apart(judge):
    (finding,), (case,) = found_cases(judge, Sample({"tools": ["Read"], "model": "haiku"}, started=True))
    assert finding.understates
    assert case["expect"]["effective"][finding.name]["access"] == ["read", "run"]


def test_a_seed_gives_the_same_files():
    first, again, other = (list(samples.slipped(Quirky(None, None), random.Random(seed), 20)) for seed in (1, 1, 2))
    assert first == again != other


def test_no_tool_runs_where_more_than_loopback_is_up(monkeypatch):
    monkeypatch.setattr(sandbox, "_interfaces_up", lambda: {"lo", "eth0"})
    for step in (sandbox.bring_up_loopback, sandbox.Sandbox):
        with pytest.raises(sandbox.RigError, match="no tool is run"):
            step()


def test_a_skip_shows_and_fails():
    table = io.StringIO()
    assert report([Row("claude", "1", "9 files"), Row("codex", "1", skipped="It could not be installed.")], table) == 2
    assert "SKIPPED" in table.getvalue()
