"""`validate`: what a view would say of one file if it contained other text. The text is overlaid, then taken back."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from subagentd import limits
from subagentd.answers.effects import effects
from subagentd.answers.locations import spellings
from subagentd.answers.params import absolute
from subagentd.defects import Defects
from subagentd.engine.definitions import definition_of
from subagentd.engine.index import BLANK
from subagentd.engine.project_snapshot import in_unit, readers_of, vetted
from subagentd.engine.project_view import AnyView, ProjectView
from subagentd.engine.scanning.recording_reader import RecordingReader
from subagentd.engine.scanning.source_scan import Swap
from subagentd.engine.view import ViewState
from subagentd.hostkit.host import Host
from subagentd.hostkit.planning.planner import Plan
from subagentd.hosts import HOSTS
from subagentd.project.root import find_project
from subagentd.protocol.messages import ValidateParams, Validation
from subagentd.vfs import syscalls
from subagentd.vfs.parse_cache import Load, Loaded, ParseCache, Parser
from subagentd.vfs.tracker import Tracker


class Draft:
    """Unsaved text, and its parses, which are kept apart from those of the view.

    A `deferred` one counts as absent for each parser that has not run yet. The caller then calls `parse_wanted`, which
    may be slow but needs no view, and asks again.
    """

    def __init__(self, data: bytes, defects: Defects, *, deferred: bool = False) -> None:
        self.wanted: dict[Parser, None] = {}
        self.data = data
        self._deferred = deferred
        self._parses = ParseCache(defects)
        self._loaded: dict[Parser, Loaded] = {}

    def loader(self, most: int) -> Load:
        return self._load if len(self.data) <= most else lambda _parser: syscalls.too_large(most)

    def parse_wanted(self) -> None:
        self._loaded |= {parser: self._parses.parse(parser, self.data) for parser in self.wanted}
        self.wanted = {}

    def _load(self, parser: Parser) -> Loaded:
        if parser not in self._loaded:
            self.wanted[parser] = None
            if not self._deferred:
                self.parse_wanted()
        return self._loaded.get(parser)


def validate(view: AnyView, params: ValidateParams) -> Validation:
    return overlay(view, absolute("path", params.path), params.text.encode())


def overlay(view: AnyView, path: str, data: bytes) -> Validation:
    return overlay_draft(view, path, Draft(data, view.cache.parses.defects))


def overlay_draft(view: AnyView, path: str, draft: Draft) -> Validation:
    with view.unit_of(path) as (unit, chosen):
        result = _overlay(chosen, path, draft)
        if unit is None or not isinstance(view, ProjectView):
            return result
        return Validation(
            result.recognized,
            [in_unit(one, unit) for one in result.definitions],
            vetted(
                readers_of(view.views, {one.path for one in result.diagnostics}), chosen, result.diagnostics, draft.data
            ),
            [in_unit(one, unit) for one in result.unloaded],
            result.effects,
        )


def _overlay(view: ViewState, path: str, draft: Draft) -> Validation:
    if path == view.project.value.config_path:
        with _reader_with(view, path, draft) as reader:
            return Validation(True, (), find_project(view.spec, reader).diagnostics)
    paths = spellings(view, path)
    load = draft.loader(limits.AGENT_FILE_BYTES)
    swaps: list[Swap] = []
    plans: list[tuple[Host, Plan, str]] = []
    for spelling in paths:
        for host, saved in view.plans.items():
            if spelling in saved.reader.loaded_paths():
                with _reader_with(view, spelling, draft) as reader:
                    plan = view.make_plan(host, reader)
                plans.append((HOSTS[host], plan, spelling))
                swaps += [(found, None) for found in saved.value.given if found.path == spelling]
                swaps += [(None, found) for found in plan.given if found.path == spelling]
        swaps += (swap for scan in view.scans.covering(spelling) for swap in scan.overlay(spelling, load))
    recognized = bool(plans) or any(new and (new.is_agent_file or new.parsed.diagnostics) for _, new in swaps)
    swaps += view.heir.further(new for _, new in swaps if new) if view.heir else ()

    index = view.index
    # Saving the file would make its folder, and so put the folder's owner in use.
    owners = {new.source.host for _, new in swaps if new and new.path in paths and new.source.host == new.source.origin}
    with index.overlaid(swaps, also_in_use=owners if not index.borrowers.named else ()):
        records = [index.records.get(path, BLANK) for path in paths]
        definitions = [definition_of(row, index.blockers()).definition for record in records for row in record.rows]
        done = [one for host, plan, at in plans if host.name in index.in_use for one in effects(index, host, plan, at)]
    definitions.sort(key=lambda one: one.name)
    return Validation(
        recognized,
        [one for one in definitions if one.state != "unloaded"],
        [diagnostic for record in records for diagnostic in record.diagnostics],
        [one for one in definitions if one.state == "unloaded"],
        done,
    )


@contextmanager
def _reader_with(view: ViewState, path: str, draft: Draft) -> Iterator[RecordingReader]:
    load = draft.loader(limits.SETTINGS_FILE_BYTES)
    with closing(RecordingReader(Tracker(view.cache, lambda: None), {path: load})) as reader:
        yield reader
