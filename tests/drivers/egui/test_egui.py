"""On the Rerun viewer, which is a real egui app."""

from importlib.metadata import distribution

import pytest

from qaloop.core import steps
from qaloop.core.targets import Target
from tests.drivers.conformance import Conformance, subject_on
from tests.support.projects import make_project
from tests.support.staging import staged

pytestmark = pytest.mark.xdist_group("egui")


@pytest.fixture(scope="module")
async def stage(tmp_path_factory):
    viewer = distribution("rerun-sdk").locate_file("rerun_cli/rerun")
    start = f"{viewer} analytics disable && exec {viewer} --window-size 1280x800"
    config = f'[app]\ndriver = "egui"\nstart = "{start}"'
    async with staged(make_project(tmp_path_factory.mktemp("rerun"), {}, config)) as stage:
        yield stage


class TestEgui(Conformance):
    button, outcome = Target(role="button", name="Rerun menu"), Target(text="About")
    several = Target(role="button", name="Read docs")
    menu, chosen = "Rerun menu > View > Command palette…", Target(role="textbox")
    hovered, tip = Target(role="button", name="Add…"), Target(text="Open a file or connect")
    knob, mark = Target(role="separator", nth=1), Target(name="go back")
    row, last_row = Target(name="Copy direct link"), Target(name="Connect to Rerun DB…")

    @pytest.fixture(scope="class")
    @classmethod
    async def subject(cls, stage):
        return await subject_on(stage, "bounds screenshots sizes keys pointer process")

    async def show_more(self, driver):
        await driver.perform(steps.Press(key="Ctrl+K"))

    async def test_the_window_is_measured_as_its_widgets_are_whatever_the_zoom(self, subject):
        await subject.driver.perform(steps.Press(key="Ctrl+-"))
        window, viewer = (tree := await subject.driver.tree()).bounds, tree.children[0].bounds
        await subject.driver.perform(steps.Press(key="Ctrl+0"))
        assert window.width == pytest.approx(viewer.width, abs=1) and window.width > 1280
