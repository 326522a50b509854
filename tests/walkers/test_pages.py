"""Each walker's own pages: `pages/<walker>/fail` must fail, and the look-alikes in `pass` must not."""

from pathlib import Path

import pytest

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
