"""On a small GTK 4 app and on gnome-calculator, in both kinds of virtual desktop."""

import asyncio
import json
from pathlib import Path

import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import CannotRun
from qaloop.core.steps import Click, ExpectWalker, Press
from qaloop.drivers.virtual_desktop.desktop import VirtualDesktop
from qaloop.engine.step_runner import StepRunner
from qaloop.process.owners import owned_by
from tests.drivers.conformance import Conformance, picture, subject_on
from tests.support.command_line import qaloop
from tests.support.driving import button, click
from tests.support.projects import make_project
from tests.support.staging import begin, staged

ENTRY = {"xpath": "//textbox[not(@readonly)]"}
DISPLAYS = [pytest.param(each, marks=pytest.mark.xdist_group(each)) for each in ("x11", "wayland")]


def project(folder, start, display):
    files = {name: Path(__file__).with_name(name).read_text() for name in ("pad.py", "pad.ui")}
    return make_project(folder, files, f'[app]\nstart = "{start}"\ndisplay = "{display}"')


@pytest.fixture(scope="module", params=DISPLAYS)
async def stage(request, tmp_path_factory):
    async with staged(project(tmp_path_factory.mktemp("pad"), "python3 -S pad.py", request.param)) as stage:
        yield stage
        owner = stage.driver._app_control.owner
        assert len(owned_by(owner)) > 3
    assert owned_by(owner) == []


class TestDesktop(Conformance):
    @pytest.fixture(scope="class")
    @classmethod
    async def subject(cls, stage):
        sizes = "sizes" * (stage.project.config.app.display == "x11")
        return await subject_on(stage, f"bounds screenshots themes keys pointer process {sizes}")

    async def test_a_crash_fails_a_flow_with_the_apps_output_and_it_is_started_again(self, subject, stage):
        verdict = await StepRunner(stage).run([Click(target=button("Print")), ExpectWalker(walker="crash")])
        assert verdict.result == "failed"
        assert "SIGABRT" in verdict.observed and "there is no printer" in verdict.observed
        assert await subject.driver.find(self.button)

    async def test_a_key_on_a_button_does_not_click_it(self, subject):
        await subject.restart()
        await subject.driver.perform(Press(key="End", target=button("Print")))  # A click on it is a crash.
        await subject.driver.perform(Press(key="Space", target=self.button))
        assert await subject.driver.find(self.outcome)
        await subject.restart()

    async def test_the_film_shows_what_happens_between_two_stills(self, subject):
        frames = asyncio.Queue()
        async with subject.driver.filming(frames.put_nowait), asyncio.timeout(30):
            first = picture(await frames.get())
            assert picture(await subject.driver.screenshot()).size == first.size == (1280, 800)
            await click(subject.driver, "Add")
            while picture(await frames.get()) == first:
                pass


@pytest.mark.parametrize("display", DISPLAYS)
def test_one_flow_adds_two_and_three_and_its_report_has_a_video(tmp_path, display):
    root = project(tmp_path, "gnome-calculator", display)
    steps = [
        *({"do": "click", "target": {"role": "button", "name": key}} for key in "2+3="),
        {"expect": "value", "target": ENTRY, "equals": "5"},
    ]
    (root / "sum.json").write_text(json.dumps({"version": 1, "viewport": [600, 700], "steps": steps}))
    ran = qaloop(root, "replay", "sum.json", "--html", "sum.html")
    assert ran.exit_code == 0, ran
    assert "<video" in (page := (root / "sum.html").read_text()) and "data:video/webm;base64,GkXf" in page


async def test_a_change_of_size_goes_to_the_main_window_while_a_dialog_is_open(tmp_path):
    async with staged(project(tmp_path, "python3 -S pad.py dialog", "x11")) as stage:
        driver = await begin(stage)
        await click(driver, "Add")
        await driver.set_condition(DESKTOP.model_copy(update={"width": 700, "height": 600}))
        (row,) = await driver.find(Conformance.row)
        assert 600 < row.bounds.width <= 700
        assert picture(await driver.screenshot()).size == (700, 600)


def test_doctor_names_a_missing_plugin_of_gstreamer(tmp_path, monkeypatch):
    monkeypatch.setenv("GST_PLUGIN_SYSTEM_PATH_1_0", str(tmp_path))
    monkeypatch.setenv("GST_REGISTRY_1_0", str(tmp_path / "registry"))
    with pytest.raises(CannotRun, match=r"apt install gstreamer1.0-pipewire .*plugins-good"):
        VirtualDesktop("wayland").check()


def test_doctor_names_the_packages_that_are_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CannotRun, match=r"apt install dbus-daemon mutter .*wireplumber .*libglib2.0-bin"):
        VirtualDesktop("wayland", is_accessible=True).check()
