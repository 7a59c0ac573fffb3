"""Describe what a TOML value may be, and refuse one that is not so. `keys` says which shape each setting has."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from subagentd.catalog import CATALOG
from subagentd.formats.document import Fault, KeyPath, Replacement, excerpt
from subagentd.formats.plain import kind_of
from subagentd.hostkit.fields import Fields
from subagentd.hostkit.spelling import letters, near_miss, one_of

RELEASE = f"{CATALOG['codex'].title} {CATALOG['codex'].version}"
"""For messages that another version may make untrue."""

Quote = Callable[[str], str]
"""How a message shows a key that the author chose: `cite` or `excerpt`."""

_LONGEST_LABEL = 40


class Shape(Struct, frozen=True):
    wanted: str
    """In words, to follow "Make it"."""
    types: tuple[type, ...]
    choices: tuple[str, ...] = ()
    may_be_empty: bool = True
    bounds: range = range(-(2**63), 2**63)
    keys: Mapping[str, "Shape"] = {}
    each: "Shape | None" = None
    """The shape of a list's items, or of a table's entries that are not in `keys`."""
    required: tuple[str, ...] = ()
    exclusive: tuple[str, ...] = ()
    """Keys of which a table may have only one."""


def choice(*choices: str) -> Shape:
    return Shape(one_of(choices), (str,), choices)


def table(each: Shape | None = None, /, **keys: Shape) -> Shape:
    return Shape("a table", (dict,), keys=keys, each=each)


def check_shapes(fields: Fields, shapes: Mapping[str, Shape], quote: Quote) -> None:
    """Refuse the file for each value that does not have its key's shape. Unknown keys are left to the caller."""
    for key, value in fields.data.items():
        if shape := shapes.get(key):
            _check(fields, (key,), value, shape, quote)


def label(path: KeyPath, quote: Quote) -> str:
    keys = [step for step in path if isinstance(step, str)]
    dotted = ".".join(keys)
    if len(keys) == 1:
        name = f"`{dotted}`"
    else:
        name = quote(dotted) if len(dotted) <= _LONGEST_LABEL else f"{quote(keys[-1])} under `{keys[0]}`"
    return f"An item of {name}" if isinstance(path[-1], int) else name


def _check(fields: Fields, path: KeyPath, value: Any, shape: Shape, quote: Quote) -> None:
    if problem := _problem(value, shape):
        fields.refuse(path, f"{label(path, quote)} {problem}", f"Make it {shape.wanted}")
    elif isinstance(value, str) and shape.choices and value not in shape.choices:
        _refuse_choice(fields, path, value, shape, quote)
    elif isinstance(value, list) and shape.each:
        for index, item in enumerate(value):
            _check(fields, (*path, index), item, shape.each, quote)
    elif isinstance(value, dict):
        for key, item in value.items():
            if inner := shape.keys.get(key, shape.each):
                _check(fields, (*path, key), item, inner, quote)


def _problem(value: Any, shape: Shape) -> str | None:
    if type(value) not in shape.types:
        return "is a table" if isinstance(value, dict) else f"is {kind_of(value)}"
    if type(value) is int and value not in shape.bounds:
        return "is out of range"
    if value in ("", {}) and not shape.may_be_empty:
        return "is empty"
    if not isinstance(value, dict):
        return None
    if missing := [key for key in shape.required if key not in value]:
        return f"has no `{missing[0]}`"
    given = [f"`{key}`" for key in shape.exclusive if key in value]
    return f"has both {' and '.join(given)}" if len(given) > 1 else None


def _refuse_choice(fields: Fields, path: KeyPath, value: str, shape: Shape, quote: Quote) -> None:
    meant, span = near_miss(value, shape.choices), fields.document.value_spans.get(path)
    # Only another spelling of the same word is fixed. A likely typo is suggested, since values can grant rights.
    is_plain = meant and letters(meant) == letters(value)
    fix = Replacement(f"Write `{meant}`", span, f'"{meant}"') if span and is_plain else None
    cause = f"{excerpt(value)} is not a value of {label(path, quote)} in {RELEASE}"
    remedy = f"Write `{meant}`, if you meant that" if meant else f"Use {shape.wanted}"
    fields.report.refuse(Fault("invalid-field", cause, remedy, fields.span(path), fix))
