"""Every top-level key of Codex, and what it accepts. This is data: update it together with the catalogue's version.

A role is a config layer, so the one table checks role files and config files, and drives completion.
"""

from msgspec.structs import replace

from subagentd.catalog import CATALOG
from subagentd.hostkit.parsing.key_table import KeyTable
from subagentd.hostkit.parsing.shapes import FLAG, TEXT, TEXTS, Shape, choice
from subagentd.hostkit.powers.tool_limit import Enforcement, Enforcer, ToolLimit
from subagentd.model import Key

RELEASE = f"{CATALOG['codex'].title} {CATALOG['codex'].version}"
"""For messages that another version may make untrue."""


def table(each: Shape | None = None, /, **keys: Shape) -> Shape:
    return Shape("a table", (dict,), keys=keys, each=each)


def _whole(wanted: str, least: int, above: int = 2**63) -> Shape:
    return Shape(wanted, (int,), lambda value: least <= value < above)


_INTEGER = _whole("a whole number", -(2**63))
_COUNT = _whole("a whole number from 0", 0)
_THREADS = _whole("a whole number from 1", 1)
_EFFORT = Shape("a level, such as `low` or `high`", (str,), bool)
_TABLE = table()
_FILLED_TABLE = Shape("a table with its required keys", (dict,), bool)

ROLE_TABLE = Shape(
    "a table, `[agents.NAME]`, with `description` and `config_file`",
    (dict,),
    keys={"description": TEXT, "config_file": TEXT, "nickname_candidates": TEXTS},
)
_AGENTS = table(
    ROLE_TABLE,
    default_subagent_model=TEXT,
    default_subagent_reasoning_effort=_EFFORT,
    enabled=FLAG,
    interrupt_message=FLAG,
    job_max_runtime_seconds=_COUNT,
    max_concurrent_threads_per_session=_THREADS,
    max_depth=_INTEGER,
    max_threads=_THREADS,
)
_APPROVAL = choice("untrusted", "on-failure", "on-request", "granular", "never")
_FEATURE = replace(FLAG, types=(bool, dict), keys={"enabled": FLAG})
_MCP_SERVER = Shape(
    "a table with either `command` or `url`",
    (dict,),
    keys={
        "args": TEXTS,
        "command": TEXT,
        "disabled_tools": TEXTS,
        "enabled": FLAG,
        "enabled_tools": TEXTS,
        "env": table(TEXT),
        "url": TEXT,
    },
    exclusive=("command", "url"),
)
_SKILL = Shape("a table with `enabled = true` or `false`", (dict,), keys={"enabled": FLAG}, required=("enabled",))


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
        FLAG,
        """allow_login_shell allow_symlinked_codex_home check_for_update_on_startup daybreak disable_paste_burst
        experimental_use_unified_exec_tool hide_agent_reasoning include_apps_instructions
        include_collaboration_mode_instructions include_environment_context include_environment_context_time
        include_permissions_instructions show_raw_agent_reasoning suppress_unstable_features_warning""",
    ),
    **_alike(
        TEXT,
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
    **_alike(TEXTS, "js_repl_node_module_dirs notify project_doc_fallback_filenames project_root_markers"),
    "agents": replace(_AGENTS, wanted="a table, with one `[agents.NAME]` for each role"),
    "approval_policy": replace(_APPROVAL, types=(str, dict), required=("granular",)),
    "approvals_reviewer": choice("user", "auto_review", "guardian_subagent"),
    "cli_auth_credentials_store": choice("file", "keyring", "auto", "ephemeral"),
    "features": table(_FEATURE, shell_tool=FLAG),
    "file_opener": choice("vscode", "vscode-insiders", "windsurf", "cursor", "none"),
    "forced_chatgpt_workspace_id": Shape("text, or a list of text", (str, list), each=TEXT),
    "forced_login_method": choice("chatgpt", "api"),
    "mcp_oauth_callback_port": _whole("a port number", 0, 2**16),
    "mcp_oauth_credentials_store": choice("auto", "file", "keyring", "disabled"),
    "mcp_servers": table(_MCP_SERVER),
    "model_auto_compact_token_limit_scope": choice("total", "body_after_prefix"),
    "model_reasoning_summary": choice("auto", "concise", "detailed", "none"),
    "model_verbosity": choice("low", "medium", "high"),
    "permissions": table(_TABLE),
    "personality": choice("none", "friendly", "pragmatic"),
    "projects": table(table(trust_level=choice("trusted", "untrusted"))),
    "sandbox_mode": choice("read-only", "workspace-write", "danger-full-access"),
    "sandbox_workspace_write": table(network_access=FLAG, writable_roots=TEXTS),
    "skills": table(config=Shape("a list of tables, each written `[[skills.config]]`", (list,), each=_SKILL)),
    "tools": replace(_TABLE, wanted="a table of settings"),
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


def _enforce(limit: ToolLimit) -> Enforcement:
    """The shell is the one tool that a role can switch off."""
    line = "" if "run" in limit.access else "features.shell_tool = false"
    if "write" not in limit.access:
        return Enforcement(line, "No role can be kept from writing, so start its parent with `--sandbox read-only`")
    if limit.allowed is None and limit.denied <= {"shell"}:
        return Enforcement(line)
    return Enforcement(line, "A role can switch off only the shell, so limit the parent session in config.toml")


def _key(name: str) -> Key:
    shape = SETTINGS.get(name, TEXT)
    summary = APPLIED.get(name, "a setting of config.toml, which has no effect in a role")
    values = _USUAL_EFFORTS if shape is _EFFORT else shape.choices
    return Key(name, summary, values, required=name in _REQUIRED, suggested=name in APPLIED)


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
    enforcer=Enforcer((), _enforce, reads_through_shell=True),
)
