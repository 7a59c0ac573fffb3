"""Each coding tool's rules, in one module or package for each name in the catalogue.

A host says where it looks, what it makes of a file, and which definition wins. It is written with `hostkit`, and knows
nothing of the other hosts, of caching or of watching.
"""

from importlib import import_module

from subagentd.catalog import HOST_NAMES
from subagentd.hostkit.host import Host

HOSTS: dict[str, Host] = {name: import_module(f"{__name__}.{name}").HOST for name in HOST_NAMES}
