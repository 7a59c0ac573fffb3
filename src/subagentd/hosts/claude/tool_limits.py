"""Read `tools` and `disallowedTools`. What they grant is decided in `tools`, and explained in `tool_check`."""

from functools import lru_cache

from msgspec import Struct

from subagentd.formats.plain import kind_of
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hosts.claude.tool_check import DENY, GRANT, WRITE_A_LIST, ToolCheck
from subagentd.hosts.claude.tools import ToolName, are_all_offered, names_in, resolve, split_names
from subagentd.model import Access, Code

_LONGEST_CACHED = 1000


class ToolLimits(Struct, frozen=True):
    """The two lists as they are written, and the access that results."""

    tools: list[str] | None
    disallowed: list[str]
    access: tuple[Access, ...]
    unknown: tuple[str, ...]


def read_tool_limits(fields: Fields, *, memory: bool, plan_mode: bool) -> ToolLimits:
    written = fields.data.get(GRANT)
    is_short_text = isinstance(written, str) and len(written) <= _LONGEST_CACHED
    if is_short_text and not (memory or plan_mode) and DENY not in fields.data and (usual := _usual_limits(written)):
        return usual
    granted = _read_granted(fields)
    written_denied = _read_denied(fields)
    star = next((one for one in written_denied if one.written == "*"), None)
    denied = [] if star else written_denied
    toolset = resolve(granted, denied, memory=memory, plan_mode=plan_mode)

    check = ToolCheck(fields, toolset)
    if star:
        cause = f"`{DENY}` contains `*`"
        check.add("warning", "unrestricted-tools", star, cause, "ignores the whole list", "Name each tool to deny")
    if granted and not toolset.can_start:
        check.cannot_start(granted, denied)
    elif granted:
        check.granted(granted)
    if denied:
        check.denied(denied)
    if memory and granted is not None and "write" in toolset.access:
        check.memory(resolve(granted, denied, memory=False, plan_mode=plan_mode))
    tools = None if granted is None else [one.written for one in granted]
    return ToolLimits(tools, [one.written for one in written_denied], toolset.access, toolset.unknown)


@lru_cache(maxsize=256)
def _usual_limits(written: str) -> ToolLimits | None:
    """For a list of offered tools alone, of which there is nothing to report. Many files have the same list."""
    granted = [ToolName.parse(name, (GRANT,)) for name in split_names(written)]
    if not granted or not are_all_offered(granted):
        return None
    toolset = resolve(granted, [], memory=False, plan_mode=False)
    return ToolLimits([one.written for one in granted], [], toolset.access, toolset.unknown)


def _read_granted(fields: Fields) -> list[ToolName] | None:
    if GRANT not in fields.data:
        return None
    value = fields.data[GRANT]
    granted = _read_names(fields, GRANT, "invalid-field")
    if not granted and not isinstance(value, list):
        cause = f"`{GRANT}` is {'empty' if isinstance(value, str) else kind_of(value)}"
        remedy = "List the tools by name, or write `[]` for none"
        fields.warn_key((GRANT,), "invalid-field", cause, "gives the agent no tools", remedy)
    return None if any(one.written == "*" for one in granted) else granted


def _read_denied(fields: Fields) -> list[ToolName]:
    value = fields.data.get(DENY)
    if not isinstance(value, str | list | None):
        cause = f"`{DENY}` is {kind_of(value)}"
        fields.warn_key((DENY,), "unrestricted-tools", cause, "denies nothing", WRITE_A_LIST)
    return _read_names(fields, DENY, "unrestricted-tools")


def _read_names(fields: Fields, key: str, code: Code) -> list[ToolName]:
    """`code` is for an item that is not text."""
    value = fields.data.get(key)
    items = enumerate(value) if isinstance(value, list) else ()
    if odd := [(at, item) for at, item in items if not isinstance(item, str | None)]:
        cause = f"This item of `{key}` is {kind_of(odd[0][1])}"
        fields.warn_key((key, odd[0][0]), code, cause, "skips it", "Write only the tool's name")
    return [ToolName.parse(name, path) for name, path in names_in(fields.data, key)]
