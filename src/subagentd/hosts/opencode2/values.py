"""Check one definition's values, in either shape, and keep those that merge. A wrong value refuses the definition."""

from typing import Any

from msgspec.structs import replace

from subagentd.hostkit.parsing.models import IS_CLAUDE_ALIAS, is_claude_alias
from subagentd.hostkit.parsing.shapes import MAP, TEXT, TEXT_MAP, Mismatch, Shape, record
from subagentd.hostkit.parsing.unknown_keys import check_inner_keys, check_keys
from subagentd.hostkit.powers.written_limits import how_to_rewrite, read_limit
from subagentd.hosts.opencode2 import keys, rules
from subagentd.hosts.opencode2.layers import Layer
from subagentd.hosts.opencode_shared import rule_maps, shapes
from subagentd.hosts.opencode_shared.fields import OpenCodeFields
from subagentd.hosts.opencode_shared.rule_checks import Placed
from subagentd.hosts.opencode_shared.shapes import NEW_KEYS
from subagentd.model import Code

_REQUEST = Shape("a map with `headers` and `body`", (dict,), keys={"headers": TEXT_MAP, "body": MAP})
_SENT = tuple(_REQUEST.keys)
_NAME_PART = Shape("text that is not empty, without `#`", (str,), lambda text: text and "#" not in text)
_PROVIDER = Shape("text without `/` or `#`", (str,), lambda text: text and not {"/", "#"} & set(text))
_MODEL_MAP = replace(
    record({"providerID": _PROVIDER, "model": _NAME_PART}, {"variant": _NAME_PART}),
    wanted="`provider/model`, or a map with `providerID` and `model`",
)
_THEME_GREY = "#aaaaaa"


def read_layer(fields: OpenCodeFields, *, is_old: bool, is_mode: bool) -> Layer:
    prompt_key = "prompt" if is_old else "system"
    if fields.is_json and prompt_key in fields.data:
        fields.require((prompt_key,), fields.data[prompt_key], TEXT)
    values, placed = (_old_shape if is_old else _new_shape)(fields)
    _check_other_shape(fields, is_old=is_old)
    if fields.report.refused:
        return Layer({})
    if is_mode:
        shapes.make_primary(fields, values)
    return Layer.read(fields, values, placed, is_old=is_old)


def _new_shape(fields: OpenCodeFields) -> tuple[dict[str, Any], list[Placed]]:
    data = fields.data
    values = shapes.checked_values(fields, shapes.NEW_SHAPES | {"request": _REQUEST})
    if isinstance(request := values.get("request"), dict):
        values["request"] = {key: request[key] for key in _SENT if key in request}
        check_inner_keys(
            fields, ("request",), request, _SENT, "a key of `request`", "ignores it", "Move it into `body`"
        )
    if "model" in data and (model := _new_model(fields)):
        values["model"] = model
    if fields.is_json and "variant" in data:
        cause, remedy = "Under `agents` the variant is a part of `model`", "Write `provider/model#variant`"
        fields.warn_key(("variant",), "ignored-field", cause, "ignores this key", remedy)
    color = data.get("color")
    if isinstance(color, str) and (shapes.HEX_COLOR.fullmatch(color) or fields.is_placeholder(color)):
        values["color"] = color
    elif color is not None:
        code = shapes.NAMED_COLORS.get(str(color)[:9].lower())
        fields.reject(
            Mismatch(("color",), "`color` is not hexadecimal", shapes.WRITE_COLOR, code and f'"{code}"'), "warning"
        )
    placed = rules.read_rules(fields)
    check_keys(fields, keys.IN_NEW_SHAPE)
    return values, placed


def _new_model(fields: OpenCodeFields) -> str | None:
    model = fields.data["model"]
    if not isinstance(model, str):
        fields.require(("model",), model, _MODEL_MAP)
        if fields.report.refused:
            return None
        return _with_variant(f"{model['providerID']}/{model['model']}", model.get("variant"))
    if not (shapes.MODEL.fullmatch(model) or fields.is_placeholder(model)):
        fields.refuse(("model",), _model_fault(model), shapes.WRITE_MODEL)
    return model if fields.is_json or "#" in model else _with_variant(model, fields.data.get("variant"))


def _with_variant(model: str, variant: Any) -> str:
    return f"{model}#{variant}" if isinstance(variant, str) and _NAME_PART.accepts(variant) else model


def _model_fault(model: str) -> str:
    return IS_CLAUDE_ALIAS if is_claude_alias(model) else "`model` is not a provider and a model"


def _old_shape(fields: OpenCodeFields) -> tuple[dict[str, Any], list[Placed]]:
    old = shapes.checked_values(fields, shapes.SHAPES)
    _, placed = rule_maps.read_permission(fields, rules.TOOLS)
    check_keys(fields, keys.IN_OLD_SHAPE)
    if fields.report.refused:
        return {}, []
    values = {key: value for key, value in old.items() if key in ("description", "mode", "hidden", "steps", "color")}
    if "disable" in old:
        values["disabled"] = old["disable"]
    if values.get("color") in shapes.THEME_COLORS:
        values["color"] = _THEME_GREY
    if model := _old_model(fields, old.get("model", "")):
        values["model"] = _with_variant(model, old.get("variant"))
    others = {key: value for key, value in fields.data.items() if key in NEW_KEYS or key not in keys.KEYS.key_of}
    others.pop("name", None)
    others |= {key: fields.data[key] for key in ("reasoningEffort", "temperature", "top_p") if key in fields.data}
    if body := old.get("options", {}) | others:
        values["request"] = {"body": body}
    return values, placed


def _old_model(fields: OpenCodeFields, model: str) -> str | None:
    parts = shapes.MODEL.fullmatch(model)
    if not model or (parts and not parts["variant"]) or fields.is_placeholder(model):
        return model
    cause, remedy = _model_fault(model), shapes.WRITE_MODEL
    if parts:
        cause, remedy = "In version 1's shape, `model` takes no `#`", "Move what follows it to `variant`"
    fields.warn(("model",), "ignored-field", cause, "ignores the model", remedy)
    return None


def _check_other_shape(fields: OpenCodeFields, *, is_old: bool) -> None:
    """Each shape loses the keys of the other. Only a JSON entry can have the old shape and new keys."""
    data = fields.data
    if is_old:
        for key in filter(data.__contains__, NEW_KEYS):
            cause = f"`{key}` is read only under `agents`"
            code: Code = "unrestricted-tools" if read_limit(key, data[key]) else "ignored-field"
            fields.warn_key((key,), code, cause, "only sends it to the model's provider", "Move the entry there")
        return
    where = "under `agents`" if fields.is_json else f"beside `{next(filter(data.__contains__, NEW_KEYS), '')}`"
    for key in (key for key in keys.SUCCESSORS if key in data and (fields.is_json or key != "prompt")):
        cause = f"`{key}` is version 1's key, which is not read {where}"
        if read_limit(key, data[key]):
            remedy = how_to_rewrite(fields, key)
            if "permissions" in data:
                remedy = "Move its rules into `permissions`, where `bash` is `shell` and `write` is `edit`"
            fields.warn_key((key,), "unrestricted-tools", cause, "does not apply this limit", remedy)
        else:
            fields.warn_key((key,), "ignored-field", cause, "ignores it", f"Write it as `{keys.SUCCESSORS[key]}`")
