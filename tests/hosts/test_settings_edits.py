"""A plan is made again only when a parse of its settings differs, so each edit that matters must make it differ."""

import pytest

from subagentd.local import Local
from tests.support.scratch import CLAUDE, agent

FILES = {
    f"{CLAUDE}/a.md": agent("a"),
    "home/.claude/skills/p/.claude-plugin/plugin.json": {"name": "p"},
    "home/.claude/skills/p/agents/b.md": agent("b"),
    "home/.copilot/config.json": {"installedPlugins": [{"name": "p"}]},
    "home/.copilot/installed-plugins/p/agents/b.md": agent("b"),
}
SWITCHES = [
    ("claude", "home/.claude/settings.json", '{"enabledPlugins": {"p@skills-dir": %s}}', {"p:b"}),
    ("claude", "system/etc/claude-code/managed-settings.json", '{"strictPluginOnlyCustomization": %s}', {"a"}),
    ("copilot", "home/.copilot/settings.json", '{"enabledPlugins": {"p": %s}}', {"p:b"}),
]


@pytest.mark.parametrize(("host", "path", "text", "changed"), SWITCHES)
def test_a_switch_that_goes_from_1_to_true_takes_effect(scratch, host, path, text, changed):
    local, view = Local(), {"host": host, "workspace": scratch.workspace, "env": {"HOME": str(scratch.home)}}
    for name, content in FILES.items():
        scratch.write(name, content)
    names = []
    for value in ("1", "true"):
        scratch.save(path, text % value)
        names.append({one.name for one in local.list(sync=True, **view).effective})
    assert names[0] ^ names[1] == changed
