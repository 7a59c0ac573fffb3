"""The keys whose values may be shown. Any other key may hold a secret."""

from functools import lru_cache

from subagentd.formats import regex
from subagentd.hostkit.parsing.spelling import letters, near_miss
from subagentd.hostkit.vocabulary import VOCABULARY

MASK = "***"
NAME = regex.deferred(r"[\w$@][\w$@./ -]{0,99}")
"""A key that is only a name. `TOKEN=abc` and `TOKEN:abc` are keys to YAML too."""
SERVER_NAME = regex.deferred(r"[\w@][\w@./-]*+(?::[\w.-]++)*+")
"""People also write a URL or a command where a server's name belongs."""

_OFTEN_MISSPELLED = ("name", "description", "tools", "disallowedTools", "model", "color", "permission", "temperature")
_KEYS = frozenset(
    letters(key)
    for keys in (
        " ".join(_OFTEN_MISSPELLED),
        # What it is called, and what it is told
        """aliases argument-hint badge_color developer_instructions display_name handoffs initial_prompt instructions
        nickname_candidates prompt system system_prompt""",
        # What it may do
        """agents allowed_tools approval_mode approval_policy approvals_reviewer default_permissions disabled_tools
        enabled_tools execution_backend features isolation memory permission_mode permissions readonly sandbox_mode
        sandbox_workspace_write skills strict-tools-list web_search""",
        # When and how it runs
        """auto_compact_window background deferred-tool-loading disable disable-model-invocation disabled hidden
        include-custom-instructions infer is_background kind max_steps max_time_minutes max_turns mode omit_claude_md
        steps target timeout timeout_mins user-invocable""",
        # Its model
        """budget_tokens effort max_tokens model-policy model_auto_compact_token_limit model_context_window
        model_provider model_reasoning_effort model_reasoning_summary model_verbosity personality reasoning_effort
        reasoning_summary service_tier text_verbosity top_k top_p variant""",
        # Authors' notes, which no host reads
        "author capabilities category examples license tags title version when_to_use",
    )
    for key in keys.split()
)


@lru_cache(maxsize=1024)
def is_harmless(key: str) -> bool:
    """In any case and with any separators, and with a slip of the pen in the commonest keys."""
    if not NAME.fullmatch(key):
        return False
    if letters(key) in _KEYS:
        return True
    return not VOCABULARY.is_known(key) and near_miss(key, _OFTEN_MISSPELLED) is not None
