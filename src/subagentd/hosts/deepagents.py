"""deepagents: one folder per agent, containing AGENTS.md."""

import os

from msgspec.structs import replace

from subagentd.formats.document import Fault
from subagentd.formats.frontmatter import FIRST_LINE, NEXT_LINE, Fences
from subagentd.formats.yaml.loader import PYYAML
from subagentd.hostkit import git
from subagentd.hostkit.diagnostics import diagnose
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.host import Host, last_path_wins
from subagentd.hostkit.key_table import KeyTable
from subagentd.hostkit.markdown import Dialect, read_markdown
from subagentd.hostkit.planner import Planner
from subagentd.hostkit.report import Report
from subagentd.hostkit.result import ParseResult, named
from subagentd.hostkit.sources import Layout, Location, Reason
from subagentd.model import Agent, Key, encodable

_DIALECT = Dialect(PYYAML, Fences(FIRST_LINE, NEXT_LINE))
_KEYS = KeyTable(
    Key("name", "what the agent is called; without it, the folder's name"),
    Key("description", "when to hand work to this agent", required=True),
    Key("model", "the model, as `provider:model`"),
)
_TOOL_LIMITS = ("tools", "allowed-tools", "allowed_tools", "disallowedTools", "disallowed_tools")


def _plan(planner: Planner) -> None:
    spec = planner.spec
    home = spec.folder("DEEPAGENTS_HOME", ".deepagents")
    root = git.lineage(planner.reader, spec.workspace).root
    project = root and os.path.join(root, ".deepagents", "agents")
    profile = spec.profile or "agent"
    user = os.path.join(home, profile, "agents")
    if project:
        planner.own_folder(os.path.dirname(project), "project")
        planner.folder(project, "project")
    planner.own_folder(home, "user")
    planner.folder(user, "user")

    without_profile = os.path.join(home, "agents")
    if without_profile != project:
        remedy = f"Move it below `{profile}/agents`"
        planner.folder(
            without_profile, "user", not_searched=Reason("This path lacks the profile's folder", remedy, user)
        )
    local = spec.workspace and os.path.join(spec.workspace, ".deepagents", "agents")
    if local and local not in (project, without_profile):
        if project:
            reason = Reason("This `.deepagents` folder is not at the git root", "Move the agent there", project)
        else:
            reason = Reason("This workspace is in no git repository", "Run `git init`, or move the agent to user level")
        planner.own_folder(os.path.dirname(local), "project")
        planner.folder(local, "project", not_searched=reason)


def _rules(data: bytes) -> ParseResult:
    report = Report("deepagents", data)
    markdown_file = read_markdown(report, _DIALECT)
    report.fatal |= report.decoded.fault is not None
    if markdown_file.document is None:
        return report.result()
    fields = Fields(report, markdown_file.document, _KEYS)
    name = fields.required_text("name") if "name" in fields.data else ""
    description = fields.required_text("description")
    if not isinstance(model := fields.data.get("model"), str | None):
        fields.wrong_type("model", "text, such as `provider:model`", "error")
        model = None
    for key in _TOOL_LIMITS:
        if fields.data.get(key) is not None:
            cause = f"`{key}` has no effect in an AGENTS.md"
            fields.warn_key((key,), "unrestricted-tools", cause, "gives the agent every tool", "Remove it")
    fields.check_keys()
    agent = Agent(name=name, description=description, model=model, extra=fields.extra())
    return report.result(agent, markdown_file.body.replace("\r\n", "\n").replace("\r", "\n"))


def _place(at: Location, parsed: ParseResult) -> ParseResult:
    if parsed.name:
        return parsed
    if folder := encodable(os.path.basename(os.path.dirname(at.path))).strip():
        return replace(named(parsed, folder), named_by_folder=True)
    fault = Fault("missing-field", "`name` is missing, and the folder's name is blank", "Add it")
    return ParseResult(
        diagnostics=(*parsed.diagnostics, diagnose("deepagents", "error", fault, "does not load this file"))
    )


HOST = Host(
    name="deepagents",
    plan=_plan,
    layout=Layout(".md", "folder-each", "AGENTS.md"),
    builtins=(Agent(name="general-purpose", description="Takes any task, with the main agent's tools"),),
    project_markers=(".deepagents",),
    keys=_KEYS,
    parser=_rules,
    place=_place,
    fails_on_unreadable=("folder",),
    path_order=last_path_wins,
    tie_rule="the folder that is read last wins, and we take them in path order",
)
