"""Addresses inside an app."""

import re
from urllib.parse import urlsplit

MAIL_PATH = "/.qaloop/mail/"
"""Under the app's origin. The browser is given what lies there by qaloop, and never asks the app."""
LONGEST_SERIAL = 9
"""A longer number is a timestamp, or random."""
_ID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?=[a-f]*\d)[0-9a-f]{8,}\b|\d+", re.I)
_TOKEN = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{16,}|[\da-f]{8}-[\da-f-]{15,}")


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    default_port = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower().removesuffix(default_port)}"


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl() if "@" in parts.netloc else url


def relative_to(app_url: str, url: str) -> str:
    """Without the app's origin, so that it means the same on another port."""
    if origin_of(url) != origin_of(app_url):
        return url
    return urlsplit(url)._replace(scheme="", netloc="", path=urlsplit(url).path or "/").geturl()


def without_ids(text: str) -> str:
    return _ID.sub("#", text)


def has_random_id(url: str) -> bool:
    """Whether it holds a UUID or a hash, which another clean start or another seed may make otherwise."""
    return any(not found.isdecimal() or len(found) > LONGEST_SERIAL for found in _ID.findall(url))


def has_token(text: str) -> bool:
    """Whether it holds a run of letters and digits that nobody could guess, as a link in a mail does."""
    return bool(_TOKEN.search(text))


def around_ids(url: str) -> tuple[str, str]:
    """What stands before its first id, and after its last."""
    parts = _ID.split(url)
    return parts[0], parts[-1]
