"""The queries behind `explain`: the subject, its namesakes and its own package. `verdicts` prints the answers."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from subagentd.client.calls import View
from subagentd.client.queries import Queries
from subagentd.model import Definition, Diagnostic, encodable
from subagentd.protocol.messages import Explanation


class Inquiry:
    def __init__(self, source: Queries, view: View, subject: str) -> None:
        self._source = source
        self._view = view
        self.subject = subject
        exists = os.path.lexists(subject)
        self.is_path = ("." in subject and exists) or ("/" in subject and (exists or not self._is_a_name()))
        self.explanation = source.explain(path=subject, **view) if self.is_path else source.explain(subject, **view)

    @property
    def is_found(self) -> bool:
        found = {one.definition.real_path for host in self.explanation.hosts.values() for one in host.candidates}
        return encodable(os.path.realpath(self.subject)) in found if self.is_path else bool(found)

    def namesakes(self) -> list[Definition]:
        """Agents of the same name under another prefix or tool, which the explanation leaves out."""
        hosts = self.explanation.hosts.values()
        explained: list[Definition | Diagnostic] = [one.definition for host in hosts for one in host.candidates]
        explained += (one for host in hosts for one in host.diagnostics)
        names = {one.name for one in explained if one.name} if self.is_path else {self.subject}
        wanted = set(map(_unprefixed, names))
        covered = {one.path for one in explained}
        return [one for one in self._everything if _unprefixed(one.name) in wanted and one.path not in covered]

    def from_own_package(self) -> tuple[str, Explanation] | None:
        """For a file that no host reads from the workspace: the folder to start in, and what happens there."""
        if not self.is_path or any(host.candidates or host.diagnostics for host in self.explanation.hosts.values()):
            return None
        path = Path(os.path.abspath(self.subject))
        package = next((one.parent for one in path.parents if one.name.startswith(".")), None)
        if package is None or not os.path.exists(path):
            return None
        there = self._source.explain(path=path, **(self._view | View(workspace=package)))
        is_read = any(host.candidates or host.diagnostics for host in there.hosts.values())
        return (str(package), there) if is_read else None

    @cached_property
    def _everything(self) -> Sequence[Definition]:
        listing = self._source.list(**(self._view | View(host="all", cli_agents=None, plugin_files=())))
        return [*listing.effective, *listing.shadowed]

    def _is_a_name(self) -> bool:
        return any(one.name == self.subject for one in self._everything)


def _unprefixed(name: str) -> str:
    return re.split("[:/]", name)[-1]
