"""Classifying a failed call by what would help, and waiting before it is tried again."""

import asyncio
import random
import re
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime

from anthropic import APIStatusError

from qaloop.agents.heartbeat import heartbeat
from qaloop.agents.protocol import Ending
from qaloop.core.durations import format_duration
from qaloop.core.errors import ModelError
from qaloop.core.events import Emit
from qaloop.core.record import now
from qaloop.core.text import one_line

_ADVICE = {
    401: "Check ANTHROPIC_API_KEY.",
    402: "Add credit to the key's account.",
    403: "Check that the key may use this model.",
    404: "Check name and base_url under [model] in qaloop.toml.",
}
_REDIRECTED = "A redirect is not followed with your key. Put the final address in base_url under [model]."
_TOO_LONG = re.compile(r"prompt is too long|context (window|size|length|limit)", re.IGNORECASE)

FIRST_WAIT_SECONDS = 1.0
MOST_TRIES = 9
"""About four minutes of doubling waits. In a longer outage, rounds without a model use the time better."""


class Unavailable(Exception):
    """The same call may work later."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class TooLong(Exception):
    """The conversation does not fit."""


class Rejected(Exception):
    """The API will not take this request, though it may take another round's."""


def classify_failure(error: APIStatusError) -> Exception:
    """`Unavailable`, `TooLong` or `Rejected`; or a `ModelError` if only the user can help."""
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


class Backoff:
    """Waits longer after each failure in a row, but never past the deadline."""

    def __init__(self, deadline: datetime, emit: Emit) -> None:
        self._deadline = deadline
        self._emit = emit
        self._failures = 0

    def reset(self) -> None:
        self._failures = 0

    async def wait_out(self, failure: Unavailable) -> Ending | None:
        """Returns when it is time to try again, or at once with the reason not to."""
        self._failures += 1
        if self._failures >= MOST_TRIES:
            return Ending("gave-up", f"{MOST_TRIES} calls in a row failed. {failure}")
        seconds = failure.retry_after
        if seconds is None:
            # Jitter keeps parallel rounds from all coming back at once.
            seconds = FIRST_WAIT_SECONDS * 2 ** (self._failures - 1) * random.uniform(0.75, 1)
        wait = timedelta(seconds=seconds)
        if wait >= self._deadline - now():
            return Ending("out-of-time", f"No time is left to wait {format_duration(wait)}. {failure}")
        with heartbeat(self._emit, f"Waiting {format_duration(wait)} to try again. {failure}"):
            await asyncio.sleep(seconds)
        return None
