"""What a YAML scalar means: `no` and `12:30` are text in 1.2, but a boolean and a number in 1.1."""

from collections.abc import Callable
from typing import Any

from yaml import ScalarNode
from yaml.constructor import ConstructorError, SafeConstructor
from yaml.resolver import Resolver

from subagentd.formats import regex
from subagentd.formats.document import excerpt

ScalarReader = Callable[[str, str | None, bool], Any]
"""Given the text, its tag, and whether it is written bare."""

_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {_TAG + name for name in ("null", "bool", "int", "float")}
_SCALAR_TAGS = {*_TYPED_TAGS, _TAG + "binary", _TAG + "timestamp"}
_LONGEST_NUMBER = 4300  # Python's own bound; converting more digits takes quadratic time

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = regex.deferred(
    r"(?P<decimal>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<float>[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<special>[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))"
)
_RESOLVER, _CONSTRUCTOR = Resolver(), SafeConstructor()


class ScalarError(Exception):
    def __init__(self, cause: str, raises: bool) -> None:
        self.cause = cause
        self.raises = raises


def read_1_2(text: str, tag: str | None, bare: bool) -> Any:
    if not (tag in _TYPED_TAGS or (bare and tag is None)):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if not (number := _NUMBER.fullmatch(text)):
        return text
    if number.lastgroup == "special":
        return float(text.replace(".", ""))
    if number.lastgroup == "based":
        return int(text, 0)
    return int(text) if number.lastgroup == "decimal" and len(text) < _LONGEST_NUMBER else float(text)


def read_1_1(text: str, tag: str | None, bare: bool) -> Any:
    if tag in (None, "!"):
        tag = _RESOLVER.resolve(ScalarNode, text, (bare, not bare))  # type: ignore[no-untyped-call]
    if tag == _TAG + "str":
        return text
    if tag not in _SCALAR_TAGS:
        raise ScalarError("This value is read as a YAML tag that is not allowed", raises=False)
    impossible = f"{excerpt(text)} is read as a YAML {tag.removeprefix(_TAG)}, and is not a valid one"
    if tag in _TYPED_TAGS and len(text) > _LONGEST_NUMBER:
        raise ScalarError(impossible, raises=True)
    try:
        return SafeConstructor.yaml_constructors[tag](_CONSTRUCTOR, ScalarNode(tag, text))
    except ConstructorError:
        raise ScalarError(impossible, raises=False) from None
    except (ValueError, LookupError, AttributeError, OverflowError):
        raise ScalarError(impossible, raises=True) from None
