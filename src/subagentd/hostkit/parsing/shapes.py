"""Describe what a value may be, and say how one falls short. What a host does about that is left to `Fields`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from subagentd.formats import regex
from subagentd.formats.document import KeyPath, cite, excerpt
from subagentd.formats.plain import kind_of
from subagentd.hostkit.parsing.spelling import if_you_meant, letters, near_miss, one_of
from subagentd.model import joined

Label = Callable[[KeyPath], str]
"""How a message names a value's place."""

_LONGEST_LABEL = 40
_NUMBER = regex.deferred(r"(?:0|[1-9][0-9]{0,8})(?:\.[0-9]{1,9})?")
_URL = regex.deferred(r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):(?P<slashes>[/\\]*+)(?P<authority>[^/\\?#]*)")
_HOST_AND_PORT = regex.deferred(r"(?:\[[0-9A-Fa-f:.]+\]|[^\s:<>\[\]^|]+)(?::0*+(?P<port>[0-9]{0,5}))?")
_YES_OR_NO = {
    **dict.fromkeys(("true", "yes", "on", "allow"), "true"),
    **dict.fromkeys(("false", "no", "off", "deny"), "false"),
}


class Shape(Struct, frozen=True):
    wanted: str
    """In words, to follow "Make it"."""
    types: tuple[type, ...]
    accepts: Callable[[Any], object] = lambda _value: True
    """A further test, of a value that has one of the types."""
    choices: tuple[str, ...] = ()
    keys: Mapping[str, "Shape"] = {}
    each: "Shape | None" = None
    """The shape of a list's items, or of a map's entries that are not in `keys`."""
    required: tuple[str, ...] = ()
    exclusive: tuple[str, ...] = ()
    """Keys of which a map may have only one."""
    variants: Mapping[str, "Shape"] = {}
    """What else a map must be, by its `type`."""


class Mismatch(Struct, frozen=True):
    path: KeyPath
    cause: str
    remedy: str
    correction: str | None = None
    """What to write in the value's place, where that is plain."""
    needs_quotes: bool = False


def choice(*choices: str) -> Shape:
    return Shape(one_of(choices), (str,), choices=choices)


def record(required: Mapping[str, Shape], optional: Mapping[str, Shape] = {}) -> Shape:
    wanted = "a map with " + joined(f"`{key}`" for key in required) if required else "a map"
    return Shape(wanted, (dict,), keys={**optional, **required}, required=tuple(required))


def by_type(variants: Mapping[str, Shape], common: Mapping[str, Shape] = {}) -> Shape:
    return replace(record({"type": choice(*variants)}, common), variants=variants)


def _is_url(value: str) -> bool:
    """As JavaScript parses one. Variables are not expanded first, so `${PORT}` is no port."""
    if not (url := _URL.match(value.strip())):
        return False
    needs_host = url["scheme"].lower() in ("http", "https", "ws", "wss", "ftp")
    if not (needs_host or (url["slashes"] == "//" and url["authority"])):
        return True
    address = _HOST_AND_PORT.fullmatch(url["authority"].rpartition("@")[2])
    return address is not None and int(address["port"] or 0) < 2**16


TEXT = Shape("text", (str,))
FILLED_TEXT = Shape("text that is not empty", (str,), bool)
URL = Shape("an absolute URL", (str,), _is_url)
TEXTS = Shape("a list of text", (list,), each=TEXT)
FLAG = Shape("`true` or `false`, without quotes", (bool,), choices=("true", "false"))
COUNT = Shape("a whole number from 1", (int, float), lambda value: value >= 1 and value % 1 == 0)
POSITIVE = Shape("a number above 0", (int, float), lambda value: value > 0)
NAMES = Shape("a list, or text with commas", (str, list))
LIST = Shape("a list", (list,))
MAP = Shape("a map", (dict,))
TEXT_MAP = Shape("a map of text", (dict,), each=TEXT)


def label(path: KeyPath, quote: Callable[[str], str] = cite) -> str:
    """`quote` shows the keys that the author chose."""
    keys = [step for step in path if isinstance(step, str)]
    dotted = ".".join(keys)
    if len(keys) == 1:
        name = f"`{dotted}`"
    else:
        name = quote(dotted) if len(dotted) <= _LONGEST_LABEL else f"{quote(keys[-1])} under `{keys[0]}`"
    return f"An item of {name}" if isinstance(path[-1], int) else name


def mismatches(path: KeyPath, value: Any, shape: Shape, label: Label = label) -> Iterator[Mismatch]:
    """At any depth. A value below the top level is never quoted, since it may be a secret."""
    if type(value) not in shape.types:
        yield _wrong_type(path, value, shape, label(path))
    elif problem := _problem(value, shape):
        yield Mismatch(path, f"{label(path)} {problem}", f"Make it {shape.wanted}")
    elif isinstance(value, str) and shape.choices and value not in shape.choices:
        meant = near_miss(value, shape.choices)
        cause = (
            f"{label(path)} cannot have this value" if path[1:] else f"{excerpt(value)} is not a value of {label(path)}"
        )
        remedy = if_you_meant(meant) if meant else f"Use {shape.wanted}"
        # Only another spelling of the same word is fixed. A likely typo is suggested, since values can grant rights.
        yield Mismatch(path, cause, remedy, meant if meant and letters(meant) == letters(value) else None)
    elif isinstance(value, list) and shape.each:
        for at, item in enumerate(value):
            yield from mismatches((*path, at), item, shape.each, label)
    elif isinstance(value, dict):
        for key in (key for key in shape.required if key not in value):
            remedy = f"Add it, as {shape.keys[key].wanted}" if key in shape.keys else f"Make it {shape.wanted}"
            yield Mismatch(path, f"{label(path)} has no `{key}`", remedy)
        for key, item in value.items():
            if inner := shape.keys.get(key, shape.each):
                yield from mismatches((*path, key), item, inner, label)
        if isinstance(kind := value.get("type"), str) and kind in shape.variants:
            yield from mismatches(path, value, shape.variants[kind], label)


def _wrong_type(path: KeyPath, value: Any, shape: Shape, subject: str) -> Mismatch:
    if shape.types == (str,) and not shape.choices and not isinstance(value, list | dict | None):
        return Mismatch(path, f"{subject} is {kind_of(value)}, not text", "Put it in quotes", needs_quotes=True)
    if isinstance(value, str) and int in shape.types and _NUMBER.fullmatch(value):
        number = float(value) if "." in value else int(value)
        if type(number) in shape.types and shape.accepts(number):
            return Mismatch(path, f"{subject} is text, not a number", "Remove the quotes", value)
    flag = _YES_OR_NO.get(value[:9].lower()) if isinstance(value, str) and bool in shape.types else None
    return Mismatch(path, f"{subject} is {kind_of(value)}", f"Make it {shape.wanted}", flag)


def _problem(value: Any, shape: Shape) -> str | None:
    if not shape.accepts(value):
        is_number = isinstance(value, int | float)
        return "is empty" if value in ("", [], {}) else "is out of range" if is_number else "is not valid"
    given = [f"`{key}`" for key in shape.exclusive if isinstance(value, dict) and key in value]
    return f"has both {' and '.join(given)}" if len(given) > 1 else None
