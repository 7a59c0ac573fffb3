"""VT Code's permission rules, and what a plugin's agent loses of them."""

from subagentd.formats.document import excerpt
from subagentd.formats.plain import is_texts
from subagentd.hostkit.parsing.fields import Fields
from subagentd.hostkit.parsing.shapes import TEXTS, choice, record
from subagentd.hostkit.parsing.unknown_keys import check_inner_keys
from subagentd.hostkit.powers.written_limits import how_to_keep, read_limit
from subagentd.hosts.vtcode.tools import READERS, RENAMED, by_word
from subagentd.model import Permissions

_LEGACY_RULES = by_word(
    read="read_file grep_file list_files",
    write="write_file create_file delete_file move_file copy_file",
    edit="edit_file search_replace file_op",
    bash="run_pty_cmd execute_code",
)
_WRITES_OR_RUNS = {
    *(word for word, tool in RENAMED.items() if tool in ("apply_patch", "exec_command")),
    *("edit_file", "write_file", "create_file", "delete_file", "move_file", "copy_file", "search_replace"),
    *("command_session_internal", "file_operation_internal"),
} - set(READERS.split())
REFUSED_KEYS = ("permissionMode", "permission_mode")
_RULE_LISTS = ("allow", "ask", "auto", "deny")
_SHAPE = record({"default": choice(*_RULE_LISTS)}, dict.fromkeys(_RULE_LISTS, TEXTS))


def _tool_of(rule: str) -> str:
    tool, _, specifier = rule.strip().partition("(")
    return (tool if specifier.endswith(")") else rule).strip().lower()


def writes_or_runs(tool: str) -> bool:
    return tool.lower() in _WRITES_OR_RUNS


def may_change_things(permissions: Permissions) -> bool:
    unasked = (*permissions.allow, *permissions.auto)
    return permissions.default != "deny" or any(writes_or_runs(_tool_of(rule)) for rule in unasked)


def read_permissions(fields: Fields) -> Permissions:
    for key in REFUSED_KEYS:
        if key in fields.data:
            remedy = "Use `permissions` with a `default`, or keep this file out of the folders that VT Code reads"
            if lost := read_limit(key, fields.data[key]):
                remedy = how_to_keep(fields, key, lost, must_go=True)
            fields.refuse_key((key,), f"`{key}` is not allowed", remedy)
    if "permissions" not in fields.data:
        return Permissions()
    given = fields.data["permissions"]
    fields.check(("permissions",), given, _SHAPE, "error")
    if not isinstance(given, dict):
        return Permissions()
    check_inner_keys(fields, ("permissions",), given, tuple(_SHAPE.keys), "a key of `permissions`", "ignores it")
    lists = {key: given[key] for key in _RULE_LISTS if is_texts(given.get(key))}
    for key, rules in lists.items():
        for index, rule in enumerate(rules):
            if modern := _LEGACY_RULES.get(tool := _tool_of(rule)):
                cause, remedy = f"`{tool}` is an old name", f"Write `{modern}`"
                fields.warn(("permissions", key, index), "legacy-rule", cause, "warns of this rule", remedy)
    return Permissions(default if isinstance(default := given.get("default"), str) else "ask", **lists)


def restrict_for_plugin(fields: Fields, permissions: Permissions) -> Permissions:
    remedy = "Copy the agent into a project or user folder to grant that"
    default = permissions.default
    if default in ("allow", "auto"):
        cause = f"A plugin's agent cannot have the default `{default}`"
        fields.warn_key(("permissions", "default"), "ignored-field", cause, "uses `ask`", remedy)
        default = "ask"
    kept: dict[str, list[str]] = {"allow": [], "auto": []}
    for key, harmless in kept.items():
        for index, rule in enumerate(getattr(permissions, key)):
            if writes_or_runs(_tool_of(rule)):
                cause = f"{excerpt(rule)} would let a plugin's agent write or run without asking"
                fields.warn_key(("permissions", key, index), "ignored-field", cause, "drops the rule", remedy)
            else:
                harmless.append(rule)
    return Permissions(default, kept["allow"], permissions.ask, kept["auto"], permissions.deny)
