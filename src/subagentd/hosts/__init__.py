"""Each coding tool's rules, in one module or package for each name in the catalogue.

A host says where it looks, what it makes of a file, and which definition wins. It is written with `hostkit`, and knows
nothing of the other hosts, of caching or of watching.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module

from subagentd.catalog import HOST_NAMES
from subagentd.hostkit.host import Host


class _Hosts(Mapping[str, Host]):
    """Each is imported when it is first asked for, since a small check spends most of its time on imports."""

    def __init__(self) -> None:
        self.loaded: dict[str, Host] = {}

    def __getitem__(self, name: str) -> Host:
        if name not in self.loaded and name in HOST_NAMES:
            self.loaded[name] = import_module(f"{__name__}.{name}").HOST
        return self.loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(HOST_NAMES)

    def __len__(self) -> int:
        return len(HOST_NAMES)


HOSTS = _Hosts()
