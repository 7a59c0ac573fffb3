from subagentd.hosts.cursor import HOST, rules
from tests.support.samples import Samples
from tests.support.scratch import agent

TEXTS = [agent("a", extra="readonly: true"), agent("b", "two"), agent("a", "Use: it"), "No frontmatter"]

SAMPLES = Samples(
    agents=dict.fromkeys(("ws/.cursor/agents/a.md", "ws/.cursor/agents/b.md", "home/.cursor/agents/a.md"), TEXTS),
    parsers=[HOST.parser, rules.plugin, *HOST.borrows.values()],
)
