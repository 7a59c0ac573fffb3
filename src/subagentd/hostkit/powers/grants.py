"""Where a host's settings grant to every agent of a session at once, so that a review can compare them."""

from msgspec import Struct


class Grants(Struct, frozen=True, kw_only=True):
    """The keys of one settings file. Each is dotted, and several have spaces between them."""

    allow: str = ""
    ask: str = ""
    deny: str = ""
    only: str = ""
    """A list of the only tools that there are."""
    features: str = ""
    mode: str = ""
    hooks: str = ""
    servers: str = ""
    other: str = ""
    """Any change to one of these may grant more. `*` stands for each entry of a map or a list."""
    files: str = ""
    """The same, but each may also name files, which then count as a whole."""
    plugins: str = ""
    """Where a marketplace has each plugin's folder."""


HOOKS = Grants(hooks="hooks")
SERVERS = Grants(servers="mcpServers")
WHOLE_FILE = Grants()
"""A file that is a program or a policy as a whole."""
MANIFEST = Grants(files="hooks mcpServers lspServers")
MARKETPLACE = Grants(other="plugins.*.hooks plugins.*.mcpServers plugins.*.lspServers", plugins="plugins.*.source")
