"""What an agent gained or lost between two readings of it. Where we cannot tell, it counts as a gain."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from subagentd.model import Access, Agent, Permissions
from subagentd.wording import DEEDS

Kind = Literal["access", "tool", "agent", "limit", "permission", "hook", "mcp-server", "program", "setting"]


class Widening(Struct, frozen=True):
    kind: Kind
    key: str
    """The field of `Agent` that changed, or the key in its `extra`."""
    phrase: str
    """What the agent gains, such as "the tool `Bash`". It has names, and never a value that could be secret."""
    name: str = ""
    """What the phrase takes from a file: the name of a tool, an event or a server. For `access`, its kind."""
    as_loss: str | None = ""
    """The phrase for the opposite change, where that differs. None if that is not known to be a loss."""


MODES = ("permissionMode", "approvalMode", "sandbox_mode", "approval_policy", "web_search")
GRANTING_SETTINGS = (
    *("executor", "executionBackend", "github", "agent_card_url", "agent_card_json", "auth"),
    *("default_permissions", "approvals_reviewer", "sandbox_workspace_write", "mcp_servers"),
)
"""The keys in `extra` whose values have no order that we know, so that any change may grant more."""

_MODES_BY_FREEDOM = (
    ("plan", "read-only", "disabled"),
    ("default", "manual", "cached"),
    (None,),  # the session's own mode, which may be any
    ("acceptEdits", "auto-edit", "auto_edit", "workspace-write"),
    ("auto", "live"),
    ("bypassPermissions", "yolo", "danger-full-access"),
)
_MOST_PAIRED_RULES = 200
_ACTIONS = ("deny", "ask", "auto", "allow")
_GUARDING_EVENTS = ("pre", "before", "permission", "userprompt")
"""How the names start, in any host, of the events at which a hook can block."""
_CALLS_AGENTS = re.compile(r"(?:agent|task)(?:\((.*)\))?", re.IGNORECASE)


def widenings(before: Agent, after: Agent) -> list[Widening]:
    """Give it agents whose secrets are not yet masked, or a changed secret goes unseen."""
    comparisons = (_access, _tools, _permissions, _rule_order, _programs, _settings, _calls)
    return list(dict.fromkeys(one for compare in comparisons for one in compare(before, after)))


def losses(before: Agent, after: Agent) -> list[Widening]:
    """What going back would gain, less the changes that have no known direction."""
    back = (one for one in widenings(after, before) if one.as_loss is not None)
    return [replace(one, phrase=one.as_loss or one.phrase) for one in back]


def _access(before: Agent, after: Agent) -> Iterator[Widening]:
    if after.access is None:
        if before.access is not None and len(before.access) < len(get_args(Access)):
            yield Widening("access", "access", "access that we cannot tell", as_loss=None)
    else:
        gained = (kind for kind in after.access if kind not in (before.access or ()))
        as_loss = None if before.access is None else ""
        yield from (Widening("access", "access", f"access to {DEEDS[kind]}", kind, as_loss) for kind in gained)


def _tools(before: Agent, after: Agent) -> Iterator[Widening]:
    if before.tools is not None and after.tools is None:
        yield Widening("limit", "tools", "the tools that its list left out", as_loss="the tools that it does not list")
    elif before.tools is not None and "*" not in before.tools:
        had = set(_one_agent_each(before.tools))
        for tool in _one_agent_each(after.tools or ()):
            if tool in had or tool.partition("(")[0] in had:
                continue
            if called := _CALLS_AGENTS.fullmatch(tool):
                name = _base(called[1] or tool)
                phrase = f"the agent `{name}` to call" if called[1] else f"agents to call, through `{name}`"
                yield Widening("agent", "tools", phrase, name)
            else:
                yield Widening("tool", "tools", f"the tool {_shown(tool)}", _base(tool))
    still_denied = set(after.disallowed_tools)
    for tool in before.disallowed_tools:
        if tool not in still_denied and _may_offer(after.tools, tool):
            phrase, as_loss = (f"{_shown(tool)}, which it {tense} denied" for tense in ("was", "is now"))
            yield Widening("limit", "disallowed_tools", phrase, _base(tool), as_loss)


def _one_agent_each(tools: Sequence[str]) -> Iterator[str]:
    for tool in tools:
        if (called := _CALLS_AGENTS.fullmatch(tool)) and called[1]:
            yield from (f"{tool[: called.start(1)]}{name.strip()})" for name in called[1].split(","))
        else:
            yield tool


def _may_offer(tools: Sequence[str] | None, denied: str) -> bool:
    """A denial is needless only where the list plainly leaves that tool out."""
    if tools is None or "*" in denied or denied.startswith("mcp__"):
        return True
    name = denied.partition("(")[0].lower()
    return any("*" in tool or tool.startswith("mcp__") or tool.partition("(")[0].lower() == name for tool in tools)


def _permissions(before: Agent, after: Agent) -> Iterator[Widening]:
    """What has no rule is left to the user's settings. So a new `allow` is a gain, even below a default of `allow`."""
    if before.permissions == after.permissions:
        return
    # Where all rules go, what they asked about is no longer asked.
    old, new = before.permissions or Permissions(), after.permissions or Permissions("allow")
    # A host gives `allow` as the default of any rules that only restrict.
    only_restricts = before.permissions is None and (new.ask or new.deny or new.allow)
    if _freedom(new.default) > _freedom(old.default) and not (only_restricts and new.default == "allow"):
        default = f"`{new.default}`" if new.default in _ACTIONS else "another action"
        yield Widening("permission", "permissions", f"{default} as its default permission")
    old_rules, new_rules = _actions(old), _actions(new)
    for rule in old_rules | new_rules:
        tool = rule.partition("(")[0]
        was = old_rules.get(rule, "deny" if old_rules.get(tool, old.default) == "deny" else "ask")
        if rule not in new_rules:
            if _freedom(new_rules.get(tool, new.default)) > _freedom(was):
                phrase, as_loss = f"{_shown(rule)} without its `{was}` rule", f"{_shown(rule)} to a new `{was}` rule"
                yield Widening("permission", "permissions", phrase, _base(rule), as_loss)
        elif _freedom(new_rules[rule]) > _freedom(was):
            phrase = f"the permission `{new_rules[rule]}` for {_shown(rule)}"
            yield Widening("permission", "permissions", phrase, _base(rule))


