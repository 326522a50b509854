"""On the Rerun viewer, which is a real egui app."""

from importlib.metadata import distribution

import pytest

from qaloop.core import steps
from qaloop.core.targets import Target
from tests.drivers.conformance import Conformance, subject_on
from tests.support.driving import button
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
    @pytest.fixture
    async def subject(self, stage):
        targets = button("Rerun menu"), Target(text="About"), Target(role="textbox"), button("Read docs")
        return await subject_on(stage, "bounds screenshots sizes keys pointer process", *targets)

    async def show_field(self, subject):
        await subject.driver.perform(steps.Press(key="Ctrl+K"))
        await subject.driver.perform(steps.Scroll(dy=100))
