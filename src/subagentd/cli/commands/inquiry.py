"""The queries behind `explain`: the subject, here or else in its own unit of the project, and its namesakes."""

import os
import re
from collections.abc import Sequence
from functools import cached_property

import click
from msgspec.structs import replace

from subagentd import ospath
from subagentd.catalog import CATALOG, versions_of
from subagentd.client.calls import View
from subagentd.client.queries import Queries
from subagentd.model import Definition, Diagnostic, encodable
from subagentd.protocol.messages import Explanation, HostUse


class Inquiry:
    def __init__(self, source: Queries, view: View, subject: str, *, every_version: bool = False) -> None:
        self._source = source
        self._view = view
        self.subject = subject
        self.every_version = every_version
        exists = os.path.lexists(subject)
        self.is_path = ("." in subject and exists) or (
            ("/" in subject or os.sep in subject) and (exists or not self._is_a_name())
        )
        self.explanation = here = self._explain(view)
        self.is_found = self._is_found(here)
        if not _has_a_verdict(here) and (exists or not self.is_path):
            elsewhere = self._explain(view | View(project=True))
            self.explanation = elsewhere if _has_a_verdict(elsewhere) else replace(here, unchecked=elsewhere.unchecked)

    def _explain(self, view: View) -> Explanation:
        if not self.every_version:
            return self._ask(view)
        asked = view.get("host", "all")
        hosts = [host for host in CATALOG if CATALOG[host].family and asked in ("all", *versions_of(host))]
        if not hosts:
            raise click.UsageError(f"--compare-versions: only one version of {CATALOG[asked].title} is modelled.")
        answers = {host: self._ask(view | View(host=host)) for host in hosts}
        # One version may take the name from the file's path, and another from a key.
        loaded = (one.definition for host in hosts for one in answers[host].hosts[host].candidates)
        if path := next((one.path for one in loaded if one.path), None):
            for host in (host for host in hosts if not answers[host].hosts[host].candidates):
                answers[host] = self._source.explain(path=path, **(view | View(host=host)))
        return replace(answers[hosts[0]], hosts={host: answers[host].hosts[host] for host in hosts})

    def _ask(self, view: View) -> Explanation:
        if self.is_path:
            return self._source.explain(path=self.subject, **view)
        return self._source.explain(self.subject, **view)

    def tools(self) -> list[HostUse]:
        """Those in use that the explanation covers."""
        in_use = self._source.hosts(only_in_use=True, **(self._view | View(sync=False))).hosts
        if self.every_version or self.explanation.unit:  # the workspace's choice of a version played no part
            in_use = [replace(one, chosen_by=None) for one in in_use]
        return [one for one in in_use if one.name in self.explanation.hosts]

    def _is_found(self, explanation: Explanation) -> bool:
        found = {one.definition.real_path for host in explanation.hosts.values() for one in host.candidates}
        return encodable(ospath.realpath(self.subject)) in found if self.is_path else bool(found)

    def namesakes(self) -> list[Definition]:
        """Agents of the same name under another prefix or tool, which the explanation leaves out."""
        hosts = self.explanation.hosts.values()
        explained: list[Definition | Diagnostic] = [one.definition for host in hosts for one in host.candidates]
        for host in hosts:
            explained += [*host.unloaded, *host.diagnostics]
        names = {one.name for one in explained if one.name} if self.is_path else {self.subject}
        wanted = set(map(_unprefixed, names))
        covered = {one.path for one in explained}
        return [one for one in self._everything if _unprefixed(one.name) in wanted and one.path not in covered]

    @cached_property
    def _everything(self) -> Sequence[Definition]:
        listing = self._source.list(**(self._view | View(host="all", cli_agents=None, plugin_files=())))
        return listing.definitions

    def _is_a_name(self) -> bool:
        return any(one.name == self.subject for one in self._everything)


def _has_a_verdict(explanation: Explanation) -> bool:
    return any(host.has_a_say for host in explanation.hosts.values())


def _unprefixed(name: str) -> str:
    return re.split("[:/]", name)[-1]
