from subagentd.hosts.vtcode import rules
from tests.support.samples import SECRET, Samples
from tests.support.scratch import agent

TEXTS = [
    agent(),
    agent("b", "Reviews", "tools: [code_search, aply_patch]\nbackground: yes"),
    agent(extra="mode: primary\npermissions: {default: allow}"),
    agent("no"),
    "# Notes\n",
]

SAMPLES = Samples(
    agents=dict.fromkeys(
        (
            "ws/.vtcode/agents/a.md",
            "home/.vtcode/agents/a.md",
            "home/.config/vtcode/agents/a.md",
            "ws/.vtcode/plugins/kit/agents/a.md",
            "ws/.vtcode/plugins/kit/more/b.md",
        ),
        TEXTS,
    ),
    settings={
        "ws/vtcode.toml": [f'[agent]\napi_key = "{SECRET}"\n', "[subagents]\nenabled = false\n", f"key = {SECRET}\n"],
        "ws/.vtcode/plugins/kit/.vtcode-plugin/plugin.json": [
            f'{{"name": "kit", "author": {{"name": "{SECRET}"}}}}',
            '{"name": "kit", "agents": ["more/b.md"]}',
            f'{{"name": "kit", "author": "{SECRET}"}}',
        ],
    },
    parsers=[rules.markdown, rules.plugin, rules.toml],
)
