"""A listing as people think of it: the definitions of each name together."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import get_args

from subagentd.cli.terminal.output import count
from subagentd.model import Definition, Outcome, Verdict


@dataclass
class Namesakes:
    name: str
    copies: list[Definition] = field(default_factory=list)
    """Best first."""

    def in_state(self, state: str) -> list[Definition]:
        return [one for one in self.copies if one.state == state]

    def verdicts(self, hosts: Collection[str]) -> list[Verdict]:
        return [verdict for one in self.copies for host, verdict in one.verdicts.items() if host in hosts]

    def outcome(self, host: str) -> Outcome | None:
        """That of the host's best copy."""
        return min((verdict.outcome for verdict in self.verdicts([host])), key=get_args(Outcome).index, default=None)

    def losers(self) -> list[tuple[Definition, str, list[str]]]:
        """Each copy that some host passes over for another file, with the outcome and those hosts."""
        real_paths = {one.path: one.real_path for one in self.copies if one.real_path}
        losers = []
        for one in self.copies:
            for outcome in ("shadowed", "merged"):
                lost = [(host, verdict) for host, verdict in one.verdicts.items() if verdict.outcome == outcome]
                if hosts := [host for host, to in lost if real_paths.get(to.decided_by, "") != one.real_path]:
                    losers.append((one, outcome, hosts))
        return losers


def by_name(definitions: Iterable[Definition]) -> list[Namesakes]:
    groups: dict[str, Namesakes] = {}
    for one in definitions:
        groups.setdefault(one.name, Namesakes(one.name)).copies.append(one)
    return [groups[name] for name in sorted(groups)]


def summary(groups: Sequence[Namesakes]) -> str:
    losers = Counter(outcome for group in groups for _, outcome, _ in group.losers())
    files = {
        "shadowed": losers["shadowed"],
        "merged into another": losers["merged"],
        "not loaded": sum(len(group.in_state("unloaded")) for group in groups),
    }
    loaded = count(sum(bool(group.in_state("effective")) for group in groups), "agent")
    return ", ".join([loaded, *(f"{number:,} {fate}" for fate, number in files.items() if number)])
