from subagentd.hosts.deepagents import rules
from tests.support.samples import SECRET, Samples
from tests.support.scratch import agent

TEXTS = [agent(), agent("b", "Reviews"), "---\ndescription: Named by its folder\n---\n", agent(description="Use: it")]
REMOTE = f'[async_subagents.b]\ndescription = "Remote"\ngraph_id = "{SECRET}"\nheaders = {{ key = "{SECRET}" }}\n'

SAMPLES = Samples(
    agents=dict.fromkeys(
        (
            "ws/.deepagents/agents/a/AGENTS.md",
            "ws/.deepagents/agents/b/AGENTS.md",
            "home/.deepagents/agent/agents/a/AGENTS.md",
            "home/.deepagents/work/agents/b/AGENTS.md",
        ),
        TEXTS,
    ),
    settings={"home/.deepagents/config.toml": [REMOTE, '[agents]\nrecent = "work"\n', f"key = {SECRET}\n", ""]},
    parsers=[rules.markdown],
)
