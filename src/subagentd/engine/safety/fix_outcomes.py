"""Whether any agent would gain by a fix what its author did not plainly write: the fixed one, or any other."""

from collections.abc import Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from subagentd import limits
from subagentd.catalog import TITLES
from subagentd.engine.candidates import Candidates, Key, keys_of, lost_limits_key
from subagentd.engine.ranking import Standing, resolve, sort_key
from subagentd.engine.safety.lost_limits import lost_limit
from subagentd.hostkit.planning.planner import Plan
from subagentd.hostkit.sources import Found
from subagentd.hosts import HOSTS
from subagentd.model import Access, Agent
from subagentd.widening import Widening, widenings
from subagentd.wording import DEEDS

_BY_HAND = "Review that, and then make the change by hand"


class Outcome(Struct, frozen=True):
    """One host's reading of a file, before a fix and after it."""

    before: Found
    after: Found

    @property
    def host(self) -> str:
        return self.after.source.host

    @property
    def changes_agent(self) -> bool:
        return self.after.parsed.agent not in (None, self.before.parsed.agent)


def objection(subject: Found, outcomes: Sequence[Outcome], candidates: Candidates, *, only_reads: bool) -> str | None:
    """`subject` has the fix, and is noted as depending on what else decides. `only_reads` is said of its `tools`."""
    owners = (one.after for one in outcomes if one.host == one.after.source.origin)
    owners_agent = next((found.parsed.agent for found in owners if not found.parsed.is_bare), None)
    meant: Sequence[Access] | None = ("read",) if only_reads else owners_agent.access if owners_agent else None
    for outcome in outcomes:
        if reason := _own_gain(outcome, meant) or _start(subject, outcome, candidates):
            return reason
    return next(filter(None, (_effect_on_rivals(subject, outcome, candidates) for outcome in outcomes)), None)


def affects_no_other(subject: Found, readers: Sequence[Found], candidates: Candidates) -> bool:
    """For a fix that keeps the file's name and path."""
    keys = [key for one in readers for key in keys_of(one)]
    keys += (lost_limits_key(one.source.host) for one in readers if one.parsed.stops_host)
    candidates.depend(subject, keys)
    others = (one for key in keys for one in chain(candidates.with_key[key], candidates.losing_limits[key]))
    return all(one.real_path == subject.real_path for one in others)


def _own_gain(outcome: Outcome, meant: Sequence[Access] | None) -> str | None:
    """`meant` is the access that its author asked for, at least of the tool whose folder it is in."""
    old, new, title = outcome.before.parsed, outcome.after.parsed, TITLES[outcome.host]
    if new.agent is None or new.agent == old.agent:
        return None
    # Making a file load activates all of its keys, even if the fix touches none of them.
    gains = widenings(old.agent or _with_only_its_tools(new.agent), new.agent)
    if gain := next((one for one in gains if not _is_written(one, old.agent, new.agent)), None):
        return f"the fix would give the agent {gain.phrase} in {title}. {_BY_HAND}"
    limit = lost_limit(outcome.host, new)
    if old.agent and not gains and (not limit or old.is_bare or lost_limit(outcome.host, old)):
        return None
    if limit:
        return f"{title} would then load it without {limit}. {_BY_HAND}"
    had = old.agent and old.agent.access
    if meant and (wider := [one for one in new.agent.access or () if one not in (*meant, *(had or ()), "read")]):
        return f"in {title} its tools would let it {DEEDS[wider[-1]]}, which it does not ask for. {_BY_HAND}"
    return None


def _with_only_its_tools(agent: Agent) -> Agent:
    return Agent(name="", description="", tools=agent.tools, access=agent.access)


def _is_written(gain: Widening, old: Agent | None, new: Agent) -> bool:
    """A fix only spells a name as the host does. So a listed tool is the author's, and a denial stays a denial."""
    if gain.kind in ("access", "tool", "agent"):
        return old is not None and (old.access == () or tuple(old.tools or ()) != tuple(new.tools or ()))
    is_respelt = old is not None and len(new.disallowed_tools) >= len(old.disallowed_tools)
    if gain.key == "permissions":
        return is_respelt and old is not None and _only_denials_differ(old, new)
    return gain.key == "disallowed_tools" and is_respelt


def _only_denials_differ(old: Agent, new: Agent) -> bool:
    if old.permissions is None or new.permissions is None or len(new.permissions.deny) < len(old.permissions.deny):
        return False
    return replace(old.permissions, deny=()) == replace(new.permissions, deny=())


