"""Secrets that flows type. Once read, a secret is masked in all text that this process shows or stores."""

import html
import json
import os
from urllib.parse import quote, quote_plus

from qaloop.core.errors import UsageError

MASK = "•••"

_spellings: list[str] = []


def read_secret(variable: str, public: str = "") -> str:
    """A value that is part of `public`, such as `admin` in the app's address, cannot be kept secret."""
    secret = os.environ.get(variable)
    if not secret:
        raise UsageError(f"The flow types the environment variable {variable}, which is not set. Export it.")
    if secret not in public:
        escaped = (json.dumps(secret, ensure_ascii=plain)[1:-1] for plain in (True, False))
        in_addresses = (
            quote(secret),
            quote(secret, safe="!*'()").replace("%7E", "~"),  # encodeURIComponent
            quote_plus(secret),
            quote_plus(secret, safe="*").replace("~", "%7E"),  # A form sent by GET
        )
        known = {*_spellings, secret, html.escape(secret), *escaped, *in_addresses}
        _spellings[:] = sorted(known, key=len, reverse=True)
    return secret


def without_secrets(text: str) -> str:
    for spelling in _spellings:
        text = text.replace(spelling, MASK)
    return text
