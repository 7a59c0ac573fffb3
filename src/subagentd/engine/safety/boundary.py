"""What a cloned repository may not do: have a file quoted or changed that is not its own agent file.

It goes by where a finding came from and not by host, so it covers every host's files.
"""

import os
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from subagentd.engine.safety import masking
from subagentd.hostkit.misplaced import AGENT_SUFFIXES
from subagentd.hostkit.result import NO_PROMPT
from subagentd.hostkit.sources import Found
from subagentd.model import encodable
from subagentd.project.root import Project


class Boundary(Struct, frozen=True):
    """The line between a view's project and everything else. `neighbours` are all that was found at the same path."""

    project: Project = Project()
    settings: frozenset[str] = frozenset()
    """The real paths of the settings files that the view's hosts have read."""
    fixes_plugins: bool = False
    """Whether the plugins below the root are sources that someone works on, and not installed copies."""

    def is_quotable(self, found: Found, neighbours: Iterable[Found]) -> bool:
        real = found.real_path
        if found.is_settings or real in self.settings:
            return found.path is None
        if real is None:  # it was never read
            return False
        is_own = found.source.scope in ("user", "managed") or self.project.contains(real)
        return (is_own and _looks_like_agent_file(real)) or any(map(_loads_as_agent, neighbours))

    def objection_to_writing(self, found: Found) -> str | None:
        """Why no fix may change or move this file. For a user-level one, the fixer also asks for `--fix-user`."""
        source, real = found.source, found.real_path or ""
        if source.scope == "user" and source.layout:
            return None
        if source.scope == "managed":
            return "it is in a managed folder"
        if source.scope == "plugin" and not self.fixes_plugins:
            return "it belongs to a plugin"
        return None if self.project.contains(real) else f"its real path, {encodable(real)}, is outside the project"

    def objection_to_target(self, found: Found, target: str) -> str | None:
        real = os.path.realpath(target)
        if found.source.scope == "user" or self.project.contains(real):
            return None
        return f"it would move to {encodable(real)}, which is outside the project"

    def served(self, found: Found) -> Found:
        """Some hosts load any file as an agent. Its text is not served where that may be a secret in disguise."""
        if found.parsed.agent and (agent := masking.masked(found.parsed.agent)) is not found.parsed.agent:
            found = replace(found, parsed=replace(found.parsed, agent=agent))
        parsed, real = found.parsed, found.real_path
        if found.is_settings or real is None or parsed.agent is None:
            return found
        if real in self.settings:
            agent = replace(parsed.agent, mcp_servers=(), hooks=None, extra={})
            return replace(found, parsed=replace(parsed, agent=agent, prompt=NO_PROMPT))
        if parsed.is_bare and not _looks_like_agent_file(real):
            return replace(found, parsed=replace(parsed, prompt=NO_PROMPT))
        return found


def _looks_like_agent_file(path: str) -> bool:
    return path.lower().endswith(AGENT_SUFFIXES)


def _loads_as_agent(found: Found) -> bool:
    return found.parsed.agent is not None and not found.parsed.is_bare