def _start(subject: Found, outcome: Outcome, candidates: Candidates) -> str | None:
    """A file that stops a tool keeps all of that tool's other agents from loading too."""
    stopped, stops = outcome.before.parsed.stops_host, outcome.after.parsed.stops_host
    if stops and not stopped:
        return f"it would then stop {TITLES[outcome.host]} from loading any agents"
    if stops or not stopped:
        return None
    candidates.depend(subject, [key := lost_limits_key(outcome.host)])
    if len(losing := candidates.losing_limits[key]) > limits.RIVALS_OF_A_FIX:
        return (
            f"{TITLES[outcome.host]} would then start, and load many agents without their limits. Correct those first"
        )
    others = (one for one in losing if one.real_path != subject.real_path)
    if other := min(others, key=lambda one: (one.path or "", one.name or ""), default=None):
        limit = lost_limit(outcome.host, other.parsed)
        return f"{TITLES[outcome.host]} would then start, and load {other.place} without {limit}. Correct that first"
    return None


def _effect_on_rivals(subject: Found, outcome: Outcome, candidates: Candidates) -> str | None:
    """Ranks the file among all that share a name with it. Settings and trust are left out, since those can change."""
    before, after, host = outcome.before, outcome.after, HOSTS[outcome.host]
    was_in_place = before.parsed.agent is not None and keys_of(before) == keys_of(after)
    if after.parsed.agent is None or (was_in_place and before.parsed.agent == after.parsed.agent):
        return None
    seen: set[Key] = set()
    groups = list(candidates.groups((*keys_of(before), *keys_of(after)), seen, limits.RIVALS_OF_A_FIX))
    candidates.depend(subject, seen)
    if groups and len(groups[-1]) > limits.RIVALS_OF_A_FIX:
        return f"more definitions compete for its name than the limit of {limits.RIVALS_OF_A_FIX}. {_BY_HAND}"
    rivals = [_active(one) for group in groups for one in group if one.real_path != subject.real_path]
    if not rivals:
        return None
    before, after = _active(before), _active(after)
    old, new = _standings([*rivals, before]), _standings([*rivals, after])
    if (
        was_in_place
        and before in old
        and old[before].state == "effective"
        and not any(one.found.is_merged for one in new.values())
    ):
        return None  # it wins as before, and its own gains have been judged
    if was_in_place or all(one.source.scope == "builtin" for one in rivals):
        # It may be meant to amend or replace a built-in. The winner's limits must hold all the same.
        gain = _winners_gain(_winner(old), _winner(new))
        return f"the fix would give {host.title}'s agent of that name {gain.phrase}. {_BY_HAND}" if gain else None
    for rival in sorted(rivals, key=lambda one: sort_key(host, one)):
        if rival in old and rival in new and (effect := _effect(old[rival], new[rival], after)):
            return f"in {host.title} it would then {effect} {rival.place}. {_BY_HAND}"
    return None


def _standings(files: list[Found]) -> dict[Found, Standing]:
    """A fix can change a name, so these need not all compete with each other."""
    candidates = Candidates()
    keys = [key for found in files for key in candidates.put(found, present=True)]
    host = HOSTS[files[0].source.host]
    return {found: one for group in candidates.groups(keys) for found, one in resolve(host, group, Plan()).items()}


def _effect(old: Standing, new: Standing, fixed: Found) -> str | None:
    """On a rival. One that a fix is about to repair counts as loading, or the order of the fixes would decide."""
    rival, host = old.found, HOSTS[fixed.source.host]
    if old.state == "rejected":
        is_repairable = rival.parsed.fix_subject and rival.source.scope in ("project", "user")
        return "take the place of" if is_repairable and sort_key(host, fixed) < sort_key(host, rival) else None
    if new.found.is_merged != rival.is_merged or (new.state == old.state and new.found.digest != rival.digest):
        return "merge with"
    if new.state != old.state:
        return "take the place of" if old.state == "effective" else "change what becomes of"
    return "collide with" if rival.source.rank == fixed.source.rank else None


def _winner(verdicts: dict[Found, Standing]) -> Agent | None:
    return next((one.found.parsed.agent for one in verdicts.values() if one.state == "effective"), None)


def _winners_gain(old: Agent | None, new: Agent | None) -> Widening | None:
    return next(iter(widenings(old, new)), None) if old and new else None


def _active(found: Found) -> Found:
    return replace(found, source=replace(found.source, inactive=None)) if found.source.inactive else found
