"""An event's hooks as Claude Code writes them, and other hosts after it: groups, each with a matcher."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from subagentd.formats.document import KeyPath
from subagentd.formats.plain import plain
from subagentd.hostkit.parsing.shapes import Shape, record
from subagentd.model import HookGroup


def groups_of(hook: Shape, **optional: Shape) -> Shape:
    group = record({"hooks": Shape("a list of hooks", (list,), each=hook)}, optional)
    return Shape("a list of `{matcher, hooks}`", (list,), each=group)


def hook_label(path: KeyPath) -> str:
    depth = sum(isinstance(step, int) for step in path)
    subject = ("This hook event", "This hook group", "This hook")[depth]
    return f"{subject}'s `{path[-1]}`" if depth and isinstance(path[-1], str) else subject


def read_groups(entries: list[Any], *, takes_bare_hooks: bool = False) -> list[HookGroup]:
    """It passes over what has the wrong type. A bare hook stands in the place of a group."""
    groups = []
    for entry in (one for one in entries if isinstance(one, dict)):
        matcher, hooks = entry.get("matcher"), entry.get("hooks")
        if not isinstance(hooks, list):
            hooks = [entry] if takes_bare_hooks else []
        maps = [plain(hook) for hook in hooks if isinstance(hook, dict)]
        groups.append(HookGroup(matcher if isinstance(matcher, str) else None, maps))
    return groups


def each_hook(hooks: Mapping[str, Sequence[HookGroup]] | None) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    """Each with its path in an agent's file, whose second step is its event."""
    for event, groups in (hooks or {}).items():
        for index, group in enumerate(groups):
            for at, hook in enumerate(group.hooks):
                yield ("hooks", event, index, "hooks", at), hook
