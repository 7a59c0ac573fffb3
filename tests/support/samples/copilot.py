from subagentd.hosts.copilot import rules
from tests.support.samples import SECRET, Samples
from tests.support.scratch import agent

TEXTS = [agent("a"), agent("b", "two"), "---\ndescription: Named by its id\n---\n", agent("a", "Use: it")]
FILES = ("a.agent.md", "a.md", "b.md")
PLUGIN = "home/.copilot/installed-plugins/m/p"

SAMPLES = Samples(
    agents={
        **{f"ws/.github/agents/{name}": TEXTS for name in FILES},
        "home/.copilot/agents/a.md": TEXTS,
        f"{PLUGIN}/agents/a.md": TEXTS,
        "market/q/agents/a.md": TEXTS,
    },
    settings={
        "home/.copilot/settings.json": [
            f'{{"token": "{SECRET}", "enabledPlugins": {{"q@n": true}},\n'
            '"extraKnownMarketplaces": {"n": {"source": {"source": "directory", "path": "{root}/market"}}}}',
            '// mine\n{"subagents": {"disabledSubagents": ["a"]},}',
        ],
        "home/.copilot/config.json": [
            f'// managed\n{{"copilotTokens": {{"x": "{SECRET}"}}, "trustedFolders": ["{{root}}/ws"],\n'
            '"installedPlugins": [{"name": "p", "marketplace": "m", "enabled": true}]}',
            "{}",
        ],
        "ws/.github/copilot/settings.json": [f'{{"env": {{"K": "{SECRET}"}}}}', '{"enabledPlugins": {"p@m": false}}'],
        f"{PLUGIN}/plugin.json": [f'{{"name": "p", "key": "{SECRET}"}}', '{"agents": []}'],
        "market/.github/plugin/marketplace.json": [
            f'{{"owner": "{SECRET}", "plugins": [{{"name": "q", "source": "./q"}}]}}',
            "{}",
        ],
    },
    parsers=[rules.own, rules.borrowed],
)
