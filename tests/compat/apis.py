"""The least of each model API that the tools accept. A reply is one JSON object, or a list of events to stream."""

import json
import re

_DONE = "Done."


class Api:
    def tools(self, request):
        """The names of those that a request offers."""
        raise NotImplementedError

    def reply(self, request, calls):
        """`calls` are (id, name, arguments). Without any, the reply ends the turn."""
        raise NotImplementedError


class Anthropic(Api):
    def tools(self, request):
        return [tool["name"] for tool in request.get("tools", ())]

    def reply(self, request, calls):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{calls[0][0] if calls else 'end'}", "type": "message", "role": "assistant"}
        message |= {"model": request.get("model"), "content": [], "usage": usage}
        if not request.get("stream"):
            return message | usage | {"content": [{"type": "text", "text": _DONE}], "stop_reason": "end_turn"}
        blocks = [
            (
                {"type": "tool_use", "id": key, "name": name, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
            )
            for key, name, arguments in calls
        ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": _DONE})]
        events = [{"type": "message_start", "message": message}]
        for index, (block, delta) in enumerate(blocks):
            events += [
                {"type": "content_block_start", "index": index, "content_block": block},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        stop = {"stop_reason": "tool_use" if calls else "end_turn"}
        return [*events, {"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]


class ChatCompletions(Api):
    def tools(self, request):
        return [tool[tool["type"]]["name"] for tool in request.get("tools") or ()]

    def reply(self, request, calls):
        message = {"role": "assistant", "content": None if calls else _DONE}
        if calls:
            message["tool_calls"] = [
                {"index": index, "id": key, "type": "function", "function": {"name": name, "arguments": json.dumps(of)}}
                for index, (key, name, of) in enumerate(calls)
            ]
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        reply = {"id": "reply", "created": 1, "model": request.get("model"), "usage": usage}
        end = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
        if not request.get("stream"):
            return reply | {"object": "chat.completion", "choices": [end | {"message": message}]}
        choices = ({"index": 0, "delta": message}, end | {"delta": {}})
        return [reply | {"object": "chat.completion.chunk", "choices": [choice]} for choice in choices]


class Responses(Api):
    def tools(self, request):
        """They nest in namespaces, and some are only headings in the description of `exec`."""
        names = []
        for tool in [*request.get("tools", ()), *(one for item in request.get("input", ()) for one in _inner(item))]:
            names += [tool.get("name", tool["type"]), *self.tools({"tools": _inner(tool)})]
            if tool.get("name") == "exec":
                names += re.findall(r"^#+ `(\w+)`", tool["description"], re.MULTILINE)
        return names

    def reply(self, request, calls):
        items = [
            {"type": "function_call", "call_id": key, "arguments": json.dumps(arguments)}
            | dict(zip(("namespace", "name"), name.split("."), strict=True))
            for key, name, arguments in calls
        ] or [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": _DONE}]}]
        return [
            {"type": "response.created", "response": {"id": "reply"}},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": {"id": "reply"}},
        ]


def _inner(item):
    return item.get("tools", ())


class GenerateContent(Api):
    def tools(self, request):
        return [one["name"] for tool in request.get("tools", ()) for one in tool.get("functionDeclarations", ())]

    def reply(self, request, calls):
        parts = [{"functionCall": {"id": key, "name": name, "args": arguments}} for key, name, arguments in calls]
        candidate = {"content": {"role": "model", "parts": parts or [{"text": _DONE}]}, "finishReason": "STOP"}
        reply = {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 2}}
        return [reply] if self.tools(request) else reply
