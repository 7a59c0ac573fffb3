"""Each coding tool's rules: where it looks, what it makes of a file, and which definition wins."""

from subagentd.hostkit.host import Host
from subagentd.hosts import claude, codex, deepagents, vtcode

HOSTS: dict[str, Host] = {host.name: host for host in (vtcode.HOST, claude.HOST, codex.HOST, deepagents.HOST)}
