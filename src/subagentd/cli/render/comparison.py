"""What `explain --compare-versions` adds: how an agent changes from one version of a tool to the next."""

from collections.abc import Mapping
from itertools import pairwise

import msgspec

from subagentd.catalog import versions_of
from subagentd.cli.render import host_words
from subagentd.cli.terminal import layout, output
from subagentd.cli.terminal.output import say, text
from subagentd.model import Agent
from subagentd.protocol.messages import HostExplanation
from subagentd.wording import describe_access

_MODES = {
    "primary": "primary, which cannot be started as a subagent",
    "all": "all, which is both primary and a subagent",
}
_SAID_AS_ACCESS = ("access", "programs", "unknown_tools")
_STATES = {"loads": "loads", "cannot-start": "listed, but cannot start", "blocked": "no agent loads"}


def show(hosts: Mapping[str, HostExplanation]) -> None:
    for family in dict.fromkeys(map(versions_of, hosts)):
        for older, newer in pairwise(host for host in family if host in hosts):
            before, after = _facts(older, hosts[older]), _facts(newer, hosts[newer])
            changed = [label for label in before if label in after and before[label] != after[label]]
            heading = f"From {host_words.title(older)} to {host_words.title(newer)}"
            say(text(f"{heading}:", bold=True) if changed else f"{heading}, nothing changes for it.")
            for label in changed:
                layout.paragraph(f"{label}: {before[label]} -> {after[label]}", first="  ", rest="    ")
            say()


def _facts(name: str, host: HostExplanation) -> dict[str, str]:
    winner = next((one.definition for one in host.candidates if one.definition.state == "effective"), None)
    if winner is None:
        return {"verdict": "does not load"}
    verdict = winner.verdicts[name]
    facts = {
        "verdict": text(_STATES.get(verdict.outcome, verdict.outcome)),
        "file": output.path(winner.path) if winner.path else text(winner.scope),
        "mode": text(_MODES.get(winner.mode, winner.mode)),
        "access": text(describe_access(verdict)),
    }
    others = (field for field in Agent.__struct_fields__ if field not in (*facts, *_SAID_AS_ACCESS))
    for field in others:
        value = msgspec.to_builtins(getattr(winner, field))
        facts[field] = _words(value) if value is not None or field != "tools" else "all"
    return facts


def _words(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{text(key)} {_words(one)}" for key, one in value.items() if one not in ([], ())) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(_words, value)) or "none"
    return "none" if value is None else text(value if isinstance(value, str) else msgspec.json.encode(value).decode())
