"""Every top-level key of Codex, and what it accepts. This is data: update it together with the catalogue's version.

A role is a config layer, so the one table checks role files and config files, and drives completion.
"""

from msgspec.structs import replace

from subagentd.hostkit.key_table import KeyTable
from subagentd.hosts.codex.shapes import Shape, choice, table
from subagentd.model import Key

_BOOLEAN = Shape("`true` or `false`, without quotes", (bool,), ("true", "false"))
_TEXT = Shape("text in quotes", (str,))
_TEXTS = Shape("a list of text", (list,), each=_TEXT)
_INTEGER = Shape("a whole number", (int,))
_COUNT = Shape("a whole number from 0", (int,), bounds=range(2**63))
_THREADS = Shape("a whole number from 1", (int,), bounds=range(1, 2**63))
_EFFORT = Shape("a level, such as `low` or `high`", (str,), may_be_empty=False)
_TABLE = table()
_FILLED_TABLE = Shape("a table with its required keys", (dict,), may_be_empty=False)

ROLE_TABLE = Shape(
    "a table, `[agents.NAME]`, with `description` and `config_file`",
    (dict,),
    keys={"description": _TEXT, "config_file": _TEXT, "nickname_candidates": _TEXTS},
)
_AGENTS = table(
    ROLE_TABLE,
    default_subagent_model=_TEXT,
    default_subagent_reasoning_effort=_EFFORT,
    enabled=_BOOLEAN,
    interrupt_message=_BOOLEAN,
    job_max_runtime_seconds=_COUNT,
    max_concurrent_threads_per_session=_THREADS,
    max_depth=_INTEGER,
    max_threads=_THREADS,
)
_APPROVAL = choice("untrusted", "on-failure", "on-request", "granular", "never")
_FEATURE = replace(_BOOLEAN, types=(bool, dict), keys={"enabled": _BOOLEAN})
_MCP_SERVER = Shape(
    "a table with either `command` or `url`",
    (dict,),
    keys={
        "args": _TEXTS,
        "command": _TEXT,
        "disabled_tools": _TEXTS,
        "enabled": _BOOLEAN,
        "enabled_tools": _TEXTS,
        "env": table(_TEXT),
        "url": _TEXT,
    },
    exclusive=("command", "url"),
)
_SKILL = Shape("a table with `enabled = true` or `false`", (dict,), keys={"enabled": _BOOLEAN}, required=("enabled",))


def _alike(shape: Shape, keys: str) -> dict[str, Shape]:
    return dict.fromkeys(keys.split(), shape)


