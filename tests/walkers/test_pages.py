"""Each walker's own pages: `pages/<walker>/fail` must fail, and the look-alikes in `pass` must not."""

from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from qaloop.walkers.registry import walker_named

PAGES = Path(__file__).parent / "pages"


def pages_that(outcome):
    pages = sorted(PAGES.glob(f"*/{outcome}/*.html"))
    return pytest.mark.parametrize("page", pages, ids=[f"{page.parts[-3]}/{page.stem}" for page in pages])


async def walk(visit, page):
    screen = await visit(page.read_text(encoding="utf-8"))
    return screen, await walker_named(page.parts[-3]).walk(screen)


@pages_that("fail")
async def test_a_faulty_page_gives_one_fault_whose_target_finds_its_culprit(visit, page):
    screen, found = await walk(visit, page)

    [fault] = found.faults
    for culprit in fault.culprits[:1]:
        assert [element.id for element in await screen.driver.find(culprit.target)] == [culprit.id]


@pages_that("pass")
async def test_a_look_alike_is_examined_and_gives_no_fault(visit, page):
    _, found = await walk(visit, page)

    assert [fault.title for fault in found.faults] == []
    assert found.examined > 0


async def test_what_one_kind_of_box_clips_on_two_pages_is_two_faults(visit):
    row = '<div class="row" style="width: 200px; overflow: hidden; white-space: nowrap">{}</div>'
    fields = '<div class="fields" style="display: flex"><input><input aria-label="Second"></div>'
    templates = set()
    for inside in (fields, "A line of text that is a good deal too long for its row"):
        [fault] = (await walker_named("cut-off").walk(await visit(row.format(inside)))).faults
        templates.add(fault.template)
    assert len(templates) == 2


async def test_one_part_in_the_forms_of_two_pages_is_one_fault(visit):
    templates = set()
    for name in ("user", "group"):
        row = '<div class="actions" style="width: 250px">' + '<input type="submit" style="width: 100px">' * 3
        screen = await visit(f'<form id="{name}_form">{row}</div></form>')
        [fault] = (await walker_named("stray-wrap").walk(screen)).faults
        templates.add(fault.template)
    assert len(templates) == 1


async def test_a_part_with_an_id_is_one_fault_whatever_a_page_wraps_it_in(visit):
    row = '<form id="query" style="width: 250px">' + '<input type="submit" style="width: 100px">' * 3
    templates = set()
    for wrapper in ("plain", "tabbed"):
        screen = await visit(f'<div class="{wrapper}">{row}</form></div>')
        [fault] = (await walker_named("stray-wrap").walk(screen)).faults
        templates.add(fault.template)
    assert len(templates) == 1


ICON = '<button class="{0}" style="width: 30px; height: 30px"><i class="fa fa-fw fa-{0}"></i></button>'


@pytest.mark.parametrize(
    ("html", "subject"),
    [
        (
            f'<div class="tools">{ICON.format("lock")}{ICON.format("eye")}</div>',
            'A button with the "lock" icon in the top left',
        ),
        (
            '<div style="display: flex"><p style="width: 300px">Tables</p><p><input> Query</p></div>',
            'A field next to "Query"',
        ),
    ],
)
async def test_what_has_no_name_is_told_by_its_icon_its_corner_or_the_words_nearest(visit, html, subject):
    [fault] = (await walker_named("unnamed-control").walk(await visit(html))).faults
    assert fault.title == f"{subject} has no name for screen readers"


async def test_a_class_that_a_framework_gives_every_box_does_not_make_two_faults_one(visit):
    boxes = "".join(f'<div class="widget {each}"><input></div>' for each in ("search", "editor"))
    screen = await visit(f'<div class="widget"><div class="widget">{boxes}</div></div>')
    faults = (await walker_named("unnamed-control").walk(screen)).faults
    assert [fault.template for fault in faults] == ["div.search > input", "div.editor > input"]


FAR = '<label style="display: inline-block; width: 400px">{}:</label>'
UNTIED = (
    f'<form><div class="name">{FAR.format("Name")}<input></div>'
    f'<div class="kind">{FAR.format("Kind")}<div class="wrap"><select><option>1</select></div></div>'
    f'<div class="notes">{FAR.format("Notes")}<textarea></textarea></div>'
    '<div class="tick"><input type="checkbox"> <span>In stock</span></div></form>'
)


async def test_a_form_whose_labels_are_not_tied_to_its_fields_is_one_minor_fault(visit):
    [fault] = (await walker_named("unnamed-control").walk(await visit(UNTIED))).faults
    assert (len(fault.culprits), fault.severity) == (4, "minor")
    assert fault.actual == 'The fields beside "Name", "Kind", "Notes", "In stock" have no accessible name.'


async def test_a_field_is_told_by_its_label_however_far_off_that_stands(visit):
    page = f'<div style="margin-top: 650px">{FAR.format("Date of birth")}<input></div>'
    [fault] = (await walker_named("unnamed-control").walk(await visit(page))).faults
    assert fault.title == 'A field next to "Date of birth" has no name for screen readers'


@pytest.mark.parametrize(("colour", "severity"), [("#999", "minor"), ("#f4f4f4", "major")])
async def test_faint_text_is_polish_unless_it_is_as_good_as_missing(visit, colour, severity):
    [fault] = (
        await walker_named("contrast").walk(await visit(f'<p style="color: {colour}">Free returns'))
    ).faults
    assert fault.severity == severity


async def test_the_picture_of_a_button_that_shows_only_under_the_pointer_shows_it(visit):
    style = "button { opacity: 0; background: blue; transition: 9s } p:hover button { opacity: 1 }"
    screen = await visit(f'<style>{style}</style><p>Milk <button style="width: 40px; height: 40px"></button>')
    [fault] = (await walker_named("unnamed-control").walk(screen)).faults
    [button] = await screen.driver.find(fault.culprits[0].target)
    picture = Image.open(BytesIO(await screen.driver.screenshot([fault.culprits[0].target])))
    assert picture.getpixel((button.bounds.x + 20, button.bounds.y + 20)) == (0, 0, 255)
