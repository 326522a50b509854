"""Mail as real clients send it, and as a browser then shows it."""

import smtplib
import socket
from email.message import EmailMessage

import pytest
from lxml import html

from qaloop.core.steps import Click, Goto
from qaloop.core.targets import Target
from qaloop.core.urls import MAIL_PATH
from qaloop.engine.mail import opening_of
from qaloop.engine.mail_page import NO_HOST, page_of
from qaloop.sandbox.mailbox import Mailbox
from tests.support.site import HEAD

TEXT = "Grüße, 日本語 <b>. " + "A line that is long enough to be folded. " * 4


@pytest.fixture
def deliver():
    mailbox, listener = Mailbox(), socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    mailbox.serve([listener])

    def deliver(text="", rich=None, encoding=None, login=None, **headers):
        message = EmailMessage()
        for name, value in ({"From": "app@example.test", "To": "a@example.test"} | headers).items():
            message[name] = value
        message.set_content(text, cte=encoding)
        if rich:
            message.add_alternative(rich, subtype="html", cte=encoding)
            message.add_attachment(b"%PDF", "application", "pdf", filename="bill.pdf")
        with smtplib.SMTP("127.0.0.1", port, "localhost") as server:
            if login:
                server.login(*login)
            server.send_message(message)
        return mailbox.mails[-1]

    yield deliver
    mailbox.close()


def shown(mail):
    return html.fromstring(page_of(mail))


@pytest.mark.parametrize("encoding", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize("login", [None, ("anyone", "made-up")])
def test_text_arrives_whole_in_any_encoding_with_or_without_a_login(deliver, encoding, login):
    page = shown(deliver(TEXT, encoding=encoding, login=login, Subject="Bestätigung für <Zoë> 🙂"))

    assert page.findtext(".//h1") == "Bestätigung für <Zoë> 🙂"
    assert page.find(".//main").text_content() == TEXT


def test_a_mail_with_several_parts_shows_its_html_and_names_what_is_attached(deliver):
    page = shown(deliver("Plain", "<p>Rich, grüße</p>", "base64"))

    assert page.find(".//main").text_content().strip() == "Rich, grüße"
    assert "Attached: bill.pdf" in page.text_content()


def test_addresses_in_plain_text_are_links_without_the_punctuation_around_them(deliver):
    page = shown(deliver("Open http://localhost:1/a?b=1&c=2. Or (https://example.test/x), or <http://h/y>"))

    assert page.xpath("//a/@href") == ["http://localhost:1/a?b=1&c=2", "https://example.test/x", "http://h/y"]


def test_a_mail_is_found_by_a_hidden_recipient_and_by_a_subject_without_its_numbers(deliver):
    mail = deliver(Bcc="Hidden@example.test", Subject="481516 is your login code")

    assert mail.fits("hidden@example.test", "LOGIN") and not mail.fits("b@example.test", "")
    assert opening_of(mail).subject == "is your login code"


async def test_the_browser_runs_none_of_its_scripts_and_follows_only_whole_addresses(deliver, show, site):
    site.pages["/reset/x1"] = HEAD + "<h1>Reset</h1>"
    rich = f"""<p>Unchanged</p><script>document.body.remove()</script>
        <meta http-equiv="refresh" content="0;/">
        <a href="#top" onclick="this.parentNode.remove()">Press</a> <a href="/reset/x1">Relative</a>
        <a href="{site.url}reset/x1" target="_blank">{site.url}reset/x1</a>"""
    driver = await show("<h1>App</h1>")

    await driver.show_page(f"{MAIL_PATH}1", page_of(deliver("", rich)))
    await driver.perform(Click(target=Target(role="link", name="Press")))
    assert await driver.find(Target(text="Unchanged"))

    await driver.perform(Click(target=Target(role="link", name="Relative")))
    assert (await driver.location(), driver.page_request.status) == (f"{NO_HOST}reset/x1", 404)

    await driver.perform(Goto(url=f"{MAIL_PATH}1"))
    [link] = await driver.find(Target(role="link", text="http"))
    lasting = (await driver.identify(link.id)).target
    assert "x1" not in lasting.model_dump_json() and site.url not in lasting.model_dump_json()
    await driver.perform(Click(target=lasting))
    assert await driver.location() == "/reset/x1"
    assert not any(path.startswith(MAIL_PATH) for _, path in site.requests)
