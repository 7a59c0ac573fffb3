"""Compares subagentd with a tool on generated trees, many agents to a start, and shrinks each difference."""

import hashlib
import itertools
from collections import defaultdict
from dataclasses import dataclass

from tests.compat.cases import CONTROL, differences, our_agents, our_listing
from tests.compat.samples import TOKEN, Sample
from tests.compat.sandbox import RigError

_STARTED_BATCH = 100


@dataclass
class Finding:
    sample: Sample
    name: str
    real: dict | None
    """What the tool made of this sample and the control. None if it stopped."""
    differences: list

    @property
    def understates(self):
        return any(one.understates for one in self.differences)

    @property
    def kind(self):
        """Shrinking keeps this the same."""
        return self.understates, self.differences[0].field


class Comparison:
    def __init__(self, judge):
        self._judge, self._tool = judge, judge.tool
        self._numbers = itertools.count(1)
        self.started = 0

    def run(self, samples, *, shrinking=False):
        groups = defaultdict(list)
        for sample in samples:
            groups[sample.started, repr(sample.settings)].append(sample)
        findings = []
        for (started, _), group in groups.items():
            size = _STARTED_BATCH if started else self._tool.batch
            for first in range(0, len(group), size):
                findings += self._batch(group[first : first + size], shrinking)
        return findings

    def shrink(self, findings, tries):
        """A start costs much more than a file, so each try serves every finding that has its settings.

        Findings that shrink to the same tree count once.
        """
        verdicts = {one.sample.key: one for one in findings}
        for _ in range(tries):
            untried = {less.key: less for one in findings for less in one.sample.smaller() if less.key not in verdicts}
            if not untried:
                break
            settings = next(iter(untried.values())).settings
            chosen = {key: one for key, one in untried.items() if one.settings == settings}
            verdicts |= dict.fromkeys(chosen)
            verdicts |= {one.sample.key: one for one in self.run(chosen.values(), shrinking=True)}
            findings = [_smallest(one, verdicts) for one in findings]
        return list({self.case_of(one)["name"]: one for one in findings}.values())

    def case_of(self, finding):
        case = self._case({finding.name: finding.sample})
        if finding.real is None:
            return case | {"expect": {"effective": {CONTROL: {}}, "codes": ["host-fails"]}}
        builtins = {name: fields for name, fields in finding.real.items() if name == finding.sample.builtin}
        expect = {"effective": {name: fields for name, fields in finding.real.items() if name not in builtins}}
        if builtins:
            expect["builtins"] = {name: {"access": fields["access"]} for name, fields in builtins.items()}
        return case | {"expect": expect}

    def _case(self, named):
        tool, first = self._tool, next(iter(named.values()))
        agents = {CONTROL: Sample()} | {name: one for name, one in named.items() if not one.builtin}
        files = {tool.path.format(name): one.text(tool, name) for name, one in agents.items()}
        files |= dict(tool.files) | first.settings_files()
        digest = hashlib.sha256(TOKEN.sub("", repr((files, first.builtin))).encode()).hexdigest()[:8]
        name = f"{'access' if first.started else 'slip'}/{digest}"
        return {"host": tool.name, "name": name, "workspace": "ws", "files": files}

    def _batch(self, samples, shrinking):
        if not samples:
            return []
        named = {one.builtin or f"ag{next(self._numbers)}x": one for one in samples}
        tree = self._judge.plant(self._case(named))
        listing = our_listing(self._tool.name, tree)
        fatal = self._tool.stops_at(listing)
        blamed = {_owner(path, named) for path in fatal} - {None}
        if blamed and len(named) > 1:
            rest = [one for name, one in named.items() if name not in blamed]
            return self._each([*([named[name]] for name in sorted(blamed)), rest], shrinking)

        ours = our_agents(listing)
        ours = {name: fields for name, fields in ours.items() if fields["scope"] != "builtin" or name in named}
        real = self._judge.load(tree, keep=named)
        if real is None or fatal:
            if (real is None) == bool(fatal):
                return []
            if len(named) > 1:
                return self._halves(samples, shrinking)
            return [Finding(*named.values(), *named, real, differences(real, None if fatal else ours))]
        real = {name: fields for name, fields in real.items() if name not in self._judge.builtins or name in named}
        # Of a built-in, only the access is compared.
        real |= {name: {} for name in named.keys() & self._tool.builtins}
        if len(named) > 1 and any(_owner(one.agent, named) is None for one in differences(real, ours)):
            return self._halves(samples, shrinking)
        if samples[0].started and CONTROL in real and not self._start(tree, named, real, shrinking):
            return []
        return self._findings(named, real, differences(real, ours))

    def _halves(self, samples, shrinking):
        """This finds the sample behind a stop, or behind an agent whose name does not tell."""
        return self._each([samples[: len(samples) // 2], samples[len(samples) // 2 :]], shrinking)

    def _each(self, batches, shrinking):
        return [finding for batch in batches for finding in self._batch(batch, shrinking)]

    def _start(self, tree, named, real, shrinking):
        """Adds each agent's access to `real`, unless these settings let none start."""
        names = [name for name, fields in real.items() if fields.get("mode") != "primary"]
        names = [name for name in names if name == CONTROL or _owner(name, named)]
        access = self._judge.access(tree, names)
        if CONTROL not in access:
            if shrinking:
                return False
            raise RigError(f"A sound agent did not start, with the settings {next(iter(named.values())).settings}.")
        self.started += 0 if shrinking else len(names) - 1
        real |= {name: real[name] | {"access": access.get(name, [])} for name in names}
        return True

    def _findings(self, named, real, found):
        alone = next(iter(named)) if len(named) == 1 else None
        by_owner = defaultdict(list)
        for difference in found:
            by_owner[alone or _owner(difference.agent, named)].append(difference)
        by_owner.pop(None, None)  # the control's access, which the samples without limits have too
        return [
            Finding(
                named[owner],
                owner,
                {name: real[name] for name in real if alone or name == CONTROL or _owner(name, named) == owner},
                of_owner,
            )
            for owner, of_owner in by_owner.items()
        ]


def _smallest(finding, verdicts):
    tried = (verdicts.get(less.key) for less in finding.sample.smaller())
    step = next((one for one in tried if one and one.kind == finding.kind), None)
    return _smallest(step, verdicts) if step else finding


def _owner(text, named):
    """The sample that an agent's name or path belongs to."""
    token = TOKEN.search(text)
    return next((name for name in (text, token and token[0]) if name in named), None)
