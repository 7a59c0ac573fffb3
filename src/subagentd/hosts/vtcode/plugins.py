"""VT Code's plugins: a folder with a manifest, whose agents are the listed files and `agents/*.md`."""

from subagentd import ospath
from subagentd.catalog import CATALOG
from subagentd.formats.document import Fault
from subagentd.hostkit.diagnostics import host_fails
from subagentd.hostkit.parsing.report import Report
from subagentd.hostkit.planning.planner import Planner
from subagentd.hostkit.planning.settings import SETTINGS_REFUSAL, Settings, read_json
from subagentd.hosts.vtcode import rules
from subagentd.hosts.vtcode.manifest import Manifest

(MANIFEST,) = CATALOG["vtcode"].manifests


def _read_manifest(data: bytes) -> Settings[tuple[str, list[str]]]:
    report = Report("vtcode", data, SETTINGS_REFUSAL)
    report.check_encoding(takes_bom=False)
    manifest = None if report.refused else read_json(report, Manifest)
    if manifest is None:
        report.stop_host(rules.TURNS_SUBAGENTS_OFF)
    return Settings((manifest.name, manifest.agents or []) if manifest else None, report.diagnostics())


def plan_plugin(planner: Planner, folder: str) -> None:
    path = ospath.join(folder, MANIFEST)
    if manifest := planner.settings(path, "plugin", _read_manifest):
        name, listed = manifest
        more = {"rank": "plugins", "plugin": name, "parser": rules.plugin}
        for file in planner.listed_files(path, folder, listed):
            planner.file(file, "plugin", **more)
        planner.folder(ospath.join(folder, "agents"), "plugin", **more)
    elif isinstance(fault := planner.reader.load(path, _read_manifest), Fault) and fault.code == "unreadable":
        # Unlike the hosts that `stops` is for, it also fails on a folder that it cannot enter.
        planner.report(path, "plugin", host_fails("vtcode", effect=rules.TURNS_SUBAGENTS_OFF))


def plan_plugin_files(planner: Planner) -> None:
    for entry in planner.spec.plugin_files:
        planner.file(entry.path, "plugin", rank="plugins", plugin=entry.plugin, parser=rules.plugin)
