"""Settings that several files may give, and which of those files decides."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats.document import KeyPath
from subagentd.hostkit.parsing.shapes import Shape, mismatches
from subagentd.hostkit.sources import Influence, Reason
from subagentd.model import Range


class Setting(Struct, frozen=True):
    """One value in one file. A parser sees only bytes, so `Layers` adds the path and the scope."""

    key: str
    value: Any
    """Parses are compared, and to Python `1` equals `true`. So a key that tells them apart keeps only a boolean."""
    range: Range | None = None
    name: str = ""
    """What stands for the `*` in a key such as `enabledPlugins.*`."""
    path: str = ""
    scope: str = ""

    def reason(self, cause: str, remedy: str) -> Reason:
        return Reason(cause, remedy, self.path, self.range)

    def influence(self, phrase: str, tools: Iterable[str] = (), *, widens: bool = False) -> Influence:
        return Influence(self.path, self.range, phrase, "widens" if widens else "narrows", frozenset(tools))


def pick(data: Any, shapes: Mapping[str, Shape | None], range_of: Callable[[KeyPath], Range | None]) -> list[Setting]:
    """The settings with these dotted keys. A value that does not have its key's shape, if any, counts as absent."""
    return [
        Setting(key, value, range_of(path), path[key.split(".").index("*")] if "*" in key else "")
        for key, shape in shapes.items()
        for path, value in _values_at(data, *key.split("."))
        if shape is None or not any(mismatches(path, value, shape))
    ]


def _values_at(data: Any, step: str, *rest: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, item in data.items() if isinstance(data, dict) else ():
        if step in ("*", key):
            for path, value in _values_at(item, *rest) if rest else [((), item)]:
                yield (key, *path), value


class Layers:
    """The settings of several files, weakest first."""

    def __init__(self, files: Iterable[tuple[str, str, list[Setting]]]) -> None:
        """Each file comes as its path, its scope and its settings."""
        self._files = list(files)

    def within(self, *scopes: str) -> "Layers":
        return Layers((path, scope, settings) for path, scope, settings in self._files if scope in scopes)

    def each(self, key: str) -> list[Setting]:
        """For a setting that adds up."""
        return [
            replace(one, path=path, scope=scope)
            for path, scope, settings in self._files
            for one in settings
            if one.key == key
        ]

    def by_name(self, key: str) -> dict[str, Setting]:
        """For each name, the strongest file's."""
        return {one.name: one for one in self.each(key)}

    def deciding(self, key: str) -> Setting | None:
        return self.by_name(key).get("")

    def switched(self, key: str, *, on: bool) -> Setting | None:
        """The deciding setting, if it is that way."""
        setting = self.deciding(key)
        return setting if setting and bool(setting.value) == on else None
