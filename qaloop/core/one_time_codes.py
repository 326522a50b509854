"""The codes that an authenticator app would show (RFC 6238), from a secret in the environment."""

import asyncio
import time

import pyotp

from qaloop.core.errors import UsageError
from qaloop.core.secrets import keep_secret, read_secret

LEAST_LIFE_SECONDS = 3
"""A code with less left might run out between being typed and being sent."""

_last_used: dict[str, str] = {}


def generator_for(variable: str) -> pyotp.TOTP:
    """The variable holds the key in base 32, or the `otpauth://` address from a QR code."""
    written = read_secret(variable)
    try:
        is_address = written.startswith("otpauth:")
        generator = pyotp.parse_uri(written) if is_address else pyotp.TOTP("".join(written.split()))
        if not isinstance(generator, pyotp.TOTP) or generator.interval <= LEAST_LIFE_SECONDS:
            raise ValueError
        generator.now()
    except ValueError:
        raise UsageError(
            f"{variable} holds neither a key in base 32 nor an otpauth://totp address."
        ) from None
    keep_secret(generator.secret)
    return generator


async def wait_for_a_code(variable: str, must_be_new: bool) -> None:
    """An app accepts each code once, so one whose data is not restored needs a new one for each login."""
    generator = generator_for(variable)
    left = generator.interval - time.time() % generator.interval
    if left < LEAST_LIFE_SECONDS or (must_be_new and generator.now() == _last_used.get(variable)):
        await asyncio.sleep(left)


def secret_to_type(variable: str, is_a_code: bool, public: str = "") -> str:
    if not is_a_code:
        return read_secret(variable, public)
    _last_used[variable] = generator_for(variable).now()
    return _last_used[variable]
