import random

import pytest

from subagentd import limits
from subagentd.errors import LimitError
from subagentd.formats.wildcards import simple_matcher
from subagentd.project.config import ProjectConfig, parse


@pytest.mark.parametrize(
    ("patterns", "excluded", "kept"),
    [
        (["out"], ["out", "out/", "a/out/b.md"], ["outer"]),
        (["/out/"], ["out/", "out/a.md"], ["out", "a/out/b.md"]),
        (["out/*"], ["out/a", "out/a/b"], ["out/"]),
        (["out/**"], ["out/", "out/a/b"], ["out"]),
        (["out/", "!out/a.md"], ["out/b.md"], ["out/a.md"]),
        (["*.md", "!out/"], ["out/a.md"], ["out/a.toml"]),
        (["**/*"], ["a", "a/", "a/b"], []),
        (["?.md", "[a\\].toml", "# a", "[b"], ["é.md", "\\.toml"], ["ab.md", "# a", "[b"]),
        (["*a" * 50 + "*b"], ["a" * 240 + "b"], ["a" * 240]),
    ],
)
def test_what_exclude_means(patterns, excluded, kept):
    config = parse(("exclude = [" + ", ".join(f"'{one}'" for one in patterns) + "]").encode())
    assert list(filter(config.excludes, excluded + kept)) == excluded


def test_each_pattern_of_per_file_ignores_stands_alone():
    config = ProjectConfig(per_file_ignores=(("*.md", ("syntax",)), ("!a.md", ("syntax",)), ("b*", ("empty",))))
    assert [config.ignores("a.md", "claude", code) for code in ("syntax", "empty")] == [True, False]


def test_too_much_work_is_refused_and_hides_nothing(monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_STEPS", 1_000_000)
    config, chance = ProjectConfig(exclude=("*.md", *("*a" + "?" * n + "c" for n in range(80)))), random.Random(0)
    assert all(config.excludes(f"{number:0200}.md") for number in range(3000)), "ordinary paths earn their work"
    names = ["".join(chance.choices("ab", k=240)) + ".md" for _ in range(40)]
    with pytest.raises(LimitError, match=r"\.subagentd\.toml exceeds the limit"):
        list(map(config.excludes, names))
    assert not config.ignores(names[-1], "claude", "syntax")


def test_the_last_of_a_hosts_wildcards_decides():
    matcher = simple_matcher(("*" * 200, "b?sh", "[e]dit"), "*?")
    assert [matcher.last_match(tool) for tool in ("bash", "edit", "[e]dit")] == [1, 0, 2]
    assert [simple_matcher(("/a?/*",), "*").last_match(path) for path in ("/ab/c/", "/a?/c/d/")] == [-1, 0]
