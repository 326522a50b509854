"""The `open_mail` step."""

import re

from qaloop.core.errors import ActionError
from qaloop.core.polling import Poll
from qaloop.core.steps import OpenMail
from qaloop.core.text import one_line, printable
from qaloop.core.urls import MAIL_PATH
from qaloop.drivers import protocol
from qaloop.drivers.protocol import Browsing
from qaloop.engine.mail_page import page_of
from qaloop.sandbox.mailbox import Mail, Mailbox
from qaloop.sandbox.sandbox import Sandbox

PATIENCE = 4
"""Times that for a target, since many apps send from a queue."""
LEAST_SECONDS = 1
MOST_TOLD = 5


async def open_mail(step: OpenMail, sandbox: Sandbox, browser: Browsing) -> None:
    app = sandbox.project.config.app
    if not (app.mail and app.start):
        raise ActionError(f"{step}: mail is caught only for an app that qaloop starts, with app.mail = true.")
    mail = await _awaited(step, sandbox.mailbox)
    mail.was_opened = True
    await browser.show_page(f"{MAIL_PATH}{sandbox.mailbox.mails.index(mail) + 1}", page_of(mail))


def opening_of(mail: Mail) -> OpenMail:
    """By the longest part of its subject that holds no number or code."""
    parts = re.split(r"\S*[\d•]\S*", printable(mail.subject))
    return OpenMail(to=mail.recipients[0], subject=max(parts, key=len).strip()[:60])


async def _awaited(step: OpenMail, mailbox: Mailbox) -> Mail:
    """One that was opened before will do only after a wait: a newer one may be on its way."""
    for_any, for_a_newer = (
        Poll(max(LEAST_SECONDS, times * protocol.patience()), every=0.02) for times in (PATIENCE, 1)
    )
    while True:
        is_last_look, is_any_good = for_any.is_over, for_a_newer.is_over
        newest = next((each for each in mailbox.mails[::-1] if each.fits(step.to, step.subject)), None)
        if newest and (is_any_good or not newest.was_opened):
            return newest
        if is_last_look:
            raise ActionError(f"{step}: none came. {_contents(mailbox)}")
        await for_any.again()


def _contents(mailbox: Mailbox) -> str:
    told = [f'"{each.subject}" to {", ".join(each.recipients)}' for each in mailbox.mails[-MOST_TOLD:]]
    if not told:
        return "The mailbox is empty. Does the app send to 127.0.0.1:{port.mail}? TLS needs app.mail_tls."
    return one_line(f"The mailbox has {'; '.join(told)}.", 500)
