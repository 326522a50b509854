"""Names that have moved."""

import secrets

from qaloop.sandbox.ports import choose_port, is_listening
from qaloop.sandbox.shell import last_words

__all__ = ["free_port", "is_listening", "last_words"]


def free_port() -> int:
    return choose_port(secrets.token_hex(), ())
