"""The top-level keys of a Codex role file. A role is a config layer, so it may hold any setting, and nothing else."""

from subagentd.hostkit.key_table import KeyTable
from subagentd.model import Key

_OTHER_SETTINGS = """
    agents allow_login_shell analytics approval_policy approvals_reviewer apps apps_mcp_product_sku audio
    auto_review background_terminal_max_timeout chatgpt_base_url check_for_update_on_startup
    cli_auth_credentials_store compact_prompt default_permissions desktop disable_paste_burst
    experimental_compact_prompt_file features feedback file_opener forced_chatgpt_workspace_id forced_login_method
    ghost_snapshot hide_agent_reasoning history hooks include_apps_instructions
    include_collaboration_mode_instructions include_environment_context include_permissions_instructions
    instructions js_repl_node_module_dirs js_repl_node_path log_dir marketplaces mcp_oauth_callback_port
    mcp_oauth_callback_url mcp_oauth_credentials_store memories model_auto_compact_token_limit
    model_auto_compact_token_limit_scope model_catalog_json model_context_window model_instructions_file
    model_provider model_providers notice notify openai_base_url oss_provider otel permissions personality
    plan_mode_reasoning_effort plugins profile profiles project_doc_fallback_filenames project_doc_max_bytes
    project_root_markers projects realtime review_model sandbox_workspace_write service_tier
    shell_environment_policy show_raw_agent_reasoning sqlite_home suppress_unstable_features_warning
    tool_output_token_limit tool_suggest tui web_search windows
"""

KEYS = KeyTable(
    Key("name", "what the role is called", required=True),
    Key("description", "when to hand work to this role", required=True),
    Key("developer_instructions", "the role's prompt", required=True),
    Key("model", "the model"),
    Key("model_reasoning_effort", "how hard the model thinks", ("none", "minimal", "low", "medium", "high", "xhigh")),
    Key("model_reasoning_summary", "how its reasoning is summed up", ("auto", "concise", "detailed", "none")),
    Key("model_verbosity", "how much it writes", ("low", "medium", "high")),
    Key("sandbox_mode", "what its commands may touch", ("read-only", "workspace-write", "danger-full-access")),
    Key("nickname_candidates", "display names for its runs"),
    Key("mcp_servers", "a table for each MCP server, with `command` or `url`"),
    Key("tools", "a table of settings for built-in tools"),
    Key("skills", "a table of settings for skills"),
    *(Key(name, "as in config.toml") for name in _OTHER_SETTINGS.split()),
    powers=("sandbox_mode", "approval_policy", "permissions", "mcp_servers", "hooks"),
    mistakes={"effort": "model_reasoning_effort", "reasoning_effort": "model_reasoning_effort"},
)
