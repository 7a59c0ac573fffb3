"""Report the keys that a host does not read: lost limits, near misses and other hosts' keys."""

from collections.abc import Callable, Collection, Iterable
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from subagentd import limits
from subagentd.formats.document import Fault, KeyPath, cite, excerpt
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.spelling import did_you_mean, letters, one_of
from subagentd.hostkit.powers.tool_limit import ToolLimit
from subagentd.hostkit.powers.written_limits import LIMIT_KEYS, Written, how_to_keep, is_kept, is_spelt_for, read_limit
from subagentd.hostkit.vocabulary import foreign_key, host_named, powers
from subagentd.model import Access, Severity


class KeyPolicy(Struct, frozen=True, kw_only=True):
    """What one host does about a key that it does not read."""

    effect: str | None = "ignores it"
    """None if it refuses the file."""
    unknown: str = "is not a known key"
    foreign: Severity | None = None
    """Of another host's key. With None, it is worth no word."""
    harmless: Collection[str] = ()
    folder_of: str = ""
    """The host whose folder this is, if it is borrowed. Its keys are no mistake there, and advice is in its words."""
    owner: Callable[[str], str | None] = lambda _key: None
    """The title of a tool outside the catalogue that reads a key."""
    removal: Callable[[Fields, str, Fault], Fault] = lambda _fields, _key, fault: fault
    """Improves the fault of a key that only has to go."""


def check_keys(fields: Fields, policy: KeyPolicy, access: Collection[Access] | None = None) -> None:
    """`access` is what the keys that the host does read give the agent, where that is known."""
    report = fields.report
    for key in fields.unknown_keys():
        if key in fields.explained or key in policy.harmless:
            continue
        span = fields.span((key,), of_key=True)
        if policy.effect is None and (cut := report.run_on_around(span)):
            report.refuse(cut, instead_of=cut)
        elif found := _judge(fields, policy, key, access):
            severity, fault, effect = found
            if policy.effect is None:
                report.refuse(replace(fault, code="unknown-field"))
            else:
                report.add(severity, fault, effect or policy.effect)


def check_inner_keys(
    fields: Fields,
    path: KeyPath,
    given: Iterable[str],
    known: tuple[str, ...],
    kind: str,
    effect: str | None,
    remedy: str = "",
) -> None:
    """For the map at `path`. `kind` follows "is not", `effect` is as in `KeyPolicy`, and a near miss beats `remedy`."""
    for key in islice((key for key in given if key not in known), limits.DIAGNOSTICS_PER_FILE):
        meant = did_you_mean(key, known)
        cause = f"{cite(key) if meant or key in fields.table.key_of else excerpt(key)} is not {kind}"
        advice = meant or remedy or f"Use {one_of(known)}"
        if effect:
            fields.warn_key((*path, key), "unknown-field", cause, effect, advice)
        else:
            fields.refuse_key((*path, key), cause, advice)


def _judge(
    fields: Fields, policy: KeyPolicy, key: str, access: Collection[Access] | None
) -> tuple[Severity, Fault, str] | None:
    host, refuses = fields.report.host, policy.effect is None
    meant = fields.table.suggest(key)
    is_free = meant is not None and fields.spelling(fields.table.key_of[meant].name) is None
    lost = read_limit(key if letters(key[:99]) in LIMIT_KEYS else meant or "", fields.data[key])
    if not (lost or meant or refuses or policy.foreign):
        return None
    owner = policy.owner(key) or foreign_key(key, host)
    cause = f"`{key}` is {owner}'s key" if owner else f"{excerpt(key)} {policy.unknown}"
    fault = Fault("unknown-field", cause, "Remove it", fields.span((key,), of_key=True))
    if lost and not is_kept(fields, lost, access):
        return _lost_limit(fields, policy, key, lost, replace(fault, code="unrestricted-tools"))
    if lost:
        return ("error", replace(fault, remedy="Remove it: the other keys keep its limit"), "") if refuses else None
    if policy.folder_of and key in host_named(policy.folder_of).keys.key_of:
        return None
    if meant and (is_free or refuses or (letters(meant) == letters(key) and not (owner and policy.foreign))):
        renamed = fields.rename("unknown-field", key, meant, cause)
        return "warning", replace(renamed, remedy=f"Write `{meant}`") if owner else renamed, ""
    if not (refuses or (owner and policy.foreign)):
        return None
    if key in powers():  # a hook or a mode may be what holds the agent back
        fault = replace(fault, remedy="Remove it only if the agent is safe without it")
    return "info" if meant else policy.foreign or "error", policy.removal(fields, key, fault), ""


def _lost_limit(
    fields: Fields, policy: KeyPolicy, key: str, lost: Written, fault: Fault
) -> tuple[Severity, Fault, str]:
    host = fields.report.host
    enforcer = host_named(host).keys.enforcer
    is_only_limit = not any(own in fields.data for own in enforcer.keys)
    effect = "gives the agent every tool" if is_only_limit else "does not apply this limit"
    form: str = "denies" if lost.denies else "allows"
    twin = next((own for own in enforcer.keys if LIMIT_KEYS[letters(own)] == form), None)
    if twin and twin in fields.table.by_name and fields.spelling(twin) is None:
        if fields.table.by_name[twin].is_list:
            only_the_key_is_wrong = is_spelt_for(policy.folder_of or host, lost)
        else:
            only_the_key_is_wrong = fields.table.suggest(key) == twin and isinstance(fields.data[key], dict)
        if only_the_key_is_wrong:
            return "warning", fields.rename(fault.code, key, twin, fault.cause), effect
    remedy = how_to_keep(fields, key, lost, must_go=policy.effect is None, words_of=policy.folder_of)
    is_slight = len(lost.limit.access) == len(ToolLimit().access) and not enforcer.enforce(lost.limit).line
    return "info" if is_slight else "warning", replace(fault, remedy=remedy), effect