SETTINGS: dict[str, Shape] = {
    **_alike(
        _TABLE,
        """analytics apps audio auto_review browser_use cloud code_mode computer_use desktop
        feedback ghost_snapshot goals history hooks marketplaces memories model_providers
        notice orchestrator otel plugins profiles realtime responses responses_api_metadata rollout_trace
        shell_environment_policy tool_suggest tui windows""",
    ),
    **_alike(
        _BOOLEAN,
        """allow_login_shell allow_symlinked_codex_home check_for_update_on_startup daybreak disable_paste_burst
        experimental_use_unified_exec_tool hide_agent_reasoning include_apps_instructions
        include_collaboration_mode_instructions include_environment_context include_environment_context_time
        include_permissions_instructions show_raw_agent_reasoning suppress_unstable_features_warning""",
    ),
    **_alike(
        _TEXT,
        """apps_mcp_product_sku chatgpt_base_url compact_prompt default_permissions developer_instructions
        experimental_compact_prompt_file experimental_realtime_start_instructions
        experimental_realtime_webrtc_call_base_url experimental_realtime_ws_backend_prompt
        experimental_realtime_ws_base_url experimental_realtime_ws_model experimental_realtime_ws_startup_context
        experimental_thread_store_endpoint instructions js_repl_node_path log_dir mcp_oauth_callback_url model
        model_catalog_json model_instructions_file model_provider openai_base_url oss_provider profile review_model
        service_tier sqlite_home""",
    ),
    **_alike(
        _COUNT,
        """background_terminal_max_timeout mcp_optional_startup_grace_ms model_post_turn_compact_threshold_percent
        project_doc_max_bytes thread_unload_delay_secs tool_output_token_limit""",
    ),
    **_alike(_FILLED_TABLE, "experimental_thread_store mcp_enterprise_managed_auth"),
    **_alike(_INTEGER, "model_auto_compact_token_limit model_context_window"),
    **_alike(_EFFORT, "model_reasoning_effort plan_mode_reasoning_effort"),
    **_alike(_TEXTS, "js_repl_node_module_dirs notify project_doc_fallback_filenames project_root_markers"),
    "agents": replace(_AGENTS, wanted="a table, with one `[agents.NAME]` for each role"),
    "approval_policy": replace(_APPROVAL, types=(str, dict), required=("granular",)),
    "approvals_reviewer": choice("user", "auto_review", "guardian_subagent"),
    "cli_auth_credentials_store": choice("file", "keyring", "auto", "ephemeral"),
    "features": table(_FEATURE, shell_tool=_BOOLEAN),
    "file_opener": choice("vscode", "vscode-insiders", "windsurf", "cursor", "none"),
    "forced_chatgpt_workspace_id": Shape("text, or a list of text", (str, list), each=_TEXT),
    "forced_login_method": choice("chatgpt", "api"),
    "mcp_oauth_callback_port": Shape("a port number", (int,), bounds=range(2**16)),
    "mcp_oauth_credentials_store": choice("auto", "file", "keyring", "disabled"),
    "mcp_servers": table(_MCP_SERVER),
    "model_auto_compact_token_limit_scope": choice("total", "body_after_prefix"),
    "model_reasoning_summary": choice("auto", "concise", "detailed", "none"),
    "model_verbosity": choice("low", "medium", "high"),
    "permissions": table(_TABLE),
    "personality": choice("none", "friendly", "pragmatic"),
    "projects": table(table(trust_level=choice("trusted", "untrusted"))),
    "sandbox_mode": choice("read-only", "workspace-write", "danger-full-access"),
    "sandbox_workspace_write": table(network_access=_BOOLEAN, writable_roots=_TEXTS),
    "skills": table(config=Shape("a list of tables, each written `[[skills.config]]`", (list,), each=_SKILL)),
    "tools": replace(_TABLE, wanted="a table of settings, or remove it: no key lists the tools that an agent may use"),
    "web_search": choice("disabled", "cached", "indexed", "live"),
}

NOT_IN_PROJECTS = (
    "apps_mcp_product_sku",
    "chatgpt_base_url",
    "experimental_realtime_webrtc_call_base_url",
    "experimental_realtime_ws_base_url",
    "model_provider",
    "model_providers",
    "notify",
    "openai_base_url",
    "otel",
    "profile",
    "profiles",
    "responses_api_metadata",
)
"""Codex drops these from a project's config file before it checks the rest."""

APPLIED = {
    "name": "what the role is called",
    "description": "when to hand work to this role",
    "developer_instructions": "the role's prompt",
    "model": "the model",
    "model_reasoning_effort": "how hard the model thinks",
    "model_reasoning_summary": "how its reasoning is summed up",
    "model_verbosity": "how much it writes",
    "nickname_candidates": "display names for its runs",
    "personality": "the tone of its answers",
    "service_tier": "the service tier of its requests",
    "features": "a table that switches features off, such as `shell_tool`",
    "skills": "a table that switches skills off",
}
"""The keys that take effect in a role, each with its summary. Codex checks the others there, and then ignores them."""

SWITCHABLE_FEATURES = ("shell_tool", "apps", "personality", "plugins", "memories", "request_permissions_tool")
"""Those that a role can switch off. It can switch none on."""

_REQUIRED = ("name", "description", "developer_instructions")
_USUAL_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh")


def _key(name: str) -> Key:
    shape = SETTINGS.get(name, _TEXT)
    summary = APPLIED.get(name, "a setting of config.toml, which has no effect in a role")
    return Key(name, summary, _USUAL_EFFORTS if shape is _EFFORT else shape.choices, required=name in _REQUIRED)


KEYS = KeyTable(
    *map(_key, (*APPLIED, *sorted(SETTINGS.keys() - APPLIED.keys()))),
    powers=(
        "approval_policy",
        "approvals_reviewer",
        "default_permissions",
        "hooks",
        "mcp_servers",
        "permissions",
        "sandbox_mode",
        "sandbox_workspace_write",
    ),
    mistakes={"effort": "model_reasoning_effort", "reasoning_effort": "model_reasoning_effort"},
)
