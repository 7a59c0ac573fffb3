"""The JSON reader that all hosts share: comments and commas, causes and places of faults, spans, and secrecy."""

import json
import math
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Struct

from subagentd import limits
from subagentd.formats import json_data, json_spans
from subagentd.formats.document import Fault

TEXTS = st.text('ab"\\/*,:[]{} \né🔎', max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=10,
)
SCRAPS = st.lists(st.sampled_from([*'{}[]:,"\\/*\n é1', '"a"', "//", "/*", "*/", "\\ud83d", "null"])).map("".join)


class Inner(Struct):
    names: list[str] = []


class Shape(Struct):
    inner: Inner | None = None
    flags: dict[str, bool] = {}


def lenient(text, shape=Any):
    return json_data.load(json_data.strict(text, comments=True, trailing_commas=True), shape)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('// é\r\n{"a": /* , */ 1, // end\n}', {"a": 1}),
        ('{"url": "http://x /* y */ ,}", "path": "c:\\\\"} // "', {"url": "http://x /* y */ ,}", "path": "c:\\"}),
        ("[1, /* last */ ]/***/", [1]),
        ('{"a": 1, "a": 2}', {"a": 2}),
        ('["\\ud83d", "\\udd0e\\ud83d\\udd0e", "\\\\ud83d"]', ["\ufffd", "\ufffd🔎", "\\ud83d"]),
        ("[1e999]", [math.inf]),
    ],
)
def test_what_loads(text, value):
    assert lenient(text) == value


@pytest.mark.parametrize(
    ("text", "cause", "culprit"),
    [
        ('{"é🔎": 1 "b": 2}', "not valid JSON", '"b": 2}'),
        ('{"a": 1,\n}', "no comma after", ",\n}"),
        ('{"a": 1 // why\n}', "no comments", "// why\n}"),
        ("{} // why", "no comments", "// why"),
        ("{} é", "not valid JSON", "é"),
        ("{} /* open", "never closed", "/* open"),
        ("{'a': 1}", "double quotes", "'a': 1}"),
        ('{"a": “b”}', "double quotes", "“b”}"),
        ('{"a": "c:\\dir"}', "backslash", 'dir"}'),
        ('{\n<<<<<<< HEAD\n"a": 1}', "merge conflict", '<<<<<<< HEAD\n"a": 1}'),
        ('{"a": [1', "ends before", ""),
        ('{"flags": 1, oops}', "not valid JSON", "oops}"),
    ],
)
def test_a_syntax_fault_has_its_cause_and_place(text, cause, culprit):
    fault = json_data.load(text, Shape)
    assert (fault.code, cause in fault.cause, text[fault.span[0] :]) == ("syntax", True, culprit)


@pytest.mark.parametrize("text", ["[,]", "{,}", "[1,,]", "{} /*/"])
def test_leniency_has_limits(text):
    assert lenient(text).code == "syntax"


@pytest.mark.parametrize(
    ("text", "culprit"),
    [
        ('{"inner": {"names": ["a", {"SECRET": 1}]}}', '{"SECRET": 1}'),
        ('{"inner": "SECRET"}', '"SECRET"'),
        ('{"flags": {"SECRET": "SECRET"}}', '{"SECRET": "SECRET"}'),
        (' ["SECRET"]', "["),
    ],
)
def test_a_wrong_shape_is_placed_and_not_quoted(text, culprit):
    fault = json_data.load(text, Shape)
    assert (fault.code, text[slice(*fault.span)], "SECRET" in repr(fault)) == ("invalid-field", culprit, False)


def test_only_the_declared_keys_are_built():
    assert lenient('{"token": "SECRET", "inner": {"names": ["a"], "key": "SECRET"}}', Shape) == Shape(Inner(["a"]))


def test_limits_apply_to_the_wanted_keys_only():
    deep, wide = "[" * limits.DATA_DEPTH + "]" * limits.DATA_DEPTH, json.dumps([0] * (limits.DATA_NODES + 1))
    text = f'{{"deep": {deep}, "wide": {wide}, "small": 1}}'
    assert [json_spans.scan(text, [key]).code for key in ("deep", "wide")] == ["too-large"] * 2
    assert list(json_spans.scan(text, ["small"]).value_spans) == [("small",)]
    assert json_data.load("[" * 100_000, Any).code == "too-large"


def test_spans_skip_comments_and_follow_the_last_of_a_repeated_key():
    text = '{"a": 0, /* "a": 1 */ "\\u0061" /* : */ : [2, // ,\n 3,]}'
    document = json_spans.scan(text, ["a"])
    assert text[slice(*document.key_spans["a",])] == '"\\u0061"'
    assert text[slice(*document.value_spans["a", 1])] == "3"


def walk(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, item in items:
        yield (*path, step), item
        yield from walk(item, (*path, step))


@given(st.dictionaries(TEXTS, VALUES, max_size=3), st.sampled_from([None, 1]), st.booleans())
def test_any_json_loads_unchanged_and_each_span_is_its_value(data, indent, escaped):
    text = json.dumps(data, indent=indent, ensure_ascii=escaped)
    assert lenient(text) == data
    document = json_spans.scan(text, data)
    assert {path: json.loads(text[slice(*span)]) for path, span in document.value_spans.items()} == dict(walk(data))
    assert all(json.loads(text[slice(*span)]) == path[-1] for path, span in document.key_spans.items())


@given(SCRAPS)
def test_any_text_keeps_its_offsets_and_gives_a_value_or_a_fault(text):
    assert len(json_data.strict(text, comments=True, trailing_commas=True)) == len(text)
    result = lenient(text, Shape)
    assert isinstance(result, Shape) or (
        isinstance(result, Fault) and 0 <= result.span[0] <= result.span[1] <= len(text)
    )
