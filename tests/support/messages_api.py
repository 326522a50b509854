"""A scripted stand-in for the Messages API, on loopback.

    with MessagesApi([say("Looking.") + call("ui_snapshot"), lambda request: call("finish")]) as api:
        ...  # point a client at api.url, with api.key
    assert not api.rejections

A script is a list of replies, or a function from a request to a reply; a list may hold such functions.
What a function raises, a failed assertion say, is raised again on leaving the `with`.
"""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.messages_cache import PromptCache
from tests.support.messages_replies import Failure, Reply, call, fail, say, think
from tests.support.messages_request import Request
from tests.support.messages_rules import MODELS, Rejected, admit
from tests.support.messages_wire import events_of, framed, message_for

__all__ = ["MessagesApi", "Reply", "Request", "call", "fail", "say", "think"]


class MessagesApi:
    key = "sk-ant-made-up-for-tests"

    def __init__(self, script, *, models=MODELS):
        self.requests = []
        """Those that reached the script."""
        self.rejections = []
        """Why a request, or the script's reply to it, was refused. Scripted errors are not among them."""
        self._script = script if callable(script) else _in_order(script)
        self._models = models
        self._cache = PromptCache()
        self._script_errors = []
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.answer = self._answer
        self._server.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.closing.set()
        self._server.shutdown()
        self._server.server_close()
        if self._script_errors:
            raise self._script_errors[0]

    def _answer(self, path, headers, raw):
        """A failure, or the request with its reply and the message that carries it."""
        with self._lock:
            try:
                request = admit(path, headers, raw, key=self.key, models=self._models)
                self.requests.append(request)
                reply = self._reply_to(request)
            except Rejected as rejected:
                self.rejections.append(str(rejected))
                return rejected.failure
            if isinstance(reply, Failure):
                return reply
            return request, reply, message_for(reply, request, self._cache.input_usage(request))

    def _reply_to(self, request):
        try:
            reply = self._script(request)
            assert isinstance(reply, Reply | Failure), f"The script gave {reply!r}, which is no reply."
        except Rejected:
            raise
        except BaseException as error:  # pytest.fail raises no plain Exception
            self._script_errors.append(error)
            raise Rejected(f"The script raised {error!r}") from error
        if isinstance(reply, Reply) and not reply.may_invent_tools:
            for block in reply.blocks:
                if block["type"] == "tool_use" and block["name"] not in request.tool_names:
                    raise Rejected(
                        f"The script calls {block['name']}, but the tools are {request.tool_names}."
                    )
        return reply


def _in_order(replies):
    remaining = iter(replies)

    def script(request):
        if (reply := next(remaining, None)) is None:
            raise Rejected("The script has no reply left.")
        return reply(request) if callable(reply) else reply

    return script


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # a client may hang up at its deadline
            super().handle()

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        match self.server.answer(self.path, headers, raw):
            case Failure() as failure:
                self._send_json(failure.status, failure.body, failure.headers)
            case request, reply, message if request.body.get("stream"):
                self._send_stream(message, reply)
            case _, reply, message:
                self._send_json(200, message, reply.headers)

    def _send_head(self, status, headers):
        self.send_response(status)
        for name, value in ({"request-id": "req_stand_in"} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send_json(self, status, body, headers):
        data = json.dumps(body).encode()
        self._send_head(status, {"content-type": "application/json", "content-length": len(data)} | headers)
        self.wfile.write(data)

    def _send_stream(self, message, reply):
        self._send_head(
            200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"} | reply.headers
        )
        events = list(events_of(message))
        if reply.midway:
            del events[len(events) // 2 :]
        if isinstance(reply.midway, Failure):
            events.append(reply.midway.body)
        for event in events:
            self._send_chunk(framed(event))
        if reply.midway == "silence":
            self.server.closing.wait()
        if reply.midway in ("break", "silence"):
            self.close_connection = True
        else:
            self._send_chunk(b"")

    def _send_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
