"""A log line for each change to a view. Only names, codes and paths go in: a message can quote the file."""

from collections import Counter
from collections.abc import Sequence

from subagentd.defects import describe
from subagentd.engine.definitions import RankedDefinition
from subagentd.engine.engine import Change
from subagentd.engine.snapshot import Snapshot
from subagentd.logs import Log, Logs
from subagentd.model import Diagnostic
from subagentd.protocol.events import DefinitionEvent


def record(logs: Logs, change: Change, *, followed: bool) -> None:
    """The diagnostics of a view that is only queried are logged at debug level: whoever asked has been told."""
    try:
        _record(logs, change, followed)
    except Exception as error:  # this only reads snapshots, so a defect costs log lines and nothing else
        logs.log.error("change_log_failed", **describe(error))


def _record(logs: Logs, change: Change, followed: bool) -> None:
    view: dict[str, object] = {
        "host": change.spec.host,
        "workspace": change.spec.workspace,
        "revision": change.new.revision,
    }
    if change.old is None:
        _first_scan(logs, change.new, view, followed)
        return
    for event in change.new.events_since(change.old):
        if isinstance(event, DefinitionEvent):
            agent = event.definition
            changed = {"fields": event.fields} if event.fields else {}
            place = {"name": agent.name, "path": agent.path, "scope": agent.scope, "state": agent.state}
            logs.log.info(f"agent_{event.type}", **place, **changed, **view)
            if event.type == "added":
                _note_fallback(logs.log, change.new.ids.get(agent.id), view)
        else:
            _diagnostics(logs.log, change.old.diagnostics.get(event.path) or (), event.diagnostics, view, followed)


def _first_scan(logs: Logs, snapshot: Snapshot, view: dict[str, object], followed: bool) -> None:
    counts = snapshot.counts
    totals = {"effective": counts.effective, "shadowed": counts.shadowed, "diagnostics": counts.diagnostics}
    logs.log.info("view_scanned", **totals, **view)
    if followed or logs.is_enabled("debug"):
        _diagnostics(logs.log, (), snapshot.all_diagnostics(), view, followed)
    if logs.is_enabled("debug"):
        for entry in snapshot.entries():
            agent = entry.definition
            logs.log.debug(
                "agent_found", name=agent.name, path=agent.path, scope=agent.scope, state=agent.state, **view
            )

            _note_fallback(logs.log, entry, view)


def _note_fallback(log: Log, entry: RankedDefinition | None, view: dict[str, object]) -> None:
    if entry and entry.named_by_folder:
        log.debug("name_from_folder", name=entry.definition.name, path=entry.definition.path, **view)


def _diagnostics(
    log: Log, old: Sequence[Diagnostic], new: Sequence[Diagnostic], view: dict[str, object], followed: bool
) -> None:
    for event, these, others in (("diagnostic_cleared", old, new), ("diagnostic_raised", new, old)):
        unchanged = Counter(map(_identity, others))
        for one in these:
            unchanged[_identity(one)] -= 1
            if unchanged[_identity(one)] < 0:
                is_warning = these is new and one.severity != "info"
                write = (log.warning if is_warning else log.info) if followed else log.debug
                line = one.range and one.range.start.line + 1
                write(
                    event, code=one.code, severity=one.severity, path=one.path, line=line, **view | {"host": one.host}
                )


def _identity(diagnostic: Diagnostic) -> tuple[str, ...]:
    """A fault that has only moved to another line is not logged again."""
    return diagnostic.host, diagnostic.code, diagnostic.severity, diagnostic.message
