"""Read the limit that an author wrote, in any host's words, and say how this host keeps it."""

from collections.abc import Collection, Iterable
from functools import cache, reduce
from operator import and_
from typing import Any, Literal

from msgspec import Struct

from subagentd.formats import regex
from subagentd.formats.document import excerpt
from subagentd.formats.plain import texts_in
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.spelling import letters, near_miss
from subagentd.hostkit.powers.tool_limit import KIND_OF, Purpose, ToolLimit
from subagentd.hostkit.vocabulary import all_hosts, host_named
from subagentd.model import Access

Form = Literal["allows", "denies", "switch"]
LIMIT_KEYS: dict[str, Form] = {
    **dict.fromkeys(("tools", "allowedtools", "allowtools", "enabledtools", "includetools"), "allows"),
    **dict.fromkeys(("permission", "permissions"), "allows"),
    **dict.fromkeys(("disallowedtools", "disabledtools", "deniedtools", "denytools", "blockedtools"), "denies"),
    **dict.fromkeys(("excludetools", "excludedtools"), "denies"),
    **dict.fromkeys(("readonly", "permissionmode", "approvalmode", "sandboxmode"), "switch"),
}
"""Every key by which people limit an agent's tools, by its letters."""

_READ_ONLY = ToolLimit.to_access(["read"])
_NOTHING = ToolLimit(frozenset())
_NAME = regex.deferred(r"(?:[^\s,(\[\]]++|\([^)]*+\)?)++")
_MOST_NAMES = 200
_OTHER_NAMES: dict[Purpose, str] = {
    "read": "notebookread readmanyfiles view",
    "edit": "multiedit notebookedit patch editfiles",
    "write": "create",
    "shell": "shell powershell runcommands",
}


class Written(Struct, frozen=True):
    limit: ToolLimit
    names: tuple[str, ...] = ()
    denies: bool = False


@cache
def _purposes() -> dict[str, frozenset[Purpose]]:
    pairs = [(letters(name), purpose) for host in all_hosts() for purpose, name in host.tools.items()]
    pairs += [(name, purpose) for purpose, names in _OTHER_NAMES.items() for name in names.split()]
    return {name: frozenset(purpose for other, purpose in pairs if other == name) for name, _ in pairs}


def _purposes_of(name: str) -> frozenset[Purpose]:
    return _purposes().get(letters(name[:99].partition("(")[0]), frozenset())


def _is_whole(name: str) -> bool:
    return "(" not in name or name.endswith("(*)")


def _allowing(names: Collection[str]) -> ToolLimit:
    """A tool with a pattern is left out, since the whole tool is more than was written."""
    whole = (purpose for name in names if _is_whole(name) for purpose in _purposes_of(name))
    return ToolLimit() if "*" in names else ToolLimit(frozenset(whole))


def _denying(names: Iterable[str]) -> ToolLimit:
    limit = ToolLimit()
    for name in names:
        if name == "*":
            return _NOTHING
        if purposes := _purposes_of(near_miss(name, tuple(_purposes())) or name):
            limit &= ToolLimit(denied=purposes)
        else:  # only a list of what is allowed is sure to leave it out, and it may stand for any power
            limit &= ToolLimit(frozenset(KIND_OF if name.startswith("mcp") else _READ_ONLY.kept))
    return limit


def _names(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for item in texts_in(value) for name in _NAME.findall(item)))


def _is_denied(rule: Any) -> bool:
    return any(one in (False, "false", "deny") for one in (rule.values() if isinstance(rule, dict) else [rule]))


def _rules(rules: dict[str, Any]) -> ToolLimit:
    """A map from tool to action, or from action to tools."""
    lists = {key: _names(value)[:_MOST_NAMES] for key, value in rules.items() if isinstance(value, list)}
    actions = {key: value for key, value in rules.items() if key not in lists}
    denied = [key for key, rule in actions.items() if _is_denied(rule)]
    allowed = [key for key in actions if not _is_denied(actions[key])]
    allowed += [name for key, names in lists.items() if key != "deny" for name in names]
    limit = _denying([*(key for key in denied[:_MOST_NAMES] if key not in ("*", "default")), *lists.get("deny", ())])
    if not limit.denied.isdisjoint(("write", "edit")):  # in such a map they are one permission
        limit &= ToolLimit(denied=frozenset({"write", "edit"}))
    return limit & _allowing(allowed) if "*" in denied or "default" in denied else limit


