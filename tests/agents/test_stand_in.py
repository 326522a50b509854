"""Every other test of a back end is only as strict as the stand-in."""

import base64
import io
import json

import anthropic
import httpx2
import pytest
from PIL import Image

from tests.support.messages_api import MessagesApi, call, fail, say

TOOL = {"name": "look", "input_schema": {"type": "object"}}
USE = {"type": "tool_use", "id": "t1", "name": "look", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "t1", "content": "Seen."}
TEXT = {"type": "text", "text": "Hello"}
BODY = {"model": "claude-sonnet-5-6", "max_tokens": 100, "messages": [{"role": "user", "content": "Hello"}]}
HEADERS = {"x-api-key": MessagesApi.key, "anthropic-version": "2026-10-21"}


def talk(*contents):
    roles = ("user", "assistant")
    return {"messages": [{"role": roles[n % 2], "content": content} for n, content in enumerate(contents)]}


def image(width, media_type="image/png"):
    data = io.BytesIO()
    Image.new("1", (width, 1)).save(data, "PNG")
    encoded = base64.b64encode(data.getvalue()).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": encoded}}


def post(api, changes, headers=HEADERS, path="/v1/messages"):
    body = {key: value for key, value in (BODY | changes).items() if value is not None}
    return httpx2.post(api.url + path, content=json.dumps(body), headers=headers)


def client_of(api):
    return anthropic.Anthropic(api_key=api.key, base_url=api.url, max_retries=0)


def test_a_stream_carries_what_a_plain_reply_does():
    reply = say("Let me look.") + call("look", at='a "quoted" café', deep={"list": [1, 2]})
    with MessagesApi([reply, reply]) as api, client_of(api) as client:
        plain = client.messages.create(**BODY, tools=[TOOL])
        with client.messages.stream(**BODY, tools=[TOOL]) as stream:
            pieces = [event for event in stream if event.type == "input_json"]
            streamed = stream.get_final_message()

    assert len(pieces) > 3
    for message in (plain, streamed):
        assert (message.content[0].text, message.stop_reason) == ("Let me look.", "tool_use")
        assert message.content[1].input == {"at": 'a "quoted" café', "deep": {"list": [1, 2]}}
    assert streamed.usage == plain.usage


@pytest.mark.parametrize(
    ("status", "raised"),
    [
        (402, anthropic.PaymentRequiredError),
        (429, anthropic.RateLimitError),
        (529, anthropic.OverloadedError),
    ],
)
def test_a_scripted_error_is_the_one_that_the_sdk_knows(status, raised):
    with (
        MessagesApi([fail(status, retry_after=7)]) as api,
        client_of(api) as client,
        pytest.raises(raised) as error,
    ):
        client.messages.create(**BODY)

    assert error.value.response.headers["retry-after"] == "7"
    assert api.rejections == []


@pytest.mark.parametrize(
    ("changes", "status", "why"),
    [
        ({"model": "claude-nobody"}, 404, "model"),
        ({"max_tokens": None}, 400, "max_tokens: Field required"),
        ({"temperature": 0}, 400, "Extra inputs"),
        ({"context_management": {}}, 400, "Extra inputs"),
        ({"messages": []}, 400, "at least one"),
        ({"messages": ["Hello"]}, 400, "Field required"),
        (talk([]), 400, "non-empty content"),
        (talk([TEXT | {"text": ""}]), 400, "non-empty"),
        (talk(" "), 400, "non-whitespace"),
        (talk([TEXT | {"parsed_output": None}]), 400, "Extra inputs"),
        (talk("\ud83d"), 400, "surrogate"),
        (talk("Hello", "Well"), 400, "prefill"),
        (talk("Hello", [USE], "And?"), 400, "without `tool_result`"),
        (talk("Hello", [USE], [TEXT, RESULT]), 400, "without `tool_result`"),
        (talk([RESULT]), 400, "unexpected `tool_use_id`"),
        (talk("Hello", [USE], [RESULT], [USE], [RESULT]), 400, "unique"),
        (talk("Hello", [USE], [RESULT | {"is_error": True, "content": [image(1)]}]), 400, "is_error"),
        (
            talk("Hello", [{"type": "thinking", "thinking": "", "signature": "x"}, TEXT], "So?"),
            400,
            "signature",
        ),
        ({"tools": [TOOL | {"name": "ui.click"}]}, 400, "pattern"),
        ({"tools": [TOOL, TOOL]}, 400, "unique"),
        ({"tools": [TOOL | {"input_schema": {"type": "array"}}]}, 400, "'object'"),
        ({"tools": [TOOL | {"input_schema": {"type": "object", "required": "at"}}]}, 400, "invalid"),
        (talk([TEXT | {"cache_control": {"type": "ephemeral"}}] * 5), 400, "maximum of 4"),
        (talk([image(8001)]), 400, "8000 pixels"),
        (talk([image(2001)] * 21), 400, "2000 pixels"),
        (talk([image(1, "image/jpeg")]), 400, "media type"),
    ],
)
def test_a_request_that_the_api_would_reject_is_rejected(changes, status, why):
    with MessagesApi([say("Hi")]) as api:
        response = post(api, changes)

    assert (response.status_code, response.json()["type"], api.requests) == (status, "error", [])
    assert api.rejections == [response.json()["error"]["message"]]
    assert why in api.rejections[0]


@pytest.mark.parametrize(
    ("headers", "kind"),
    [
        (HEADERS | {"x-api-key": "wrong"}, "authentication_error"),
        ({"x-api-key": MessagesApi.key}, "invalid_request_error"),
    ],
)
def test_a_key_and_a_version_are_required(headers, kind):
    with MessagesApi([say("Hi")]) as api:
        assert post(api, {}, headers).json()["error"]["type"] == kind


def test_a_beta_client_on_the_old_version_may_send_its_fields():
    headers = HEADERS | {"anthropic-beta": "context-management-2025-06-27", "anthropic-version": "2023-06-01"}
    with MessagesApi([say("Hi")]) as api:
        response = post(api, {"context_management": {}, "temperature": 1}, headers, "/v1/messages?beta=true")

    assert response.status_code == 200


@pytest.mark.parametrize(("script", "why"), [([call("peek")], "calls peek"), ([], "no reply left")])
def test_a_script_that_does_not_fit_the_request_is_refused(script, why):
    with MessagesApi(script) as api:
        assert post(api, {"tools": [TOOL]}).status_code == 400

    assert why in api.rejections[0]


def test_what_a_script_raises_fails_the_test():
    with pytest.raises(ZeroDivisionError), MessagesApi(lambda request: 1 / request.turn) as api:
        post(api, {})
