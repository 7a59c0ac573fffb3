"""A log line for each change to a view. Only names, codes and paths go in: a message can quote the file."""

from collections import Counter
from collections.abc import Sequence

from subagentd.defects import describe
from subagentd.engine.definitions import RankedDefinition
from subagentd.engine.engine import Change
from subagentd.engine.snapshot import Snapshot
from subagentd.logs import Log, Logs
from subagentd.model import Definition, Diagnostic
from subagentd.protocol.events import DefinitionEvent, DiagnosticsEvent, UnloadedEvent


def record(logs: Logs, change: Change, *, followed: bool, pinned: bool) -> None:
    """The diagnostics of a view that is only queried are logged at debug level: whoever asked has been told."""
    try:
        _record(logs, change, followed or pinned, pinned)
    except Exception as error:  # this only reads snapshots, so a defect costs log lines and nothing else
        logs.log.error("change_log_failed", **describe(error))


def _record(logs: Logs, change: Change, followed: bool, pinned: bool) -> None:
    view: dict[str, object] = {
        "host": change.spec.host,
        "workspace": change.spec.workspace,
        "revision": change.new.revision,
        **{key: True for key in ("assume_trust", "repository", "project") if getattr(change.spec, key)},
    }
    if change.old is None:
        _first_scan(logs, change.new, view, followed, pinned)
        return
    old, new, events = change.old, change.new, change.events
    paths = [event.path for event in events if isinstance(event, UnloadedEvent)]
    was_unloaded, is_unloaded = (
        {one.definition.id: one.definition for path in paths for one in snapshot.unloaded.get(path) or ()}
        for snapshot in (old, new)
    )
    for event in events:
        if isinstance(event, DefinitionEvent):
            agent = event.definition
            before = entry.definition if (entry := old.ids.get(agent.id)) else was_unloaded.pop(agent.id, None)
            after = is_unloaded.pop(agent.id, None) if event.type == "removed" else agent
            changed = {"fields": event.fields} if event.fields else {}
            verdicts = {"before": _verdicts(before), "after": _verdicts(after)}
            logs.log.info(f"agent_{event.type}", **_place(agent), **changed, **verdicts, **view)
            if event.type == "added":
                _note_fallback(logs.log, new.ids.get(agent.id), view)
        elif isinstance(event, DiagnosticsEvent):
            _diagnostics(logs.log, old.diagnostics.get(event.path) or (), event.diagnostics, view, followed)
    for key, agent in (was_unloaded | is_unloaded).items():
        verdicts = {"before": _verdicts(was_unloaded.get(key)), "after": _verdicts(is_unloaded.get(key))}
        if verdicts["before"] != verdicts["after"]:
            logs.log.info("agent_unloaded", **_place(agent), **verdicts, **view)


def _place(agent: Definition) -> dict[str, object]:
    return {"name": agent.name, "path": agent.path, "scope": agent.scope, "state": agent.state}


def _verdicts(agent: Definition | None) -> dict[str, object]:
    return {
        host: {"verdict": one.outcome, "access": one.access} | ({"programs": one.programs} if one.programs else {})
        for host, one in (agent.verdicts if agent else {}).items()
    }


def _first_scan(logs: Logs, snapshot: Snapshot, view: dict[str, object], followed: bool, pinned: bool) -> None:
    counts = snapshot.counts
    totals = {"effective": counts.effective, "shadowed": counts.shadowed, "diagnostics": counts.diagnostics}
    logs.log.info("view_scanned", **totals, **view)
    if followed or logs.is_enabled("debug"):
        _diagnostics(logs.log, (), snapshot.all_diagnostics(), view, followed)
    if pinned or logs.is_enabled("debug"):  # so that a change made while the daemon was down can be found
        write = logs.log.info if pinned else logs.log.debug
        for entry in snapshot.entries():
            write("agent_found", **_place(entry.definition), after=_verdicts(entry.definition), **view)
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
