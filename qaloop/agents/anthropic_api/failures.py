"""Sorts a failed call by what would help: waiting, a shorter conversation, a new round, or nothing."""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime

from anthropic import APIStatusError

from qaloop.core.errors import ModelError
from qaloop.core.record import now
from qaloop.core.text import one_line


class Unavailable(Exception):
    """The same call may work later."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class TooLong(Exception):
    """The conversation does not fit."""


class Rejected(Exception):
    """The API will not take this request, though it may take another round's."""


_ADVICE = {
    401: "Check ANTHROPIC_API_KEY.",
    402: "Add credit to the key's account.",
    403: "Check that the key may use this model.",
    404: "Check name and base_url under [model] in qaloop.toml.",
}
_REDIRECTED = "A redirect is not followed with your key. Put the final address in base_url under [model]."
_TOO_LONG = re.compile(r"prompt is too long|context (window|size|length|limit)", re.IGNORECASE)


def sort_failure(error: APIStatusError) -> Exception:
    status = error.status_code
    message = one_line(str(error.api_message or error.message), 400)
    # An error within a stream comes under the 200 that opened it.
    if status == 200:
        return Unavailable(f"The reply broke off: {message}")
    said = f"{error.request.url.host} answered {status}: {message.rstrip('.')}."
    if (error.error_code or "").endswith("spend_limit_reached"):  # A 429 that lasts until the month's end.
        return ModelError(f"{said} Raise the spend limit of the key's account.")
    if status in (408, 409, 429) or status >= 500:
        return Unavailable(said, _seconds_to_wait(error.response.headers.get("retry-after", "")))
    if status < 400:
        return ModelError(f"{said} {_REDIRECTED}")
    if status in _ADVICE:
        return ModelError(f"{said} {_ADVICE[status]}")
    return TooLong(said) if status == 413 or _TOO_LONG.search(message) else Rejected(said)


def _seconds_to_wait(retry_after: str) -> float | None:
    if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after):
        return float(retry_after)
    with suppress(TypeError, ValueError):
        return max(0.0, (parsedate_to_datetime(retry_after) - now()).total_seconds())
    return None
