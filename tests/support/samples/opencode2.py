from subagentd.hosts.opencode2 import markdown
from tests.support.samples import SECRET, Samples, opencode

_RULES = "permissions:\n  - {action: shell, resource: '*', effect: deny}"
_TEXTS = [
    f"---\ndescription: Finds files\n{lines}\n---\nLook around.\n"
    for lines in ("mode: subagent", _RULES, f"{_RULES}\ntools: {{read: false}}", "disabled: true", "model: p/m#high")
]
_CONFIGS = [
    opencode.config(agents={"a": {"system": "First.", "request": {"headers": {"x": SECRET}, "body": {"key": SECRET}}}}),
    opencode.config(agents={"a": {"disabled": True}, "explore": {"model": "p/m"}, "b": {"model": SECRET}}),
    opencode.config(permissions=[{"action": "edit", "resource": "*", "effect": "deny"}, {"effect": SECRET}]),
]

SAMPLES = Samples(
    agents=dict.fromkeys(
        ["ws/.opencode/agents/b.md", "ws/.opencode/mode/a.md", "system/etc/opencode/agents/a.md"],
        _TEXTS + opencode.TEXTS,
    ),
    settings=dict.fromkeys(["ws/opencode.jsonc", "home/.config/opencode/opencode.json"], _CONFIGS + opencode.CONFIGS),
    parsers=[markdown.agent_file, markdown.mode_file],
)
