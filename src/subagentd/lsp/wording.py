"""The text of hovers, hints and symbols. Everything that it says of a host comes from the catalogue or the daemon."""

import re
from typing import get_args

from subagentd.model import Definition, Outcome
from subagentd.protocol.messages import Effect
from subagentd.wording import decider, describe_access, qualified_title

_MOST_NAMED_AGENTS = 5


def shadow_hint(loser: Definition) -> str:
    """Empty where no host takes another definition."""
    return " ".join(
        f"In {qualified_title(host)}, this definition is {one.outcome}{decider(one)}. {one.reason}."
        for host, one in loser.verdicts.items()
        if one.winner
    )


def hover(definition: Definition, *, markdown: bool) -> str:
    """The agent, a line for each host's verdict, and what the agent can do there."""
    bold, plain = ("**", _escaped) if markdown else ("", _one_line)
    lines = [f"{bold}{plain(definition.name)}{bold} ({definition.scope})", ""]
    for host, verdict in definition.verdicts.items():
        access = f"Access: {describe_access(verdict)}" if verdict.access is not None or verdict.wins else ""
        detail = ". ".join([decider(verdict), *filter(None, (verdict.reason, access))])
        lines.append(f"- {qualified_title(host)}: {bold}{verdict.outcome.replace('-', ' ')}{bold}{plain(detail)}.")
    return "\n".join(lines)


def summary(definition: Definition) -> str:
    outcome = min((one.outcome for one in definition.verdicts.values()), key=get_args(Outcome).index)
    return f"{definition.origin} {definition.scope}, {outcome.replace('-', ' ')}"


def effect(one: Effect) -> str:
    more = len(one.agents) - _MOST_NAMED_AGENTS
    agents = ", ".join(f"`{name}`" for name in one.agents[:_MOST_NAMED_AGENTS]) + f" and {more} more" * (more > 0)
    does = "turns off" if one.kind == "turns-off" else f"{one.phrase}, which {one.kind}"
    return f"In {qualified_title(one.host)}, this setting {does} {agents}."


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _escaped(text: str) -> str:
    """No link, image or tag from a file may take effect."""
    return re.sub(r"[\\\[\]<>*]", r"\\\g<0>", _one_line(text))
