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
        if not self._is_unread_file:
            return None
        path = Path(os.path.abspath(self.subject))
        package = next((one.parent for one in path.parents if one.name.startswith(".")), None)
        if package is None:
            return None
        there = self._source.explain(path=path, **(self._view | View(workspace=package)))
        return (str(package), there) if _has_a_verdict(there) else None

    def own_manifest(self) -> str | None:
        """For a file that no host reads: the manifest of the plugin or extension whose source it may be."""
        if not self._is_unread_file:
            return None
        from subagentd.project.units import manifest_above  # slow, since it imports every host

        return manifest_above(os.path.abspath(self.subject))

    @property
    def _is_unread_file(self) -> bool:
        return self.is_path and os.path.exists(self.subject) and not _has_a_verdict(self.explanation)

    @cached_property
    def _everything(self) -> Sequence[Definition]:
        listing = self._source.list(**(self._view | View(host="all", cli_agents=None, plugin_files=())))
        return listing.definitions

    def _is_a_name(self) -> bool:
        return any(one.name == self.subject for one in self._everything)


def _has_a_verdict(explanation: Explanation) -> bool:
    return any(host.candidates or host.diagnostics for host in explanation.hosts.values())


def _unprefixed(name: str) -> str:
    return re.split("[:/]", name)[-1]
