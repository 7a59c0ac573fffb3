"""What a YAML scalar means to Copilot CLI. It differs from YAML 1.2 on tags, and on how numbers are written."""

import math
from typing import Any

from subagentd.formats import regex
from subagentd.formats.document import excerpt
from subagentd.formats.yaml.scalars import ScalarError, read_1_2

_TYPES = {"null": (type(None),), "bool": (bool,), "int": (int,), "float": (int, float)}
_LEADING_ZERO = regex.deferred(r"[-+]?0[0-9]+")
_BASED = regex.deferred(r"[-+]?0(?:b[01]{1,128}|o[0-7]{1,42}|x[0-9a-fA-F]{1,32})")


def read_scalar(text: str, tag: str | None, bare: bool) -> Any:
    """A tag of the author's own is passed over, so `!important` alone is null."""
    if tag is None or tag.startswith("!"):
        return _untagged(text) if bare else text
    kind = tag.removeprefix("tag:yaml.org,2002:")
    if kind not in _TYPES:
        return text
    if type(value := _untagged(text)) not in _TYPES[kind]:
        raise ScalarError(f"{excerpt(text)} is tagged as a YAML {kind}, and is not a valid one", raises=False)
    return value


def _untagged(text: str) -> Any:
    if _BASED.fullmatch(text):
        return int(text, 0)
    value = text if _LEADING_ZERO.fullmatch(text) else read_1_2(text, None, True)
    overflows = isinstance(value, float) and math.isinf(value) and text[-1].isdigit()
    return text if overflows else value
