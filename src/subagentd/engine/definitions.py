"""From ranked rows to the definitions that go on the wire."""

from typing import cast

from msgspec import Struct
from msgspec.structs import asdict

from subagentd.engine.merging import AccessByHost, Row
from subagentd.hostkit.result import Prompt
from subagentd.model import Definition, Summary, encodable

_NO_OTHERS: AccessByHost = {}


class RankedDefinition(Struct, frozen=True, gc=False):
    """A definition as a snapshot keeps it, with its prompt apart."""

    definition: Definition
    """In truth a `Summary`, which encodes as a definition without the `prompt` key."""
    prompt: Prompt
    named_by_folder: bool

    def with_prompt(self) -> Definition:
        return Definition(**asdict(self.definition), prompt=self.prompt.text)


def ranked_definitions(rows: list[Row], *, merged: bool) -> tuple[RankedDefinition, ...]:
    """`rows` are best first. In the merged view they are those of one name, and the first shadows the rest."""
    entries: list[RankedDefinition] = []
    for row in rows:
        found, source = row.found, row.found.source
        assert found.parsed.agent
        winner = (rows[0].found if entries else None) if merged else row.winner
        summary = Summary(
            **asdict(found.parsed.agent),
            id=found.identifier(),
            state="shadowed" if winner else "effective",
            shadowed_by=winner.identifier() if winner else None,
            scope=source.scope,
            origin=source.origin,
            plugin=source.plugin,
            path=found.path and encodable(found.path),
            real_path=found.real_path and encodable(found.real_path),
            hosts=row.hosts,
            digest=found.digest,
            other_access=row.other_access or _NO_OTHERS,
            merged_in=row.merged_in,
        )
        entries.append(RankedDefinition(cast("Definition", summary), found.parsed.prompt, found.parsed.named_by_folder))
    return tuple(entries)
