"""Catches the mail that a sandbox sends by SMTP. Nothing is passed on."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.message import EmailMessage
from threading import Thread
from typing import Any

from aiosmtpd.smtp import SMTP, AuthResult, Envelope

MOST_KEPT = 200
TLS_HELLO = b"\x16\x03"
WANTS_TLS = 'The app sends mail over TLS. Set mail_tls = "implicit" under [app].'
WANTS_STARTTLS = 'The app broke off a mail. If it needs STARTTLS, set mail_tls = "starttls" under [app].'
DISTRUSTS = "The app broke off a mail. It may not trust the certificate in $SSL_CERT_FILE."

# Or aiosmtpd would warn on the user's terminal, at each login and each failed handshake.
logging.getLogger("mail.log").disabled = True


@dataclass(eq=False)
class Mail:
    recipients: tuple[str, ...]
    """As the server was given them, so with those in Bcc."""
    message: EmailMessage
    was_opened: bool = False

    @property
    def subject(self) -> str:
        return self.header("Subject")

    def header(self, name: str) -> str:
        """Decoded, but not parsed: Python's parser raises for some malformed addresses."""
        written = next((value for key, value in self.message.raw_items() if key.lower() == name.lower()), "")
        return " ".join(str(policy.default.header_fetch_parse("Subject", written)).split())

    def fits(self, to: str | None, subject: str) -> bool:
        is_theirs = not to or to.casefold() in (each.casefold() for each in self.recipients)
        return is_theirs and " ".join(subject.split()).casefold() in self.subject.casefold()


class _Session(SMTP):
    line_length_limit = 2**20  # Real servers take the long lines of a template too.
    _has_spoken = False

    def data_received(self, data: bytes) -> None:
        if not self._has_spoken:
            self._has_spoken = True
            self.event_handler.note_opening(data)
        super().data_received(data)


class Mailbox:
    def __init__(self, tls: ssl.SSLContext | None = None, is_tls_implicit: bool = False) -> None:
        """With `tls` it offers STARTTLS, or if that is implicit, speaks nothing but TLS."""
        self.mails: list[Mail] = []
        """The oldest first."""
        self.stall = ""
        """What to do about it, if the last sender got no further than its greeting."""
        self._implicit_tls = tls if is_tls_implicit else None
        self._starttls = None if is_tls_implicit else tls
        self._serving: tuple[Thread, asyncio.AbstractEventLoop, asyncio.Event] | None = None

    def serve(self, listeners: Sequence[socket.socket]) -> None:
        """On a thread of its own, since qaloop may be waiting for the very command that sends."""
        self.close()
        loop, is_over = asyncio.new_event_loop(), asyncio.Event()

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(self._serve(listeners, is_over))

        self._serving = Thread(target=run, daemon=True), loop, is_over
        self._serving[0].start()

    def close(self) -> None:
        if self._serving:
            (thread, loop, is_over), self._serving = self._serving, None
            loop.call_soon_threadsafe(is_over.set)
            thread.join()

    def empty(self) -> None:
        self.mails.clear()
        self.stall = ""

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """For a login, which must find its own mail and no older one, and leaves none that it has opened."""
        earlier, self.mails = self.mails, []
        try:
            yield
        finally:
            self.mails[:] = [*earlier, *(each for each in self.mails if not each.was_opened)]

    def note_opening(self, data: bytes) -> None:
        """A sender that misses TLS leaves without a word, so each counts as stalled until it goes on."""
        if data.startswith(TLS_HELLO):
            self.stall = WANTS_TLS
        elif not self._implicit_tls:
            self.stall = DISTRUSTS if self._starttls else WANTS_STARTTLS

    def handle_STARTTLS(self, server: SMTP, session: Any, envelope: Envelope) -> bool:
        self.stall = ""
        return True

    async def handle_MAIL(
        self, server: SMTP, session: Any, envelope: Envelope, address: str, options: list[str]
    ) -> str:
        self.stall, envelope.mail_from = "", address
        return "250 OK"

    async def handle_DATA(self, server: SMTP, session: Any, envelope: Envelope) -> str:
        content = (envelope.original_content or b"").replace(b"\r\n", b"\n")
        self.mails.append(Mail(tuple(envelope.rcpt_tos), message_from_bytes(content, policy=policy.default)))
        del self.mails[:-MOST_KEPT]
        return "250 OK"

    async def _serve(self, listeners: Sequence[socket.socket], is_over: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()
        servers = [
            await loop.create_server(self._session, sock=each, ssl=self._implicit_tls) for each in listeners
        ]
        await is_over.wait()
        for server in servers:
            server.close()

    def _session(self) -> SMTP:
        return _Session(
            self,
            hostname="localhost",
            enable_SMTPUTF8=True,
            auth_require_tls=False,
            authenticator=self._accept_login,
            tls_context=self._starttls,
            loop=asyncio.get_running_loop(),
        )

    def _accept_login(self, *_: object) -> AuthResult:
        self.stall = ""
        return AuthResult(success=True)
