"""What a scalar means to js-yaml 3: the booleans of YAML 1.2, with the numbers and dates of 1.1."""

import datetime
import re
from typing import Any

from subagentd.formats import regex
from subagentd.formats.yaml.loader import Flavour
from subagentd.formats.yaml.respelling import as_js_yaml
from subagentd.formats.yaml.scalars import ScalarError, read_1_1, read_1_2

_TAG = "tag:yaml.org,2002:"
_TYPES = {"null": type(None), "bool": bool, "int": int, "float": int | float, "timestamp": datetime.date}
_LONGEST_NUMBER = 300  # beyond it, Python's floats overflow
_HYPHENS = regex.deferred(r"^ *+(?:-[ \t]++)++", re.MULTILINE)
_SIXTIES = r"(?::[0-5]?[0-9])++"
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_NUMBER_OR_DATE = regex.deferred(
    rf"(?P<int>[-+]?(?:0|0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]+|[1-9][0-9_]*(?:(?<!_){_SIXTIES})?))(?<!_)"
    rf"|(?P<float>[-+]?(?:0|[1-9][0-9_]*)(?:\.[0-9_]*)?{_EXPONENT}|\._*[0-9][0-9_]*{_EXPONENT})(?<!_)"
    rf"|(?P<sixties>[-+]?[0-9][0-9_]*{_SIXTIES}\.[0-9_]*)(?<!_)"
    r"|(?P<timestamp>[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{4}(?:-[0-9]{1,2}){2}(?:[Tt]|[ \t]+)[0-9]{1,2}(?::[0-9]{2}){2}"
    r"(?:\.[0-9]*)?(?:[ \t]*(?:Z|[-+][0-9]{1,2}(?::[0-9]{2})?))?)"
)


def _read_scalar(text: str, tag: str | None, bare: bool) -> Any:
    if tag is None:
        return _resolve(text) if bare else text
    if tag == "!":
        return text
    if (wanted := _TYPES.get(tag.removeprefix(_TAG))) is None:
        return read_1_1(text, tag, bare)
    if not isinstance(value := _resolve(text), wanted):
        raise ScalarError("This value is not of the type that its YAML tag names", raises=False)
    return value


def _resolve(text: str) -> Any:
    match = _NUMBER_OR_DATE.fullmatch(text) if len(text) < _LONGEST_NUMBER else None
    if match is None:  # with a digit, it could be a number of YAML 1.2 only, such as `089`
        return text if len(text) > len("-.inf") or any(map(str.isdigit, text)) else read_1_2(text, None, True)
    if match.lastgroup == "float":
        return float(text.replace("_", ""))
    try:
        return read_1_1(text, _TAG + ("float" if match["sixties"] else str(match.lastgroup)), True)
    except ScalarError:  # JavaScript makes a date even of the 45th of a month
        return datetime.date.min


def _respell(source: str) -> str:
    """Unlike later versions, it takes a tab between a hyphen and a key."""
    return as_js_yaml(_HYPHENS.sub(lambda hyphens: hyphens[0].replace("\t", " "), source))


FLAVOUR = Flavour(_read_scalar, unknown_tags=False, collection_keys=True, respell=_respell)
