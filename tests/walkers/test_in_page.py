import asyncio

import pytest

from qaloop.core.steps import Click, Goto
from qaloop.core.targets import Target
from qaloop.walkers.registry import all_walkers, walker_named

BLOCKED_FONT = "<style>@font-face { font-family: Brand; src: url({elsewhere}brand.woff2) }</style>"


def cut_line(width, font):
    style = f"width: {width}ch; overflow: hidden; white-space: nowrap; font-family: {font}"
    return f'<p style="{style}">Twenty letters, long</p>'


async def walk(visit, name, page):
    screen = await visit(page)
    return screen, await walker_named(name).walk(screen)


@pytest.mark.parametrize(
    "page",
    [
        BLOCKED_FONT + cut_line(18, "Brand, monospace"),
        '<link rel="stylesheet" href="{elsewhere}fonts?family=Brand">' + cut_line(18, "Brand, monospace"),
        '<link rel="stylesheet" href="{elsewhere}site.css">' + cut_line(8, "monospace"),
    ],
    ids=["font", "sheet of fonts", "style sheet"],
)
async def test_it_cannot_tell_where_something_blocked_could_explain_the_fault(visit, page):
    screen, found = await walk(visit, "cut-off", page)

    [line] = await screen.driver.find(Target(css="p"))
    assert (found.faults, found.unsure) == ((), {line.id})


@pytest.mark.parametrize(
    "page",
    [cut_line(8, "Brand, monospace"), '<h1 style="font-family: Brand">Shop</h1>' + cut_line(18, "monospace")],
    ids=["far too long", "in another font"],
)
async def test_a_fault_that_no_font_explains_is_filed_while_one_is_blocked(visit, page):
    screen, found = await walk(visit, "cut-off", BLOCKED_FONT + page)

    assert "font" in {signal.resource for signal in screen.driver.signals}
    assert len(found.faults) == 1


async def test_one_header_on_two_pages_is_one_bug(visit):
    header = f"<header><nav>{cut_line(8, 'monospace')}</nav></header>"
    pages = [f'<body class="{name}">{header}<main>{name}</main>' for name in ("shop", "help")]

    walks = [(await walk(visit, "cut-off", page))[1] for page in pages]

    assert len({(fault.kind, fault.template) for each in walks for fault in each.faults}) == 1


async def test_every_copy_is_a_culprit_of_the_one_fault(visit):
    _, found = await walk(visit, "cut-off", f"<main>{cut_line(8, 'monospace') * 250}</main>")

    [fault] = found.faults
    assert len(fault.culprits) == 250


async def test_hit_testing_leaves_the_page_scrolled_as_it_was(visit):
    page = f'<p style="height: 3000px">Top</p>{cut_line(8, "monospace")}<script>scrollTo(0, 100)</script>'
    screen = await visit(page)
    before = await screen.driver.screenshot()

    found = await walker_named("cut-off").walk(screen)

    assert found.faults
    assert await screen.driver.screenshot() == before


async def test_a_walk_after_the_page_has_changed_does_not_repeat_an_old_verdict(visit):
    screen, before = await walk(visit, "unnamed-control", "<button onclick=\"this.title = 'Pin'\"></button>")

    await screen.driver.perform(Click(target=Target(role="button")))

    assert before.faults
    assert not (await walker_named("unnamed-control").walk(screen)).faults


async def test_an_empty_page_is_not_a_pass(visit):
    _, found = await walk(visit, "overlap", "")

    assert found.examined == 0


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (
            "/logo.svg",
            '<svg xmlns="http://www.w3.org/2000/svg"><a href="/"><text y="20">Logo</text></a></svg>',
        ),
        ("/feed.xml", "<feed><title>News</title></feed>"),
        ("/data.json", '{"notes": []}'),
    ],
    ids=["svg", "xml", "json"],
)
async def test_a_document_that_is_not_a_web_page_has_no_faults(visit, site, path, body):
    screen = await visit("")
    site.pages[path] = body
    await screen.driver.perform(Goto(url=path))

    walks = [await walker.walk(screen) for walker in all_walkers()]

    assert [fault.title for each in walks for fault in each.faults] == []


async def test_axe_runs_in_a_sandboxed_frame_that_fires_no_timers(visit):
    screen = await visit("""<iframe sandbox srcdoc="<p style='color: #aaa; background: white'>Terms</p>">""")

    async with asyncio.timeout(60):  # The frame is in another process, and gets its size later.
        while not (found := await walker_named("contrast").walk(screen)).examined:
            await asyncio.sleep(0.05)

    assert len(found.faults) == 1