def _as_map(rules: list[dict[str, Any]]) -> dict[str, Any]:
    """From a list of rules as OpenCode 2 writes them."""
    tools: dict[str, Any] = {}
    for rule in rules:
        tools.setdefault(str(rule.get("action")), {})[str(rule.get("resource"))] = rule.get("effect")
    return tools


def read_limit(key: str, value: Any) -> Written | None:
    """None unless the key and its value take a tool away."""
    form = LIMIT_KEYS.get(word := letters(key[:99]))
    if form is None or value is None:
        return None
    if form == "switch":
        return Written(_READ_ONLY) if value is True or value in ("true", "plan", "read-only") else None
    names = _names(value)
    if word.startswith("permission") and isinstance(value, list) and all(isinstance(rule, dict) for rule in value):
        value = _as_map(value)
    if isinstance(value, dict):
        written = Written(_denying(list(value)[:_MOST_NAMES]) if form == "denies" else _rules(value))
    elif form == "denies":
        written = Written(_denying(names) if len(names) <= _MOST_NAMES else _NOTHING, names, denies=True)
    elif value is True or (word.startswith("permission") and value in ("allow", "ask")):
        return None
    else:
        written = Written(_allowing(names), names)
    return None if written.limit == ToolLimit() else written


def _own_limits(fields: Fields, but: str) -> dict[str, Written]:
    keys = (key for key in host_named(fields.report.host).keys.enforcer.keys if key != but)
    return {key: written for key in keys if (written := read_limit(key, fields.data.get(key)))}


def is_kept(fields: Fields, lost: Written, access: Collection[Access] | None) -> bool:
    """Whether the keys that the host reads withhold as much. `access` is what they give, where that is known."""
    own = _own_limits(fields, "").values()
    limit = reduce(and_, (one.limit for one in own), ToolLimit())
    if not own or not lost.limit.access.issuperset(access or ()):
        return False
    granted = {name for one in own if not one.denies for name in one.names}
    if lost.denies and limit.allowed is not None and "*" not in lost.names:
        denied = {purpose for name in lost.names for purpose in _purposes_of(name)}
        return granted.isdisjoint(lost.names) and all(denied.isdisjoint(_purposes_of(name)) for name in granted)
    withheld = {name for one in own if one.denies for name in one.names}
    if lost.denies and withheld.issuperset(lost.names):
        return True
    return set(limit.kept) <= set(lost.limit.kept) and (limit.allowed is not None or lost.limit.allowed is None)


def is_spelt_for(host: str, written: Written) -> bool:
    """Whether the host would take these names to mean what their author did."""
    other = host_named(host)
    own = {*other.tools.values(), *other.keys.key_of["tools"].values}

    def is_safe(name: str) -> bool:
        return name in own or name.startswith("mcp") or not (written.denies or _purposes_of(name))

    return bool(written.names) and all(map(is_safe, written.names))


def how_to_keep(fields: Fields, key: str, lost: Written, *, must_go: bool, words_of: str = "") -> str:
    """The remedy for a key whose limit is lost. Its line keeps the file's other limits too.

    `must_go` says that the key cannot stay. `words_of` is the host whose names to use, if not the report's.
    """
    others = filter(None, (read_limit(other, value) for other, value in fields.data.items() if other != key))
    limit = reduce(and_, (one.limit for one in others), lost.limit)
    enforcer = host_named(words_of or fields.report.host).keys.enforcer
    old = next((own for own in enforcer.keys[:1] if own != key and own in fields.data), None)
    if old:  # its finer rules go with it, so nothing that it may have held back is let through
        limit &= ToolLimit(frozenset(KIND_OF))
    found = enforcer.enforce(limit)
    if not found.line:
        return f"{found.gap}. Only then remove the key" if must_go else found.gap
    replaced = " and ".join(filter(None, ("it" if must_go else "", old and f"`{old}`")))
    step = f"replace {replaced} with `{found.line}`" if replaced else f"add `{found.line}`"
    if found.gap:
        return f"To keep part of the limit, {step}. {found.gap}"
    untold = [name for name in lost.names if not (_is_whole(name) and _purposes_of(name) & KIND_OF.keys())]
    left_out = ", ".join(map(excerpt, untold[:3])) + (" and more" if untold[3:] else "")
    return f"To keep the limit, {step}" + (f". That leaves out {left_out}" if untold and not lost.denies else "")


def how_to_rewrite(fields: Fields, key: str) -> str:
    """The remedy for a limit key whose value the host does not take as it was meant."""
    lost = read_limit(key, fields.data[key]) or Written(ToolLimit(frozenset(_READ_ONLY.kept)))
    return how_to_keep(fields, key, lost, must_go=True)
