"""A scripted reply as the Messages API would send it: one message, or the events of a stream."""

import json
import uuid

from tests.support.messages_request import tokens_in

PIECE = 12
"""Characters a delta: few enough to cut through keys, values and escapes."""


def message_for(reply, request, input_usage):
    content = [_identified(block, request) for block in reply.blocks]
    has_calls = any(block["type"] == "tool_use" for block in content)
    usage = input_usage | {"output_tokens": max(1, sum(map(tokens_in, content)))}
    return {
        "id": f"msg_{uuid.uuid4().hex[:24]}",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": content,
        "stop_reason": reply.stop_reason or ("tool_use" if has_calls else "end_turn"),
        "stop_sequence": None,
        "usage": usage if reply.usage is None else dict.fromkeys(usage, 0) | reply.usage,
    }


def _identified(block, request):
    if block["type"] == "tool_use":
        return block | {"id": f"toolu_{uuid.uuid4().hex[:24]}"}
    if block["type"] == "thinking":
        return block | {"signature": request.signature()}
    return block


def events_of(message):
    opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    yield {"type": "ping"}
    for index, block in enumerate(message["content"]):
        is_cut = message["stop_reason"] == "max_tokens" and index == len(message["content"]) - 1
        empty, deltas = _taken_apart(block, is_cut)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
        "usage": message["usage"],
    }
    yield {"type": "message_stop"}


def _taken_apart(block, is_cut):
    if block["type"] == "text":
        return {"text": ""}, _deltas("text_delta", "text", block["text"])
    if block["type"] == "thinking":
        signed = [] if is_cut else [{"type": "signature_delta", "signature": block["signature"]}]
        return {"thinking": "", "signature": ""}, _deltas(
            "thinking_delta", "thinking", block["thinking"]
        ) + signed
    whole = json.dumps(block["input"]) if block["input"] else ""
    pieces = _deltas("input_json_delta", "partial_json", whole[: len(whole) // 2] if is_cut else whole)
    return {"input": {}}, [{"type": "input_json_delta", "partial_json": ""}, *pieces]


def _deltas(kind, key, text):
    # Long texts come in longer pieces, because the SDK parses a call's input anew at each one.
    size = max(PIECE, len(text) // 20)
    return [{"type": kind, key: text[start : start + size]} for start in range(0, len(text), size)]


def framed(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
