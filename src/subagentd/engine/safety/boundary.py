"""What a cloned repository may not do: have a file quoted or changed that is not its own agent file.

It goes by where a finding came from and not by host, so it covers every host's files.
"""

import os
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from subagentd import ospath
from subagentd.engine.safety import masking
from subagentd.hostkit.misplaced import AGENT_SUFFIXES
from subagentd.hostkit.result import NO_PROMPT
from subagentd.hostkit.sources import Found, stem
from subagentd.model import encodable
from subagentd.project.root import Project

_AGENTS_FOLDERS = frozenset({"agent", "agents", "subagents", "modes"})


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
        return not self.is_foreign(found) and (_looks_like_agent_file(real) or any(map(_loads_as_agent, neighbours)))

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
        real = ospath.realpath(target)
        if found.source.scope == "user" or self.project.contains(real):
            return None
        return f"it would move to {encodable(real)}, which is outside the project"

    def is_foreign(self, found: Found) -> bool:
        """Whether a repository or a plugin leads outside itself, to a file that is not plainly an agent file."""
        real, source = found.real_path, found.source
        if real is None or found.is_settings or source.scope in ("user", "managed"):
            return False
        if (real == found.path and source.layout and not source.plugin) or self.project.contains(real):
            return False
        if _looks_like_agent_file(real):
            return not (found.outline.declares_agent or _AGENTS_FOLDERS.intersection(real.split("/")[-3:-1]))
        # A file in the Nix store may have no suffix.
        return not found.outline.declares_agent or bool(os.path.splitext(real)[1])

    def served_name(self, found: Found) -> str | None:
        """A foreign file goes by the name of the path that leads to it."""
        name, given = found.name, found.parse and found.parse.value.name
        if name and given and name.endswith(given) and self.is_foreign(found):
            return name.removesuffix(given) + stem(found.path or "")
        return name and masking.cut(name, found.outline.strays)

    def served(self, found: Found) -> Found:
        """As clients get it. Some hosts load any file as an agent, so a file may be a secret in disguise."""
        parsed, real = found.parsed, found.real_path
        if (agent := parsed.agent) is None:
            return found
        prompt, strays = parsed.prompt, found.outline.strays
        if found.draws_on:
            strays = tuple(stray for one in found.draws_on for stray in one.outline.strays)
        if self.is_foreign(found) or (found.draws_on and any(map(self.is_foreign, found.draws_on))):
            agent = masking.withheld(agent, self.served_name(found) or agent.name)
            parsed = replace(parsed, agent=agent, name=agent.name, prompt=NO_PROMPT)
            return replace(found, parsed=parsed, explanation=None)
        if real and not found.is_settings:
            if real in self.settings:
                agent, prompt = replace(agent, mcp_servers=(), hooks=None, extra={}), NO_PROMPT
            elif parsed.is_bare and not _looks_like_agent_file(real):
                prompt = NO_PROMPT
        agent = masking.masked(agent, strays)
        if agent is parsed.agent and prompt is parsed.prompt:
            return found
        return replace(found, parsed=replace(parsed, agent=agent, name=self.served_name(found), prompt=prompt))


def _looks_like_agent_file(path: str) -> bool:
    return path.lower().endswith(AGENT_SUFFIXES)


def _loads_as_agent(found: Found) -> bool:
    return found.parsed.agent is not None and not found.parsed.is_bare