def contested(rules: Sequence[tuple[str, str]]) -> list[str]:
    """`Permissions.order`, from rules with their actions."""
    if len(rules) > _MOST_PAIRED_RULES:
        return [rule for rule, _ in rules]
    return [one for one, action in rules if any(action != its and _may_overlap(one, other) for other, its in rules)]


def _may_overlap(one: str, other: str) -> bool:
    """It goes by the text before the first wildcard, and after the last."""
    ours, theirs = re.split("[*?]", one), re.split("[*?]", other)
    starts_alike = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    ends_alike = ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1])
    return bool(ours[1:] or theirs[1:]) and starts_alike and ends_alike


def _rule_order(before: Agent, after: Agent) -> Iterator[Widening]:
    old, new = before.permissions, after.permissions
    if not (old and new and new.order) or new.order == old.order:
        return
    if len(new.order) > _MOST_PAIRED_RULES:
        yield Widening("permission", "permissions", "whatever the order of its rules now allows", as_loss=None)
        return
    was, now, places = _actions(old), _actions(new), {rule: at for at, rule in enumerate(old.order or ())}
    for first, later in combinations(new.order, 2):
        is_weaker = first in was and _freedom(now[later]) > _freedom(was[first])
        if is_weaker and _may_overlap(first, later) and places.get(later, -1) <= places.get(first, -1):
            phrase = f"{_shown(first)} where a later rule now overrides its `{was[first]}`"
            yield Widening("permission", "permissions", phrase, _base(first), None)


def _actions(permissions: Permissions) -> dict[str, str]:
    return {rule: action for action in reversed(_ACTIONS) for rule in getattr(permissions, action)}


def _freedom(action: str) -> int:
    return _ACTIONS.index(action) if action in _ACTIONS else len(_ACTIONS)


