"""What the real Messages API rejects. Model and field names are read from the installed SDK."""

import base64
import io
import json
import re
from typing import get_args

from anthropic import types
from anthropic._constants import ANTHROPIC_API_VERSION
from anthropic.types import message_create_params
from anthropic.types.beta import message_create_params as beta_create_params
from jsonschema import Draft202012Validator, SchemaError
from PIL import Image

from tests.support.messages_replies import Failure
from tests.support.messages_request import Request, blocks_of

MODELS = get_args(get_args(types.Model)[0])
OLD_VERSION = "2023-06-01"
VERSIONS = (ANTHROPIC_API_VERSION, OLD_VERSION)
MOST_BYTES = 32 * 2**20
MOST_OUTPUT_TOKENS = 128_000
MOST_CACHE_MARKS = 4
MOST_IMAGES = 100
MANY_IMAGES = 20
MOST_IMAGE_BYTES = 5 * 2**20

_SENT_AS_HEADERS = {"betas", "user_profile_id", "workspace_id"}
_FIELDS = {*message_create_params.MessageCreateParamsStreaming.__annotations__} - _SENT_AS_HEADERS
_BETA_FIELDS = {*beta_create_params.MessageCreateParamsStreaming.__annotations__} - _SENT_AS_HEADERS
_OLD_FIELDS = {"temperature", "top_p", "top_k"}
_BLOCKS = {
    "text": (types.TextBlockParam, ("text",)),
    "image": (types.ImageBlockParam, ("source",)),
    "document": (types.DocumentBlockParam, ("source",)),
    "tool_use": (types.ToolUseBlockParam, ("id", "name", "input")),
    "tool_result": (types.ToolResultBlockParam, ("tool_use_id",)),
    "thinking": (types.ThinkingBlockParam, ("thinking", "signature")),
    "redacted_thinking": (types.RedactedThinkingBlockParam, ("data",)),
}
_ONLY_FROM = {"tool_use": "assistant", "thinking": "assistant", "tool_result": "user", "image": "user"}
_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")


