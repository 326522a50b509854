"""The two calls of GitHub's REST API that qaloop makes, with its paging and rate limits."""

import re
import time
from collections.abc import Iterator
from typing import Any

import httpx2

from qaloop.core.errors import CannotRun, UsageError
from qaloop.core.events import Emit, Notice
from qaloop.core.text import one_line
from qaloop.core.urls import origin_of

SECONDS_BETWEEN_WRITES = 1.0
"""GitHub asks for this, and limits clients that write faster."""
UNSTATED_WAIT_SECONDS = 60
LONGEST_WAIT_SECONDS = 600
TRIES = 5


class GitHubIssues:
    def __init__(self, api_url: str, repository: str, token: str, emit: Emit) -> None:
        if not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", repository, re.ASCII):
            raise UsageError(f'"{repository}" is not a repository. Write it as owner/name.')
        if not api_url.startswith(("http://", "https://")):
            raise UsageError(f'"{api_url}" is not the address of an API. It must begin with https://.')
        if not re.fullmatch(r"[!-~]+", token):
            raise UsageError("Set GITHUB_TOKEN to a token that may write this repository's issues.")
        self.repository = repository
        self._url = f"{api_url.rstrip('/')}/repos/{repository}/issues"
        self._headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "User-Agent": "qaloop",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        self._emit = emit
        self._next_write = 0.0

    def every_issue(self) -> Iterator[dict[str, Any]]:
        """Oldest first, so that issues opened meanwhile shift no page."""
        url: str | None = f"{self._url}?state=all&per_page=100&sort=created&direction=asc"
        while url:
            if origin_of(url) != origin_of(self._url):
                raise CannotRun(f"GitHub's next page is on another host ({origin_of(url)}); it was not read.")
            response = self._request("GET", url)
            yield from response.json()
            url = response.links.get("next", {}).get("url")

    def create(self, title: str, body: str, labels: list[str]) -> str:
        """The new issue's address."""
        time.sleep(max(0, self._next_write - time.monotonic()))
        response = self._request("POST", self._url, {"title": title, "body": body, "labels": labels})
        self._next_write = time.monotonic() + SECONDS_BETWEEN_WRITES
        if response.status_code != httpx2.codes.CREATED:
            raise CannotRun(f"GitHub made no issue in {self.repository}. Has the repository moved?")
        return str(response.json()["html_url"])

    def _request(self, method: str, url: str, body: object = None) -> httpx2.Response:
        """Only a rate limit is tried again: after any other error, the issue may have been made."""
        for tries in range(TRIES):
            try:
                response = httpx2.request(
                    method, url, headers=self._headers, json=body, timeout=30, follow_redirects=True
                )
            except httpx2.HTTPError as error:
                raise CannotRun(f"{origin_of(url)} did not answer: {error}. Run this again.") from error
            if "json" not in response.headers.get("content-type", ""):
                raise CannotRun(f"{origin_of(url)} answered {response.status_code}, and not as GitHub's API.")
            if response.is_success:
                return response
            if (wait := _wait_asked_by(response, tries)) is None:
                raise CannotRun(_refusal(response, self.repository))
            if wait > LONGEST_WAIT_SECONDS or tries == TRIES - 1:
                break
            self._emit(Notice(text=f"GitHub's rate limit was reached; waiting {wait:.0f} s."))
            time.sleep(wait)
        raise CannotRun("GitHub's rate limit was reached. Run this again later; nothing is sent twice.")


def _wait_asked_by(response: httpx2.Response, earlier_tries: int) -> float | None:
    """Where a secondary limit is met again, GitHub asks for a wait that doubles each time."""
    headers, growth = response.headers, 2.0**earlier_tries
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"]) * growth
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(1, int(headers["x-ratelimit-reset"]) - time.time() + 1)
    return UNSTATED_WAIT_SECONDS * growth if "rate limit" in response.text.lower() else None


def _refusal(response: httpx2.Response, repository: str) -> str:
    remedy = " Check the repository's name, and that GITHUB_TOKEN may write its issues."
    said = one_line(str(response.json().get("message", ""))).rstrip(".")
    is_access = response.status_code in (401, 403, 404)
    return f"GitHub answered {response.status_code} for {repository}: {said}.{remedy if is_access else ''}"
