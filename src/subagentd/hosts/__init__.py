"""Each coding tool's rules: where it looks, what it makes of a file, and which definition wins."""

from subagentd.hosts import claude, codex, deepagents, vtcode
from subagentd.hosts.planning import Host

HOSTS: dict[str, Host] = {host.name: host for host in (vtcode.HOST, claude.HOST, codex.HOST, deepagents.HOST)}
