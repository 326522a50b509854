"""A mail as a page, which steps and walkers read like any other."""

import re
from base64 import b64encode
from email.message import EmailMessage, MIMEPart
from html import escape
from typing import Any
from urllib.parse import quote

from lxml import etree, html

from qaloop.core.urls import MAIL_PATH
from qaloop.sandbox.mailbox import Mail

NO_HOST = f"{MAIL_PATH}link-without-a-host/"
"""A relative link leads nowhere from a mail program, and so it must not reach the app from here."""
_ADDRESS = re.compile(r"""(https?://[^\s<>"]*[^\s<>".,;:!?')\]])""")
_HAS_A_SCHEME = re.compile(r"[a-z][a-z\d+.-]*:|#", re.I)
_ACTIVE = "//script | //base | //meta | //title | //iframe | //object | //embed"


def page_of(mail: Mail) -> str:
    message = mail.message
    fields = {
        "From": mail.header("From"),
        "To": ", ".join(mail.recipients),
        "Attached": ", ".join(filter(None, (each.get_filename() for each in message.iter_attachments()))),
    }
    head = "".join(f"<div>{name}: {escape(value)}</div>" for name, value in fields.items() if value)
    return (
        f"<!doctype html><title>{escape(mail.subject)}</title>"
        '<meta name="viewport" content="width=device-width">'
        f"<header><h1>{escape(mail.subject)}</h1>{head}</header><hr>"
        f'<main style="overflow-wrap: anywhere">{_body(message)}</main>'
    )


def _body(message: EmailMessage) -> str:
    if not (part := message.get_body(("html", "plain"))):
        return ""
    text = _text_of(part)
    return _from_html(text, message) if part.get_content_subtype() == "html" else _from_text(text)


def _text_of(part: MIMEPart) -> str:
    content = part.get_payload(decode=True)
    data = content if isinstance(content, bytes) else b""
    try:
        return data.decode(part.get_content_charset() or "utf-8", errors="replace")
    except LookupError:
        return data.decode(errors="replace")


def _from_text(text: str) -> str:
    def linked(line: str) -> str:
        pieces = enumerate(map(escape, _ADDRESS.split(line)))
        return "".join(f'<a href="{each}">{each}</a>' if at % 2 else each for at, each in pieces)

    return "\n".join(f"<p>{linked(line)}</p>" for line in text.splitlines() if line.strip())


def _from_html(text: str, message: EmailMessage) -> str:
    try:
        document: Any = html.document_fromstring(text.encode(), html.HTMLParser(encoding="utf-8"))
    except etree.ParserError:  # It is empty.
        return ""
    for element in document.xpath(_ACTIVE):
        element.drop_tree()
    for link in document.xpath("//a[@href]"):
        link.attrib.pop("target", None)
        if not _HAS_A_SCHEME.match(href := link.get("href").strip()) and href:
            link.set("href", NO_HOST + quote(href.lstrip("./")))
    inline = {f"cid:{str(part['Content-ID']).strip('<>')}": part for part in message.walk()}
    for image in document.xpath("//img[@src]"):
        if (part := inline.get(image.get("src"))) and isinstance(
            data := part.get_payload(decode=True), bytes
        ):
            image.set("src", f"data:{part.get_content_type()};base64,{b64encode(data).decode()}")
    for body in document.xpath("//body"):
        body.tag = "div"
    return "".join(html.tostring(each, encoding="unicode") for each in document.xpath("head/style | div"))
