"""Whether a host loads an agent without a limit that its author wrote."""

from subagentd.hostkit.parsing.spelling import letters
from subagentd.hostkit.powers.written_limits import LIMIT_KEYS, read_limit
from subagentd.hostkit.result import ParseResult
from subagentd.hosts import HOSTS
from subagentd.model import Agent


def lost_limit(host: str, parsed: ParseResult) -> str | None:
    """The limit, in words. A host warns of those that it misreads, and keeps in `extra` those that it does not read."""
    if (agent := parsed.agent) is None:
        return None
    for key, value in agent.extra.items():
        if _limits(letters(key[:99]), value, agent) and key not in HOSTS[host].keys.key_of:
            return f"its `{key[:40]}`"
    is_misread = any(one.code == "unrestricted-tools" and one.severity != "info" for one in parsed.diagnostics)
    return "a limit on its tools" if is_misread else None


def _limits(key: str, value: object, agent: Agent) -> bool:
    """Whether a key would take from the agent something that it has."""
    if (form := LIMIT_KEYS.get(key)) is None or value is None:
        return False
    if form == "switch" or key.startswith("permission"):
        is_limit = bool(read_limit(key, value) if form == "switch" else value)
        return is_limit and (agent.access is None or "write" in agent.access or "run" in agent.access)
    return agent.tools is None and (value not in ("*", ["*"]) if form == "allows" else bool(value))
