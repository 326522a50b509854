import json
from base64 import b64decode

import pytest

from tests.support.command_line import qaloop
from tests.support.projects import STATIC, make_project


@pytest.fixture
def inbox(site):
    class Inbox(list):
        address = site.url.replace("http", "json") + "inbox"

    def receive(request):
        messages.append(json.loads(request.rfile.read(int(request.headers["Content-Length"]))))
        return 200, "Thanks"

    messages = Inbox()
    site.pages["/inbox"] = receive
    return messages


def test_a_night_ends_with_one_message_even_if_the_app_never_started(tmp_path, inbox):
    config = '[app]\nstart = "exit 4"\nurl = "http://127.0.0.1:{port}/"'
    assert qaloop(make_project(tmp_path, {}, config), "run", "2m", QALOOP_NOTIFY=inbox.address).exit_code == 3
    [message] = inbox
    assert message["message"].startswith("Nothing was tested")


def test_the_message_lists_the_tickets_and_may_carry_the_page(morning, inbox):
    (morning.folder / "addresses.txt").write_text(inbox.address)
    (morning.folder / "qaloop.toml").write_text(
        STATIC + '[report]\nnotify = ["addresses.txt"]\nattach = true'
    )
    assert qaloop(morning.folder, "report", "--send").exit_code == 0
    [message] = inbox
    assert "Fixed, ready to merge:\n2. Save is hidden behind the footer" in message["message"]
    assert b"<h2>Needs a decision" in b64decode(message["attachments"][0]["base64"])


def test_a_message_that_is_refused_exits_3(morning, inbox):
    assert qaloop(morning.folder, "report", "--send", QALOOP_NOTIFY=inbox.address + "-gone").exit_code == 3


def test_a_wrong_address_is_refused_before_the_night_and_is_not_shown(tmp_path):
    ran = qaloop(make_project(tmp_path, {}), "run", "2m", QALOOP_NOTIFY="pigeon://secret-token")
    assert (ran.exit_code, ran.out) == (2, "")
    assert "Entry 1" in ran.err
    assert "secret-token" not in ran.err
