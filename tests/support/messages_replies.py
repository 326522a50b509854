"""What a script can make the stand-in Messages API answer."""

from dataclasses import dataclass, field, replace

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    headers: dict = field(default_factory=dict)
    code: str | None = None

    @property
    def body(self):
        error = {"type": ERROR_TYPES.get(self.status, "api_error"), "message": self.message}
        error |= {"details": {"error_code": self.code}} if self.code else {}
        return {"type": "error", "error": error, "request_id": "req_stand_in"}


@dataclass(frozen=True)
class Reply:
    blocks: tuple = ()
    stop_reason: str | None = None
    usage: dict | None = None
    headers: dict = field(default_factory=dict)
    midway: str | Failure | None = None
    """What befalls the stream: "break", "end", "silence", or an error event."""
    may_invent_tools: bool = False

    def __add__(self, other):
        """Both in one message, which ends as the second does."""
        return replace(other, blocks=self.blocks + other.blocks)

    def stopping(self, reason):
        return replace(self, stop_reason=reason)

    def using(self, **tokens):
        """Usage by the API's own names, in place of the stand-in's estimate."""
        return replace(self, usage=tokens)

    def with_headers(self, headers):
        return replace(self, headers=headers)

    def breaking(self):
        """The connection drops midway."""
        return replace(self, midway="break")

    def ending_early(self):
        """The body ends midway but in good order, as when a proxy gives up."""
        return replace(self, midway="end")

    def going_silent(self):
        """Nothing more comes until the stand-in closes."""
        return replace(self, midway="silence")

    def failing(self, status):
        """An error event arrives midway, under the 200 that was already sent."""
        return replace(self, midway=fail(status))

    def inventing_tools(self):
        """Lets the reply call a tool that was not offered, as a weak model may."""
        return replace(self, may_invent_tools=True)


def say(text):
    return Reply(({"type": "text", "text": text},))


def call(tool, /, **arguments):
    return Reply(({"type": "tool_use", "name": tool, "input": arguments},))


def think(thought):
    return Reply(({"type": "thinking", "thinking": thought},))


def fail(status, message="The script asked for this error.", *, retry_after=None, headers=None, code=None):
    waiting = {} if retry_after is None else {"retry-after": str(retry_after)}
    return Failure(status, message, waiting | (headers or {}), code)
