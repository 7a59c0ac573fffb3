"""VT Code: reads its own folders, Claude Code's and Codex's, and gives up on all at one bad file."""

from subagentd.hostkit.host import Host, first_path_wins
from subagentd.hostkit.powers.grants import Grants
from subagentd.hosts.vtcode import folders, plugins, rules, tools
from subagentd.hosts.vtcode.builtins import BUILTINS

HOST = Host(
    name="vtcode",
    plan=folders.plan,
    plan_given=plugins.plan_plugin_files,
    takes_plugin_files=True,
    layout=folders.MARKDOWN,
    builtins=BUILTINS,
    borrows={"claude": rules.markdown, "codex": rules.toml},
    plan_bundle=plugins.plan_plugin,
    keys=rules.KEYS,
    tools=tools.BY_PURPOSE,
    parser=rules.markdown,
    place=rules.place,
    cli_parser=rules.command_line,
    fails_on_unreadable=("file", "folder"),
    path_order=first_path_wins,
    tie_rule="the first that it reads wins, and we take them in path order",
    combine=folders.compare_user_folders,
    loose_names=True,
    grants={"vtcode.toml": Grants(other="permissions hooks mcp commands tools.default_policy tools.policies")},
)
