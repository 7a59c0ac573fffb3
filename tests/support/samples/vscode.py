from subagentd.hosts.vscode import rules
from tests.support.samples import SECRET, Samples
from tests.support.scratch import agent

TEXTS = [
    agent("a", extra="tools: [read]"),
    agent("b", "two", extra="hooks: {Stop: [{command: make}]}"),
    agent("a", '"Quoted" text', extra="tools: [read]"),
    "No frontmatter",
]
PROFILE = "home/.config/Code/User"

SAMPLES = Samples(
    agents=dict.fromkeys(
        ("ws/.github/agents/b.agent.md", "ws/more/a.agent.md", f"{PROFILE}/prompts/a.agent.md"), TEXTS
    ),
    settings={
        "ws/.vscode/settings.json": [
            f'{{"token": "{SECRET}", "chat.agentFilesLocations": {{"more": true}}}}',
            '// ours\n{"chat.agentFilesLocations": {".github/agents": false},}',
        ],
        f"{PROFILE}/settings.json": [
            f'{{"terminal.integrated.env.linux": {{"K": "{SECRET}"}}, "chat.useCustomAgentHooks": true}}',
            '{"chat.customAgentInSubagent.enabled": false}',
        ],
    },
    parsers=[rules.own, rules.claudes],
)
