"""From rows to the definitions that go on the wire."""

import os
from typing import cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from subagentd.engine.merging import Row
from subagentd.engine.verdicts import Blockers, with_blockers
from subagentd.hostkit.result import Prompt
from subagentd.model import Agent, Definition, Summary, encodable


class RankedDefinition(Struct, frozen=True, gc=False):
    """A definition as a snapshot keeps it, with its prompt apart."""

    definition: Definition
    """In truth a `Summary`, which encodes as a definition without the `prompt` key."""
    prompt: Prompt
    named_by_folder: bool

    def with_prompt(self) -> Definition:
        return Definition(**asdict(self.definition), prompt=self.prompt.text)


def definition_of(row: Row, blockers: Blockers) -> RankedDefinition:
    found, source = row.found, row.found.source
    agent = found.parsed.agent or _as_meant(row)
    verdicts = row.verdicts.items()
    is_shared = len(verdicts) > 1
    differing = (one for one in verdicts if row.hosts[one[0]] in ("effective", "shadowed")) if is_shared else ()
    summary = Summary(
        **asdict(agent),
        id=found.identifier(),
        state=row.state,
        shadowed_by=row.verdicts[source.host].winner,
        scope=source.scope,
        origin=source.origin,
        plugin=source.plugin,
        path=found.path and encodable(found.path),
        real_path=found.real_path and encodable(found.real_path),
        hosts=row.hosts,
        digest=found.digest,
        verdicts=with_blockers(row.verdicts, blockers),
        reader=source.host,
        other_access={host: one.access for host, one in differing if one.access != row.verdicts[source.host].access},
        merged_in=tuple(host for host, one in verdicts if one.outcome == "merged") if is_shared or row.winner else (),
    )
    return RankedDefinition(cast("Definition", summary), found.parsed.prompt, found.parsed.named_by_folder)


def _as_meant(row: Row) -> Agent:
    """A file that gives no name goes by its own."""
    name = row.name or encodable(os.path.basename(row.found.path or ""))
    return replace(row.found.parsed.meant or Agent(name="", description=""), name=name)