class Rejected(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.failure = Failure(status, message)


def admit(path, headers, raw, *, key, models):
    """The request, or `Rejected`."""
    _require(path.partition("?")[0] == "/v1/messages", "Not found", 404)
    has_key = headers.get("x-api-key") == key or headers.get("authorization") == f"Bearer {key}"
    _require(has_key, "invalid x-api-key", 401)
    _require("anthropic-version" in headers, "anthropic-version: header is required")
    _require(headers["anthropic-version"] in VERSIONS, "anthropic-version: not a valid version")
    _require(len(raw) <= MOST_BYTES, "Request exceeds the maximum allowed number of bytes.", 413)
    request = Request(path, headers, _parse(raw))
    try:
        _check_top_level(request, models)
        _check_tools(request)
        _check_messages(request)
        _check_tool_pairs(request)
        _check_thinking(request)
        _check_cache_marks(request)
        _check_images(request)
    except (AttributeError, KeyError, TypeError) as error:
        raise Rejected(f"Input has the wrong shape: {error!r}") from error
    return request


def _require(holds, message, status=400):
    if not holds:
        raise Rejected(message, status)


def _parse(raw):
    try:
        body = json.loads(raw)
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeEncodeError:
        raise Rejected("The request body is not valid JSON: no low surrogate in string") from None
    except ValueError as error:
        raise Rejected(f"The request body is not valid JSON: {error}") from None
    return body


def _is_beta(request):
    return "anthropic-beta" in request.headers


def _check_fields(value, where, required, allowed):
    for name in required:
        _require(name in value, f"{where}{name}: Field required")
    for name in value:
        _require(name in allowed, f"{where}{name}: Extra inputs are not permitted")


def _check_top_level(request, models):
    body = request.body
    allowed = _BETA_FIELDS if _is_beta(request) else _FIELDS
    if request.headers["anthropic-version"] == OLD_VERSION:
        allowed = allowed | _OLD_FIELDS
    _check_fields(body, "", ("model", "max_tokens", "messages"), allowed)
    _require(body["model"] in models, f"model: {body['model']}", 404)
    _require(type(body["max_tokens"]) is int, "max_tokens: Input should be a valid integer")
    _require(
        0 <= body["max_tokens"] <= MOST_OUTPUT_TOKENS, f"max_tokens: {body['max_tokens']} is out of range"
    )
    if not isinstance(body.get("system", ""), str):
        for index, block in enumerate(body["system"]):
            _require(block["type"] == "text", f"system.{index}.type: Input should be 'text'")
            _check_block(request, block, f"system.{index}", "system")


def _check_tools(request):
    for index, tool in enumerate(request.body.get("tools", ())):
        if tool.get("type") not in (None, "custom"):
            continue
        where = f"tools.{index}.custom."
        allowed = tool if _is_beta(request) else types.ToolParam.__annotations__
        _check_fields(tool, where, ("name", "input_schema"), allowed)
        _require(
            _NAME.fullmatch(tool["name"]), f"{where}name: String should match pattern '^{_NAME.pattern}$'"
        )
        schema = tool["input_schema"]
        _require(schema.get("type") == "object", f"{where}input_schema.type: Input should be 'object'")
        _require(
            not {"oneOf", "allOf", "anyOf"} & schema.keys(),
            f"{where}input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level",
        )
        try:
            Draft202012Validator.check_schema(schema)
        except SchemaError as error:
            raise Rejected(f"{where}input_schema: JSON schema is invalid: {error.message}") from None
    _require(len(set(request.tool_names)) == len(request.tool_names), "tools: Tool names must be unique.")


def _check_messages(request):
    _require(request.messages, "messages: at least one message is required")
    for index, message in enumerate(request.messages):
        where = f"messages.{index}"
        _check_fields(
            message, f"{where}.", ("role", "content"), message if _is_beta(request) else ("role", "content")
        )
        _require(message["role"] in ("user", "assistant", "system"), f"{where}.role: Unexpected role")
        if message["role"] != "system":
            _require(message["content"], f"{where}: all messages must have non-empty content")
        for position, block in enumerate(blocks_of(message["content"])):
            _check_block(request, block, f"{where}.content.{position}", message["role"])
    _require(
        request.messages[-1]["role"] != "assistant",
        "This model does not support assistant message prefill. End the conversation with a user message.",
    )


def _check_block(request, block, where, role):
    kind = block["type"]
    if kind not in _BLOCKS:
        _require(_is_beta(request), f"{where}: Input tag '{kind}' does not match any of the expected tags")
        return
    shape, required = _BLOCKS[kind]
    _check_fields(block, f"{where}.{kind}.", required, block if _is_beta(request) else shape.__annotations__)
    _require(_ONLY_FROM.get(kind, role) == role, f"{where}: `{kind}` blocks cannot be in `{role}` messages")
    if kind == "text":
        _require(block["text"], f"{where}: text content blocks must be non-empty")
        _require(block["text"].strip(), f"{where}: text content blocks must contain non-whitespace text")
    if kind == "tool_use":
        _require(
            isinstance(block["input"], dict), f"{where}.tool_use.input: Input should be a valid dictionary"
        )
    if kind == "tool_result":
        content = block.get("content")
        if block.get("is_error"):
            _require(content, f"{where}.tool_result: content cannot be empty if `is_error` is true")
            _require(
                all(inner["type"] == "text" for inner in blocks_of(content)),
                f"{where}.tool_result: all content must be type `text` if `is_error` is true",
            )
        for position, inner in enumerate(content if isinstance(content, list) else ()):
            _check_block(request, inner, f"{where}.tool_result.content.{position}", role)


def _check_tool_pairs(request):
    awaited, seen = [], set()
    for index, message in enumerate(request.messages):
        blocks = blocks_of(message["content"])
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        for tool_use_id in answered:
            _require(
                tool_use_id in awaited,
                f"messages.{index}: unexpected `tool_use_id` found in `tool_result` blocks: {tool_use_id}. "
                "Each `tool_result` block must have a `tool_use` block in the previous message.",
            )
        _require(
            len(set(answered)) == len(answered), f"messages.{index}: each tool_use must have a single result"
        )
        leading = {block.get("tool_use_id") for block in blocks[: len(awaited)]}
        _require(
            leading == set(awaited),
            f"messages.{index - 1}: `tool_use` ids were found without `tool_result` blocks right after: "
            + ", ".join(sorted(set(awaited) - leading)),
        )
        awaited = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for tool_use_id in awaited:
            _require(tool_use_id not in seen, f"messages.{index}: `tool_use` ids must be unique")
            seen.add(tool_use_id)


def _check_thinking(request):
    binding = request.body.get("thinking", {}).get("block_binding") or {}
    if binding.get("prefix_mismatch_behavior") == "drop_block":
        return
    for index, message in enumerate(request.messages):
        for position, block in enumerate(blocks_of(message["content"])):
            _require(
                block["type"] != "thinking" or block["signature"] == request.signature(before=index),
                f"messages.{index}.content.{position}: Invalid `signature` in `thinking` block. "
                "The block is bound to a different conversation.",
            )


def _check_cache_marks(request):
    marks = sum(bool(holder.get("cache_control")) for holder in (request.body, *request.blocks()))
    _require(
        marks <= MOST_CACHE_MARKS,
        f"A maximum of {MOST_CACHE_MARKS} blocks with cache_control may be provided. Found {marks}.",
    )


def _check_images(request):
    sources = [image["source"] for image in request.images]
    _require(len(sources) <= MOST_IMAGES, f"too much media: {len(sources)} images > {MOST_IMAGES}")
    longest = 2000 if len(sources) > MANY_IMAGES else 8000
    for source in (source for source in sources if source["type"] == "base64"):
        _require(len(source["data"]) <= MOST_IMAGE_BYTES, "image exceeds 5 MB maximum")
        try:
            image = Image.open(io.BytesIO(base64.b64decode(source["data"], validate=True)))
        except (OSError, ValueError):
            raise Rejected("Could not process image") from None
        _require(
            image.get_format_mimetype() == source["media_type"],
            f"Image does not match the provided media type {source['media_type']}",
        )
        _require(max(image.size) <= longest, f"image dimensions exceed max allowed size: {longest} pixels")
