"""VT Code: reads its own folders, Claude Code's and Codex's, and gives up on all at one bad file."""

from subagentd.hostkit.host import Host, first_path_wins
from subagentd.hosts.vtcode import folders, rules
from subagentd.model import Agent, Permissions


def _builtin(name: str, description: str, mode: str, *aliases: str, model: str | None = None) -> Agent:
    return Agent(name=name, description=description, mode=mode, aliases=aliases, model=model, permissions=Permissions())


HOST = Host(
    name="vtcode",
    plan=folders.plan,
    plan_given=folders.plan_plugin_files,
    takes_plugin_files=True,
    layout=folders.MARKDOWN,
    builtins=(
        _builtin("build", "Makes changes, asking before risky steps", "primary", "builder"),
        _builtin("auto", "Works through a task without stopping to ask", "primary", "autonomous"),
        _builtin("plan", "Works out a plan and changes nothing", "primary", "planner"),
        _builtin("duck", "Talks a problem through", "primary"),
        _builtin("coordinator", "Hands parts of a task to other agents", "primary"),
        _builtin("default", "Takes delegated work when no agent is named", "subagent"),
        _builtin("explorer", "Searches and reads the code", "subagent", "explore", model="small"),
        _builtin("worker", "Carries out one bounded change", "subagent", "general", "general-purpose"),
    ),
    borrows={"claude": rules.markdown, "codex": rules.toml},
    is_fallback=True,
    project_markers=(".vtcode",),
    keys=rules.KEYS,
    parser=rules.markdown,
    cli_parser=rules.command_line,
    fails_on_unreadable=("file", "folder"),
    path_order=first_path_wins,
    tie_rule="the first that it reads wins, and we take them in path order",
    loose_names=True,
)