def _programs(before: Agent, after: Agent) -> Iterator[Widening]:
    """A hook that goes may have been a guard."""
    old_hooks, new_hooks = before.hooks or {}, after.hooks or {}
    for event in old_hooks | new_hooks:
        old, new = old_hooks.get(event, []), new_hooks.get(event, [])
        if any(group not in old for group in new):
            is_changed = any(group not in new for group in old)
            phrase = f"a {'changed' if is_changed else 'new'} {_shown(event)} hook"
            yield Widening("hook", "hooks", phrase, _base(event), None if is_changed else f"a {_shown(event)} hook")
        elif event.lower().startswith(_GUARDING_EVENTS) and any(group not in new for group in old):
            yield Widening("limit", "hooks", f"what a {_shown(event)} hook may have blocked", _base(event), None)
    old_servers = dict(before.each_server())
    for name, settings in dict(after.each_server()).items():
        if name not in old_servers:
            yield Widening("mcp-server", "mcp_servers", f"the MCP server {_shown(name)}", _base(name))
        elif settings != old_servers[name]:
            yield Widening(
                "mcp-server", "mcp_servers", f"other settings for the MCP server {_shown(name)}", _base(name), None
            )
    if (before.hooks, before.mcp_servers) == (after.hooks, after.mcp_servers):  # or it has been said
        gained = (kind for kind in after.programs if kind not in before.programs)
        yield from (Widening("program", "programs", f"a program that runs as its {kind}") for kind in gained)


def _settings(before: Agent, after: Agent) -> Iterator[Widening]:
    if after.memory and after.memory != before.memory:
        yield Widening("setting", "memory", "a memory, which it writes to")
    if before.isolation and after.isolation != before.isolation:
        yield Widening("limit", "isolation", "a way out of its `isolation`", as_loss=None)
    if before.extra.get("readonly") is True and after.extra.get("readonly") is not True:
        yield Widening("limit", "readonly", "what `readonly` kept from it", as_loss="what `readonly` keeps from it")
    for key in MODES:
        if (old := before.extra.get(key)) != (new := after.extra.get(key)) and not _is_as_strict(new, old):
            as_loss = f"what its earlier `{key}` allowed" if _is_as_strict(old, new) else None
            yield Widening(
                "permission", key, f"{'an' if key[0] == 'a' else 'a'} `{key}` that may allow more", as_loss=as_loss
            )
    for key in GRANTING_SETTINGS:
        if before.extra.get(key) != after.extra.get(key):
            yield Widening("setting", key, f"whatever its `{key}` now grants", as_loss=None)
    for name in sorted(_switched_off(before) - _switched_off(after)):
        yield Widening("limit", "features", f"the feature {_shown(name)}", _base(name))


def _switched_off(agent: Agent) -> set[str]:
    features = agent.extra.get("features")
    return {name for name, is_on in features.items() if is_on is False} if isinstance(features, dict) else set()


def _calls(before: Agent, after: Agent) -> Iterator[Widening]:
    if before.mode == "primary" != after.mode:
        yield Widening("agent", "mode", "a `mode` in which other agents can call it")
    if before.extra.get(key := "disable-model-invocation") is True and after.extra.get(key) is not True:
        yield Widening("agent", key, "calls that the model makes unasked")
    old, new = before.extra.get("agents"), after.extra.get("agents")
    is_limited = isinstance(old, list) and "*" not in old
    if is_limited and not (isinstance(new, list) and all(name in (old or ()) for name in new)):
        yield Widening("agent", "agents", "agents to call that its `agents` left out", as_loss="some agents to call")
    had = _handoffs(before)
    for name, is_sent in _handoffs(after).items():
        if name not in had:
            yield Widening("agent", "handoffs", f"a handoff to {_shown(name)}", _base(name))
        elif is_sent and not had[name]:
            yield Widening("agent", "handoffs", f"a handoff to {_shown(name)} that sends its prompt", _base(name), None)


def _handoffs(agent: Agent) -> dict[str, bool]:
    """For each agent that it can hand over to, whether that may start before the user has read its prompt."""
    entries = agent.extra.get("handoffs")
    sends: dict[str, bool] = {}
    for one in entries if isinstance(entries, list) else ():
        if isinstance(one, dict) and isinstance(name := one.get("agent"), str):
            sends[name] = sends.get(name) or one.get("send") in (True, "true")
    return sends


def _is_as_strict(mode: object, other: object) -> bool:
    ranks = [next((at for at, modes in enumerate(_MODES_BY_FREEDOM) if one in modes), None) for one in (mode, other)]
    return ranks[0] is not None and ranks[0] <= (ranks[1] or 0)


def _shown(name: str) -> str:
    """Without its arguments, which may be a command with a token in it."""
    return f"`{_base(name)}{'(…)' if '(' in name else ''}`"


def _base(name: str) -> str:
    return name.partition("(")[0][:60]
