from subagentd.hosts.codex import roles
from tests.support.samples import SECRET, Samples
from tests.support.scratch import role

ROLES = [
    role(),
    role("b", "Reviews", 'sandbox_mode = "read-only"\n[features]\nshell_tool = false'),
    'name = "a"\ndeveloper_instructions = "Takes its description from below"\n',
    role(extra='model_verbosity = "loud"'),
    'name = "a',
]
SERVER = f'[mcp_servers.db]\ncommand = "{SECRET}"\nenv = {{ TOKEN = "{SECRET}" }}\n'
TRUST = '[projects."{root}/ws"]\ntrust_level = "trusted"\n'
DECLARED = '[agents.b]\ndescription = "Declared"\nconfig_file = "roles/b.toml"\n'
OFF, BROKEN = "[agents]\nenabled = false\n", f'sandbox_mode = "{SECRET}"\n'

SAMPLES = Samples(
    agents=dict.fromkeys(
        (
            "ws/.codex/agents/a.toml",
            "ws/.codex/agents/team/b.toml",
            "home/.codex/agents/a.toml",
            "home/.codex/roles/b.toml",
            "system/etc/codex/agents/a.toml",
        ),
        ROLES,
    ),
    settings={
        "home/.codex/config.toml": [TRUST + DECLARED + SERVER, "", TRUST + OFF, BROKEN, "project_root_markers = []"],
        "ws/.codex/config.toml": [
            SERVER,
            OFF,
            BROKEN,
            '[agents.a]\ndescription = "Table"',
            "features.shell_tool = false",
        ],
        "system/etc/codex/config.toml": [SERVER, TRUST, BROKEN],
        "system/etc/codex/managed_config.toml": [SERVER, '[agents.a]\ndescription = "Managed"', OFF],
    },
    parsers=[roles.scanned, roles.declared],
)
