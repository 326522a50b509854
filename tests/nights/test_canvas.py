"""Whole nights on the canvas version of the demo."""

import json

import pytest

from qaloop.demo.project import HERE, make_demo
from tests.support.command_line import qaloop
from tests.support.projects import go_deep_for


def tickets_of_a_night(root, mended):
    make_demo(root, mended, canvas=True)
    go_deep_for(root, None)
    night = qaloop(root, "run", "10m", "--only", "survey")
    assert "Covered everything within reach" in night.out, night
    return sorted(qaloop(root, "tickets", "--all", "--json").json, key=lambda each: each["walker"])


@pytest.mark.long
def test_the_unnamed_field_and_the_panel_that_overlaps_get_a_ticket_each_and_a_fix_is_judged(tmp_path):
    overlap, unnamed = tickets_of_a_night(tmp_path, mended=False)
    assert (overlap["walker"], unnamed["walker"]) == ("overlap", "unnamed-control")
    [[narrowest, widest]] = overlap["widths"]
    assert narrowest == 300 and widest < 420
    assert unnamed["targets"] == [{"role": "textbox"}]

    fixer = ["sh", "-c", f"git apply {HERE}/canvas_mends/01-unnamed-field.patch; true"]
    with (tmp_path / "qaloop.toml").open("a") as config:
        config.write(f'[fix]\ngate = "true"\n[model]\nbackend = "command"\ncommand = {json.dumps(fixer)}')
    fixed = qaloop(tmp_path, "fix", unnamed["id"])
    assert fixed.exit_code == 0, fixed


def test_the_mended_variant_gets_none(tmp_path):
    assert tickets_of_a_night(tmp_path, mended=True) == []
