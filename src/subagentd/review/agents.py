"""What happened to each agent of one host in one unit."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from subagentd.hostkit.parsing.harmless import MASK
from subagentd.model import Agent, line_number
from subagentd.review.causes import MOST_PLACED, Causes, first_line
from subagentd.review.copies import Copies, Copy
from subagentd.review.report import Change, ChangeKind, Difference, Line
from subagentd.review.scripts import changed_scripts
from subagentd.widening import Widening, losses, widenings
from subagentd.wording import deeds

_TEXT = ("description", "prompt")
_DERIVED = ("access", "programs", "unknown_tools", "extra")


class Departures:
    """The agents of one host that are no longer where they were. One that appears may be one of them, renamed."""

    def __init__(self) -> None:
        self._by_trait: dict[object, Copy] = {}

    def add(self, copy: Copy) -> None:
        for trait in _traits(copy):
            self._by_trait.setdefault(trait, copy)

    def earlier_self(self, copy: Copy) -> Copy | None:
        return next(filter(None, map(self._by_trait.get, _traits(copy))), None)


def _traits(copy: Copy) -> list[object]:
    """The most telling first."""
    name, description, prompt = copy.agent.name, copy.agent.description, copy.found.parsed.prompt.text.strip()
    traits = [(name, prompt), copy.path, name, prompt and (description, prompt), prompt, description]
    return [(at, trait) for at, trait in enumerate(traits) if trait] if copy.path else []


def between(old: Copy, new: Copy, folder: str) -> Change | None:
    """For an agent that loads on both sides. `folder` is its unit's."""
    before, after = old.agent, new.agent
    if not (before.hooks or after.hooks):  # the user's own settings may turn on those that are off here
        before, after = _with_written_hooks(old), _with_written_hooks(new)
    scripts = list(changed_scripts(old.side, new.side, folder, after.hooks)) if after.hooks else []
    is_same = before == after and old.found.parsed.prompt is new.found.parsed.prompt and old.path == new.path
    if is_same and not scripts:
        return None
    gains, causes = widenings(before, after), Causes(old, new)
    lost = losses(before, after)
    fields = _other_fields(old, new, {one.key for one in (*gains, *lost)})
    kind: ChangeKind = "changed" if gains or scripts or lost or set(fields).difference(_TEXT) else "text"
    if old.path != new.path:
        is_gone = old.path and new.path and new.side.tracker.stat(new.side.path(old.path)).kind == "absent"
        is_new = new.path and old.side.tracker.stat(old.side.path(new.path)).kind == "absent"
        kind = "moved" if is_gone and is_new else "replaced"
    elif not (gains or scripts or lost or fields):
        return None
    served = msgspec.json.encode([old.served, new.served], enc_hook=str).decode() if gains or lost else ""

    def shown(at: int, one: Widening, *, is_gain: bool) -> Difference:
        is_served = one.kind == "access" or msgspec.json.encode(one.name).decode()[1:-1] in served
        phrase = one.phrase if is_served else one.phrase.replace(one.name, MASK)
        return Difference(one.kind, phrase, causes.line(one, is_gain=is_gain) if at < MOST_PLACED else None)

    return Change(
        kind=kind,
        name=new.name,
        path=new.path,
        previous_path=old.path if old.path != new.path else None,
        gained=(*(shown(*one, is_gain=True) for one in enumerate(_once(gains))), *scripts),
        lost=tuple(shown(*one, is_gain=False) for one in enumerate(_once(lost))),
        fields=fields,
    )


def _with_written_hooks(copy: Copy) -> Agent:
    written = copy.original.parsed.agent
    return replace(copy.agent, hooks=written.hooks) if written and written.hooks else copy.agent


def _once(differences: list[Widening]) -> Iterator[Widening]:
    """Some hosts derive an agent's lists of tools from its permissions."""
    ruled = {one.name for one in differences if one.key == "permissions"}
    return (one for one in differences if not (one.key in ("tools", "disallowed_tools") and one.name in ruled))


