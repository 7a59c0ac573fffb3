"""`validate`: what a view would say of one file if it contained other text. The text is overlaid, then taken back."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from subagentd import limits
from subagentd.answers.locations import spellings
from subagentd.answers.params import absolute
from subagentd.engine.definitions import ranked_definitions
from subagentd.engine.host_scan import HostScan
from subagentd.engine.index import BLANK
from subagentd.engine.project import find_project
from subagentd.engine.recording_reader import RecordingReader
from subagentd.engine.source_scan import Swap
from subagentd.engine.view import ViewState
from subagentd.model import encodable
from subagentd.protocol.messages import ValidateParams, Validation
from subagentd.vfs import syscalls
from subagentd.vfs.parse_cache import Load, ParseCache
from subagentd.vfs.tracker import Tracker


def validate(view: ViewState, params: ValidateParams) -> Validation:
    return overlay(view, absolute("path", params.path), params.text.encode())


def overlay(view: ViewState, path: str, data: bytes) -> Validation:
    if path == view.project.value.config_path:
        with _reader_with(view, path, data) as reader:
            return Validation(True, (), find_project(view.spec, reader).diagnostics)
    paths = spellings(view, path)
    load = _loader(view, data, limits.AGENT_FILE_BYTES)
    swaps: list[Swap] = []
    recognized = False
    for host_scan in view.host_scans:
        for spelling in paths:
            if spelling in host_scan.reader.loaded_paths():
                swaps += _as_settings(view, host_scan, spelling, data)
                recognized = True
            covering = (scan for scan in host_scan.scans.values() if scan.covers(spelling))
            swaps += (swap for scan in covering for swap in scan.overlay(spelling, load))
    recognized |= any(new and (new.is_agent_file or new.parsed.diagnostics) for _, new in swaps)

    index = view.index
    # Saving the file would make its folder, and so put the folder's owner in use.
    owners = {new.source.host for _, new in swaps if new and new.source.host == new.source.origin}
    with index.overlaid(swaps, also_in_use=owners if view.host_scans[0].options.hosts is None else ()):
        records = [index.records.get(path, BLANK) for path in paths]
        names = sorted({row.name for record in records for row in record.rows})
        rivals = [
            one.definition for name in names for one in ranked_definitions(index.ranked(name), merged=index.merged)
        ]
    shown = set(map(encodable, paths))
    definitions = [definition for definition in rivals if definition.path in shown]
    return Validation(recognized, definitions, [diagnostic for record in records for diagnostic in record.diagnostics])


def _loader(view: ViewState, data: bytes, most: int) -> Load:
    """Its parses are not those of the view, since the text is not saved."""
    parses = ParseCache(view.cache.parses.defects)
    return lambda parser: parses.parse(parser, data) if len(data) <= most else syscalls.too_large(most)


@contextmanager
def _reader_with(view: ViewState, path: str, data: bytes) -> Iterator[RecordingReader]:
    load = _loader(view, data, limits.SETTINGS_FILE_BYTES)
    with closing(RecordingReader(Tracker(view.cache, lambda: None), {path: load})) as reader:
        yield reader


def _as_settings(view: ViewState, host_scan: HostScan, path: str, data: bytes) -> list[Swap]:
    """Plan again with the text in place, and keep what that plan says of this file."""
    with _reader_with(view, path, data) as reader:
        plan = host_scan.make_plan(reader)
    gone: list[Swap] = [(found, None) for found in host_scan.plan.given if found.path == path]
    return gone + [(None, found) for found in plan.given if found.path == path]
