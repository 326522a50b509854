"""On gnome-calculator, in both kinds of bubble."""

import json

import pytest

from qaloop.core.errors import CannotRun
from qaloop.core.targets import Target
from qaloop.drivers.bubble.bubble import Bubble
from qaloop.sandbox.processes import owned_by
from tests.drivers.conformance import Conformance, subject_on
from tests.support.command_line import qaloop
from tests.support.driving import button
from tests.support.projects import make_project
from tests.support.staging import staged

ENTRY = {"xpath": "//textbox[not(@readonly)]"}
DISPLAYS = [pytest.param(each, marks=pytest.mark.xdist_group(each)) for each in ("x11", "wayland")]


def calculator(folder, display):
    return make_project(folder, {}, f'[app]\nstart = "gnome-calculator"\ndisplay = "{display}"')


@pytest.fixture(scope="module", params=DISPLAYS)
async def stage(request, tmp_path_factory):
    async with staged(calculator(tmp_path_factory.mktemp("calculator"), request.param)) as stage:
        yield stage
        owner = stage.driver._premises.owner
        assert len(owned_by(owner)) > 3
    assert owned_by(owner) == []


class TestDesktop(Conformance):
    @pytest.fixture
    async def subject(self, stage):
        sizes = "sizes" * (stage.project.config.app.display == "x11")
        targets = button("7"), Target(xpath="//textbox[@value='7']"), Target(**ENTRY), Target(role="textbox")
        return await subject_on(stage, f"bounds screenshots themes keys pointer process {sizes}", *targets)


@pytest.mark.parametrize("display", DISPLAYS)
def test_one_flow_adds_two_and_three_and_its_report_has_a_video(tmp_path, display):
    root = calculator(tmp_path, display)
    steps = [
        *({"do": "click", "target": {"role": "button", "name": key}} for key in "2+3="),
        {"expect": "value", "target": ENTRY, "equals": "5"},
        {"do": "menu", "path": "Primary menu > Scientific"},
        {"expect": "hidden", "target": {"role": "menu"}},
    ]
    (root / "sum.json").write_text(json.dumps({"version": 1, "viewport": [600, 700], "steps": steps}))
    ran = qaloop(root, "replay", "sum.json", "--html", "sum.html")
    assert ran.exit_code == 0, ran
    assert "<video" in (page := (root / "sum.html").read_text()) and "data:video/webm;base64,GkXf" in page


def test_doctor_names_the_packages_that_are_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CannotRun, match=r"apt install dbus-daemon mutter .*wireplumber .*libglib2.0-bin"):
        Bubble("wayland", is_accessible=True).check()
