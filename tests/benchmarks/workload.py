"""Agent files shaped like real ones: a median of 6 KB, 330 bytes of frontmatter, and one in twenty not valid YAML."""

import random
import re
import shutil
from itertools import cycle, islice

_PROSE = "review the change and report each risk with its file line cause remedy then check tests build logs again"
_WORDS = _PROSE.split()


def _words(chance, size):
    return " ".join(chance.choices(_WORDS, k=size // 4))[:size].strip()


def generated(count):
    chance = random.Random(count)
    for number in range(count):
        description = _words(chance, 230) + (". Example: this" if number % 20 == 19 else "")
        lines = (f"- {_words(chance, 60)}" for _ in range(min(int(chance.lognormvariate(4.5, 0.6)), 1000)))
        keys = f"name: agent-{number}\ndescription: {description}\ntools: Read, Grep, Glob, Bash, Edit, Write"
        yield f"---\n{keys}\nmodel: sonnet\ncolor: blue\n---\n\n" + "\n".join(lines) + "\n"


def from_corpus(folder, count):
    """Real files, repeated as often as needed under new names."""
    texts = [text for file in sorted(folder.rglob("*.md")) if (text := file.read_text()).startswith("---\nname:")]
    for number, text in enumerate(islice(cycle(texts), count)):
        yield re.sub(r"name:.*", f"name: agent-{number}", text, count=1)


def repository(scratch, packages, other_files, corpus=None, agents=1000):
    """A git repository with agents. The other files are 20 to a folder, and git tracks them."""
    shutil.rmtree(scratch / "ws/.git")
    for number, text in enumerate(from_corpus(corpus, agents) if corpus else generated(agents)):
        scratch.write(f"ws/packages/{number % packages}/.claude/agents/{number}.md", text)
    for number in range(other_files // 20):
        folder = scratch / f"ws/packages/{number % packages}/src/{number // 500}/{number}"
        folder.mkdir(parents=True)
        for name in range(20):
            (folder / f"{name}.py").touch()
    scratch.write("ws/.gitignore", "__pycache__/\n*.log\nbuild/\n")
    for step in (["init"], ["add", "."]):
        scratch.run(*step, command="git", check=True)
    return scratch


class Workload:
    """`folder_each` lays the files out for deepagents; otherwise they are in `.claude/agents`.

    `also` puts a second host in use, which reads that folder too.
    """

    def __init__(self, scratch, count, corpus=None, *, folder_each=False, also=None):
        self.scratch = scratch
        if also:
            scratch.write("home/.config/subagentd/config.toml", f'hosts = ["claude", "{also}"]')
        self.texts = list(from_corpus(corpus, count) if corpus else generated(count))
        self.folder = scratch / ("ws/.deepagents/agents" if folder_each else "ws/.claude/agents")
        self.paths = [self.folder / (f"{at}/AGENTS.md" if folder_each else f"{at}.md") for at in range(count)]
        self.megabytes = (
            sum(scratch.write(path, text).stat().st_size for path, text in zip(self.paths, self.texts, strict=True))
            / 1e6
        )
        self._saves = 0

    def draft(self):
        """Write the next edit beside its file, and return the rename that saves it."""
        self._saves += 1
        at = self._saves * 20 % len(self.paths)
        draft = self.scratch.write("draft", f"{self.texts[at]}Edit {self._saves}\n")
        return lambda: draft.replace(self.paths[at])
