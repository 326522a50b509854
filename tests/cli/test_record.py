"""`qaloop record`, on a virtual screen with real input events."""

import json
import sys
import time
from contextlib import suppress
from itertools import count
from subprocess import TimeoutExpired
from urllib.parse import parse_qs

import pytest

from qaloop.core import steps
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Deed
from qaloop.onboarding.recorded_steps import RecordedSteps
from tests.support.command_line import qaloop, start_qaloop
from tests.support.person import person_at_a_screen
from tests.support.site import HEAD

PASSWORD = "made-up-pass-7"
# Each part is a column as tall as the window, so the size of the browser's own bars does not matter.
# The page tells the test what has reached it, and the test goes on only then.
FRAME = """<style>
  body, form { margin: 0 } .column { position: fixed; top: 0; width: 200px; height: 100vh; margin: 0 }
</style><script>
  for (const type of ["pointermove", "click", "input"])
    addEventListener(type, ({ target }) => fetch(`/saw/${type}/${target.id}/${target.value?.length ?? ""}`));
</script>"""
LOGIN = """<form method="post" action="/login">
  <input id="who" name="who" aria-label="Name" class="column" style="left: 0">
  <input id="secret" name="secret" type="password" aria-label="Password" class="column" style="left:200px">
  <button hidden></button>
</form><p id="beside" class="column" style="left: 800px">Welcome</p>"""
HOME = """<input id="item" aria-label="Item" class="column" style="left: 0">
  <button id="add" class="column" style="left: 200px"
    onclick="said.textContent = item.value + urgent.checked">Add</button>
  <input id="urgent" type="checkbox" aria-label="Urgent" class="column" style="left: 400px">
  <p id="said" class="column" style="left: 600px"></p>
  <a href="/logout" class="column" style="left: 800px">Log out</a>"""
COLUMNS = {"who": 0, "secret": 1, "item": 0, "add": 1, "urgent": 2, "said": 3, "beside": 4}


def serve(site):
    def log_in(request):
        sent = parse_qs(request.rfile.read(int(request.headers["Content-Length"])).decode())
        is_right = sent == {"who": ["ada"], "secret": [PASSWORD]}
        return 303, "", {"Location": "/", "Set-Cookie": "in=1" if is_right else "out=1"}

    site.pages["/login"] = log_in
    site.pages["/"] = lambda request: (
        200,
        HEAD + FRAME + (HOME if "in=1" in request.headers.get("Cookie", "") else LOGIN),
    )


class Recording:
    def __init__(self, folder, site, person, *arguments, **env):
        self._site, self._person = site, person
        self._process = start_qaloop(folder, "record", *arguments, DISPLAY=person.display, **env)
        self.wait_for_line("Recording.")

    def wait_for_line(self, start):
        while not (line := self._process.stdout.readline()).strip().startswith(start):
            assert line, self._process.stderr.read()

    def point_at(self, name):
        self._site.requests.clear()
        turns = count()
        self._until(
            f"/saw/pointermove/{name}/",
            lambda: self._person.does("mousemove", 200 * COLUMNS[name] + 100, 500 + next(turns) % 20),
        )

    def click(self, name):
        self.point_at(name)
        self._person.does("click", 1)
        self._until(f"/saw/click/{name}/")

    def type(self, name, text):
        self.click(name)
        self._person.does("type", text)
        self._until(f"/saw/input/{name}/{len(text)}")

    def press(self, key, told):
        self._person.does("key", key)
        self.wait_for_line(told)

    def close_the_window(self):
        while self._process.poll() is None:  # A key that comes while the page loads may be lost.
            self._person.does("key", "ctrl+w")
            with suppress(TimeoutExpired):
                self._process.wait(5)
        out, err = self._process.communicate()
        assert self._process.returncode == 0, out + err
        return out + err

    def _until(self, path, again=lambda: None):
        while not any(seen.startswith(path) for _, seen in list(self._site.requests)):
            assert self._process.poll() is None, self._process.stderr.read()
            again()
            time.sleep(0.05)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._process.kill()
        self._process.wait()


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="Xvfb exists only on Linux.")
def test_a_login_and_then_a_flow_are_recorded_proved_and_replayed(tmp_path, site):
    serve(site)
    (tmp_path / "qaloop.toml").write_text(f'[app]\nurl = "{site.url}"\n')
    with person_at_a_screen() as person:
        with Recording(tmp_path, site, person, "--login") as recording:
            recording.click("beside")
            person.does("type", PASSWORD)
            recording.type("who", "ada")
            recording.type("secret", PASSWORD)
            recording.press("Return", "Press Enter")
            recording.point_at("urgent")
            told = recording.close_the_window()

        login = (tmp_path / "qa/login.json").read_text()
        assert "It logs in." in told and "Export QALOOP_PASSWORD" in told and PASSWORD not in told + login
        assert [step["key"] for step in json.loads(login)["steps"] if "key" in step] == ["Enter"]
        assert json.loads(login)["steps"][-1] == {
            "expect": "visible",
            "target": {"role": "link", "name": "Log out"},
        }

        (tmp_path / "qaloop.toml").write_text(f'[app]\nurl = "{site.url}"\nlogin = "qa/login.json"\n')
        with Recording(tmp_path, site, person, "add", QALOOP_PASSWORD=PASSWORD) as recording:
            recording.type("item", "Milk")
            recording.click("urgent")
            recording.click("add")
            recording.point_at("said")
            recording.press("F8", "Expect")
            recording.press("F5", "Reload")
            assert "It passes." in recording.close_the_window()

    assert json.loads((tmp_path / "qa/flows/add.json").read_text())["steps"] == [
        {"do": "type", "target": {"role": "textbox", "name": "Item"}, "text": "Milk"},
        {"do": "set", "target": {"role": "checkbox", "name": "Urgent"}, "value": True},
        {"do": "click", "target": {"role": "button", "name": "Add"}},
        {"expect": "visible", "target": {"role": "paragraph", "text": "Milktrue"}},
        {"do": "reload"},
    ]


@pytest.mark.parametrize(
    ("arguments", "exit_code", "told"),
    [
        (["../up"], 2, "cannot be the name"),
        (["--login"], 2, "login.json is there already"),
        (["new"], 3, "There is no screen"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere there is always a screen.")
def test_what_cannot_be_recorded_is_refused_at_once(tmp_path, site, arguments, exit_code, told):
    (tmp_path / "qa").mkdir()
    (tmp_path / "qa/login.json").write_text("{}")

    ran = qaloop(tmp_path, "record", *arguments, "--url", site.url)

    assert ran.exit_code == exit_code and told in ran.err


def test_a_double_click_replaces_its_clicks_and_a_dialogs_answer_joins_its_step():
    recorded, row = RecordedSteps(), Target(role="row")
    for deed in (
        *(Deed(kind(target=row)) for kind in (steps.Click, steps.Click, steps.DoubleClick)),
        Deed(dialog_reply={"dialog": "dismiss"}),
        Deed(steps.CloseWindow()),
    ):
        recorded.add(deed)

    assert recorded.finish() == ((steps.DoubleClick(target=row, dialog="dismiss"),), [])
