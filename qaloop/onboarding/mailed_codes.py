"""A code that a person took from a mail is another each time, so a recorded flow reads it there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lxml import html

from qaloop.core.steps import Read, Template, Type
from qaloop.core.steps.writing import fields_of, from_version_2
from qaloop.core.targets import Target
from qaloop.engine.mail_page import page_of
from qaloop.sandbox.mailbox import Mail

MOST_WORDS_BEFORE = 4
_PARTS = {"//main": Target(role="main"), "//header/h1": Target(role="heading", within=Target(role="banner"))}
_CODE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{3,}")


@dataclass(frozen=True)
class MailedCode:
    part: Target
    """Of the mail's page."""
    pattern: str

    def reading(self, variable: str) -> Read:
        return Read(read=variable, target=self.part)

    def typing(self, step: Type, variable: str) -> Template:
        text = f"${{extract({variable}[0].text, '{self.pattern}')}}"
        template = from_version_2(fields_of(step, 2) | {"text": text})
        assert isinstance(template, Template)
        return template


def code_in(mail: Mail, typed: str) -> MailedCode | None:
    """None unless the mail has that text as a word, and a pattern tells it from all before it."""
    if not _CODE.fullmatch(typed):
        return None
    page: Any = html.fromstring(page_of(mail))
    for path, part in _PARTS.items():
        text = " ".join(page.xpath(f"({path})[1]//text()[not(ancestor::style)]"))
        for place in re.finditer(rf"(?<![\w@-]){re.escape(typed)}(?![\w@-])", text):
            for pattern in _patterns(text[: place.start()], typed):
                if (found := re.search(pattern, text)) and found.span(1) == place.span():
                    return MailedCode(part, pattern)
    return None


def _patterns(before: str, code: str) -> Iterator[str]:
    """The shortest first. None has a backslash or a quote, which CEL would read its own way."""
    sign = "[0-9]" if code.isdigit() else "[A-Z0-9_-]" if code == code.upper() else "[A-Za-z0-9_-]"
    shape = f"({sign}{{{len(code)}}})"
    if code.isdigit():
        yield f"(?<![0-9]){shape}(?![0-9])"
    # What stands before a number may vary with it.
    words = re.findall(r"[^\W\d]+", re.split(r"\d", before)[-1])
    for count in range(1, min(len(words), MOST_WORDS_BEFORE) + 1):
        yield "[^A-Za-z0-9]*".join([*words[-count:], shape])
    if not before.strip():
        yield f"^ *{shape}"
