"""Regular expressions that are compiled on first use.

Most are for faults that a run never meets, and compiling them all would take a fifth of a small check.
"""

import re
from typing import Any, AnyStr, cast

_METHODS = ("findall", "finditer", "fullmatch", "match", "search", "split", "sub", "subn")
_declared: list["_Deferred"] = []


class _Deferred:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern: Any = pattern
        self._flags = flags

    def compile(self) -> re.Pattern[Any]:
        """From then on, a call goes straight to the compiled pattern."""
        compiled = re.compile(self.pattern, self._flags)
        vars(self).update({name: getattr(compiled, name) for name in _METHODS})
        return compiled

    def __getattr__(self, name: str) -> Any:
        return getattr(self.compile(), name)


def deferred(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """For a module's constants. Call its methods: the functions of `re` do not take it."""
    _declared.append(declared := _Deferred(pattern, flags))
    return cast("re.Pattern[AnyStr]", declared)


def compile_all() -> None:
    for declared in _declared:
        declared.compile()
