"""Cases, in the format of tests/hosts/recorded: writing the tree, and what the tool and subagentd make of it."""

import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import msgspec

import subagentd
from subagentd.hostkit.powers.access import FULL_ACCESS
from tests.compat.samples import Sample
from tests.compat.sandbox import RigError

CONTROL = "good"
"""A sound agent in every generated tree. Without it, a tool that was asked wrongly would seem to load nothing."""


@dataclass
class Tree:
    """A case on disk."""

    case: dict
    root: Path
    workspace: Path
    env: dict
    params: dict


def plant(case, root):
    """In place of the last one."""
    case = json.loads(json.dumps(case).replace("{root}", str(root)))
    for path in (case["workspace"], *case["files"], *case.get("links", ())):
        if os.path.isabs(path) or ".." in Path(path).parts:
            raise RigError(f"{path} lies outside the tree.")
    shutil.rmtree(root, ignore_errors=True)
    for folder in ("home", case["workspace"], *(path for path in case["files"] if path.endswith("/"))):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for path, content in case["files"].items():
        if not path.endswith("/"):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(bytes.fromhex(content["hex"]) if isinstance(content, dict) else content.encode())
    for path, target in case.get("links", {}).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).symlink_to(target)
    return Tree(case, root, root / case["workspace"], case.get("env", {}), case.get("params", {}))


def our_listing(host, tree):
    os.environ["SUBAGENTD_SYSTEM_ROOT"] = str(tree.root / "system")
    env = {"HOME": str(tree.root / "home"), **tree.env}
    return subagentd.discover(host=host, workspace=tree.workspace, env=env, prompts=True, **tree.params)


def our_agents(listing):
    return {one.name: msgspec.to_builtins(one) for one in listing.effective}


class Judge:
    """Asks one tool, and puts its answers in a case's terms."""

    def __init__(self, tool):
        self.tool = tool
        files = {tool.path.format(CONTROL): Sample().text(tool, CONTROL), **tool.files}
        self.builtins = tool.load(self.plant({"workspace": "ws", "files": files})) or {}
        if self.builtins.pop(CONTROL, None) is None:
            raise RigError("A sound agent did not load.")

    def plant(self, case):
        return plant(case, self.tool.sandbox.root)

    def load(self, tree, keep=()):
        """The agents that load, less the built-ins that are untouched and not in `keep`. None for a stop."""
        if (loaded := self.tool.load(tree)) is None:
            return None
        return {
            name: fields
            for name, fields in loaded.items()
            if name in keep or name not in self.builtins or fields != self.builtins[name]
        }

    def access(self, tree, names):
        """Of each agent that starts."""
        kinds = self.tool.kinds
        return {
            name: [kind for kind in FULL_ACCESS if set(kinds[kind]) & set(offered)]
            for name, offered in self.tool.start(tree, names).items()
        }


def _comparable(value):
    if isinstance(value, str):
        return value.replace("\r\n", "\n").strip()
    return list(value) if isinstance(value, tuple) else value


def _is_masked(real, claimed):
    """subagentd shows `***` for what may be a secret. The rest must agree."""
    if not (isinstance(real, str) and isinstance(claimed, str)):
        return False
    return re.fullmatch(".+".join(map(re.escape, claimed.split("***"))), real, re.DOTALL) is not None


@dataclass(frozen=True)
class Difference:
    agent: str
    field: str
    real: object
    claimed: object

    @property
    def understates(self):
        return self.field == "access" and bool(set(self.real) - set(self.claimed))

    def __str__(self):
        return f"{self.agent!r}: {self.field} is {self.real!r} in the tool, not {self.claimed!r}"


def differences(real, claimed):
    """In the fields that both have. Where access is said to be unknown, nothing is claimed. None is a stop."""
    if real is None or claimed is None:
        return [] if real is claimed else [Difference("the tree", "stops", real is None, claimed is None)]
    found = []
    for name in sorted(real.keys() | claimed.keys()):
        if (name in real) != (name in claimed):
            found.append(Difference(name, "loads", name in real, name in claimed))
            if real.get(name, {}).get("access"):
                found.append(Difference(name, "access", real[name]["access"], []))
            continue
        for key in sorted(real[name].keys() & claimed[name].keys()):
            theirs, ours = _comparable(real[name][key]), _comparable(claimed[name][key])
            if theirs != ours and not _is_masked(theirs, ours) and not (key == "access" and ours is None):
                found.append(Difference(name, key, theirs, ours))
    return found


def read_cases(paths):
    return [json.loads(line) for path in paths for line in Path(path).read_text().split("\n") if line.strip()]


def replay(judge, case):
    """Returns how many agents were started, and where the tool departs from the case."""
    tree = judge.plant(case)
    expect = tree.case["expect"]
    wanted = expect["effective"] | expect.get("builtins", {})
    # A case lists the agents that a fatal file holds back, and need not say that it is fatal.
    stops = judge.tool.stops_at(our_listing(judge.tool.name, tree))
    real = judge.load(tree, keep=wanted)
    if real is None or (stops and wanted):
        return 0, differences(real, None if stops or not wanted else wanted)
    names = [name for name in real if "access" in wanted.get(name, ())] if judge.tool.kinds else []
    if names:
        access = judge.access(tree, names)
        real |= {name: real[name] | {"access": access.get(name, [])} for name in names}
    return len(names), differences(real, wanted)


def record(judge, case, start):
    """The case with the tool's answer. Its labels, such as `flagged`, stay."""
    tree = judge.plant(case)
    if (real := judge.load(tree)) is None:
        return case | {"expect": {"effective": {}} | case.get("expect", {}) | {"codes": ["host-fails"]}}
    if start and real and judge.tool.kinds:
        access = judge.access(tree, list(real))
        real = {name: fields | {"access": access.get(name, [])} for name, fields in real.items()}
    real = json.loads(json.dumps(real).replace(str(tree.root), "{root}"))
    return case | {"expect": case.get("expect", {}) | {"effective": real}}
