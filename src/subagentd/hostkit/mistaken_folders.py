"""Folders beside `agents` that people take for it."""

import os

from subagentd.hostkit.planner import Planner
from subagentd.hostkit.sources import Reason

_NAMES = ("subagents", "sub-agents", "agent")


def add_mistaken_folders(planner: Planner, parent: str, scope: str) -> None:
    right = os.path.join(parent, "agents")
    for name in _NAMES if planner.wants(scope) and planner.is_shown else ():
        path = os.path.join(parent, name)
        if planner.reader.is_folder(path) and planner.reader.real(path) != planner.reader.real(right):
            reason = Reason(f"This file is in `{name}`, not in `agents`", "Move it there", right)
            planner.folder(path, scope, not_searched=reason)
