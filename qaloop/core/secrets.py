"""Secrets that flows type. Once read, a secret is masked in all text that this process shows or stores."""

import html
import json
import os
from urllib.parse import quote, quote_plus

from qaloop.core.errors import UsageError

MASK = "•••"

_secrets: list[str] = []
_masks: dict[str, str] = {}
"""By each way in which a secret may be spelled, the longest first."""


def read_secret(variable: str, public: str = "") -> str:
    """A value that is part of `public`, such as `admin` in the app's address, cannot be kept secret."""
    secret = os.environ.get(variable)
    if not secret:
        raise UsageError(f"The flow types the environment variable {variable}, which is not set. Export it.")
    if secret not in public:
        keep_secret(secret)
    return secret


def keep_secret(secret: str) -> None:
    if secret not in _secrets:
        escaped = (json.dumps(secret, ensure_ascii=plain)[1:-1] for plain in (True, False))
        in_addresses = (
            quote(secret),
            quote(secret, safe="!*'()").replace("%7E", "~"),  # encodeURIComponent
            quote_plus(secret),
            quote_plus(secret, safe="*").replace("~", "%7E"),  # A form sent by GET
        )
        known = dict.fromkeys((secret, html.escape(secret), *escaped, *in_addresses), _mask(len(_secrets)))
        ordered = sorted((known | _masks).items(), key=lambda pair: -len(pair[0]))
        _secrets.append(secret)
        _masks.clear()
        _masks.update(ordered)


def without_secrets(text: str) -> str:
    for spelling, mask in _masks.items():
        text = text.replace(spelling, mask)
    return text


def with_secrets(url: str) -> str:
    """A test account's password may be a plain word, and /•••/reset must still open /password/reset."""
    for number, secret in reversed(list(enumerate(_secrets))):
        url = url.replace(_mask(number), quote(secret, safe=""))
    return url


def _mask(number: int) -> str:
    return MASK + MASK[0] * number
