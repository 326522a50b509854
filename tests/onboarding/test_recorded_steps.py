"""A recorded code is read from its mail, or else taken for that of an authenticator."""

from email.message import EmailMessage

import pytest

from qaloop.core.flow import Flow
from qaloop.core.steps import OpenMail, Read, Template, Type
from qaloop.core.steps.writing import filled_in
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Deed
from qaloop.onboarding.recorded_steps import MailOpened, RecordedSteps
from qaloop.sandbox.mailbox import Mail

FIELD = Target(role="textbox", name="Code")


def opened(text, subject="Welcome"):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(text)
    return MailOpened(OpenMail(), mail=Mail(("a@example.test",), message))


def typed(text, secret=None):
    return Deed(Type(target=FIELD, text=text), secret)


def written(*deeds):
    recorded = RecordedSteps()
    for deed in deeds:
        recorded.add(deed)
    steps, variables = recorded.finish()
    return Flow.model_validate_json(Flow(steps=steps).to_json()).steps, variables


@pytest.mark.parametrize(
    ("wording", "code", "next_code"),
    [
        ("Order 12345678 of 2031. Use {} now.", "481516", "000042"),
        ("Ticket 123456. Dein Schlüssel: {}", "481516", "000042"),
        ("HELLO! It's 'yours', the code {}.", "K7Q-2M", "ABC-DE"),
        ("{} is your code", "x7kq2m", "abcdef"),
    ],
)
def test_a_code_from_a_mail_is_read_anew_each_time(wording, code, next_code):
    (_, reading, typing), variables = written(opened(wording.format(code)), typed(code))

    assert (reading, variables) == (Read(read="mail", target=Target(role="main")), [])
    step = filled_in(typing, {"mail": [{"text": wording.format(next_code)}]}, "en-US")
    assert step == Type(target=FIELD, text=next_code)


def test_a_code_in_a_subject_is_read_there_though_a_newer_mail_was_opened():
    steps, _ = written(opened("Hello", "Code 4815"), opened("Thanks"), typed("4815", "code"))

    assert [type(step) for step in steps] == [OpenMail, Read, OpenMail, Template]
    assert steps[1].target.role == "heading"


def test_a_code_that_no_mail_holds_is_an_authenticators_even_after_a_mail():
    steps, variables = written(opened("Your order is 4815162342."), typed("481516", "code"))

    assert steps[-1] == Type(target=FIELD, env="QALOOP_TOTP_SECRET", totp=True)
    assert variables == ["QALOOP_TOTP_SECRET"]


def test_a_name_that_the_mail_repeats_stays_as_it_was_typed():
    steps, _ = written(typed("ada77"), opened("Hello ada77"), typed("ada77"))

    assert steps[-1] == Type(target=FIELD, text="ada77")