def _other_fields(old: Copy, new: Copy, said: set[str]) -> tuple[str, ...]:
    before, after = old.agent, new.agent
    fields = [name for name in Agent.__struct_fields__ if getattr(before, name) != getattr(after, name)]
    served = {key for copy in (old, new) if copy.served for key in copy.served.extra}
    extra = [key for key in before.extra | after.extra if before.extra.get(key) != after.extra.get(key)]
    fields += (key if key in served else MASK for key in extra if key not in said)
    if old.found.parsed.prompt.text.splitlines() != new.found.parsed.prompt.text.splitlines():
        fields.append("prompt")
    if said & {"tools", "disallowed_tools", "permissions"}:  # some hosts derive these from each other
        said = said | {"tools", "disallowed_tools", "permissions"}
    return tuple(name for name in dict.fromkeys(fields) if name not in said and name not in _DERIVED)


def appeared(new: Copy, unloaded: Copy | None, earlier: Copy | None, folder: str) -> Change:
    """`unloaded` had its name, and did not load. `earlier` did, under another name or in another unit."""
    change = (earlier and between(earlier, new, folder)) or Change(kind="appeared", name=new.name, path=new.path)
    if earlier and earlier.agent.name == new.agent.name:
        return replace(change, kind="moved", previous_path=earlier.path)
    verdict, agent = new.verdict, new.agent
    words = "It is read-only" if verdict.access else "It has no tool to read, write or run commands"
    is_harmless = verdict.is_access_known and not (verdict.can("write") or verdict.can("run"))
    gained = list(change.gained)
    if not is_harmless or agent.hooks or agent.mcp_servers:
        line = (unloaded and _switch(unloaded)) or first_line(new)
        gained.insert(0, Difference("new-agent", _powers(new), line))
    origin = f"It was called `{earlier.name}`" if earlier else "It did not load before" if unloaded else ""
    reason = ". ".join(filter(None, (origin, "" if gained else words)))
    fields = tuple(name for name in change.fields if name != "name")
    return replace(change, kind="appeared", reason=reason, gained=tuple(gained), fields=fields)


def _powers(copy: Copy) -> str:
    verdict, agent = copy.verdict, copy.agent
    kinds = set(verdict.access or ()) - {"read"}
    powers = [f"access to {deeds(kinds)}"] * bool(kinds)
    powers += ["hooks"] * bool(agent.hooks) + ["MCP servers"] * bool(agent.mcp_servers)
    return "; ".join(powers) or "access that we cannot tell"


def _switch(copy: Copy) -> Line | None:
    """The setting that kept it off."""
    related = (place for one in copy.standing.diagnostics if one.code == "inactive" for place in one.related)
    if (place := next(related, None)) is None or place.path is None:
        return None
    return Line(copy.side.relative(place.path), line_number(place.range), "before", note="turns it off")


def stopped(old: Copy, later: Copies, key: str) -> Change:
    new = later.by_name.get(key)
    if new is None or (new.path != old.path and not new.is_picked):
        new = later.by_path.get(old.path or "") or new
    if new is None or new.loads:
        return Change(kind="removed", name=old.name, path=old.path)
    reason = new.side.as_on_disk(new.verdict.reason)
    if new.is_picked and new.blocker is not None:
        reason = f"{new.side.relative(new.blocker) or 'Another file'} stops the tool from loading any agents"
    elif place := new.verdict.decided_by:
        reason += f" ({new.side.relative(place)})"
    return Change(kind="stopped", name=old.name, path=new.path, reason=reason)


def out_of_use(old: Copy, kind: str) -> Change | None:
    """For an agent that would still load, were its host used or its unit declared."""
    reason = "Nothing here shows that this tool is in use" if kind == "package" else f"Its folder is no {kind} now"
    return Change(kind="stopped", name=old.name, path=old.path, reason=reason) if old.path and old.loads else None


def unjudged(earlier: Copies, later: Copies) -> Iterator[Change]:
    """A file that is padded past one of our limits must not get through unseen."""
    for path, new in later.by_path.items():
        if new.is_unjudged:
            old = earlier.by_path.get(path)
            if not (old and old.is_unjudged and old.side.read(old.found.path) == new.side.read(new.found.path)):
                gain = Difference("access", "access that we cannot tell", Line(path, 1, "after"))
                yield Change(kind="changed", name=new.name, path=path, reason=new.verdict.reason, gained=(gain,))
