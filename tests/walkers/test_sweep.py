from qaloop.core.conditions import DESKTOP, STANDARD, Condition
from qaloop.core.steps import Click
from qaloop.core.targets import Target
from qaloop.engine.findings import LAYOUT
from qaloop.engine.sweep import sweep
from qaloop.walkers.protocol import Fault, Walk, Walker
from qaloop.walkers.registry import walker_named

STACKED = "<div><button>Cancel</button><button>Save</button></div>"
STACKING = "div { display: grid } button { grid-area: 1/1 }"


async def swept(screen, *names, **options):
    return await sweep(screen, [walker_named(name) for name in names], **options)


async def test_a_fault_between_two_breakpoints_gets_exactly_their_range(visit):
    screen = await visit(f"<style>@media (701px <= width < 44.5em) {{ {STACKING} }}</style>{STACKED}")

    [finding] = (await swept(screen, "overlap")).findings

    assert finding.widths == ((701, 711),)
    assert finding.themes == ("light", "dark")
    assert finding.title == 'The button "Save" covers the button "Cancel" at widths of 701–711 px'
    assert all(701 <= condition.width <= 711 for condition in finding.conditions)
    assert screen.driver.condition == DESKTOP


async def test_a_fault_with_no_breakpoint_is_bisected_to_the_pixel(visit):
    screen = await visit('<body style="margin: 0"><main><p style="width: 500px; text-align: right">Total</p>')

    [finding] = (await swept(screen, "sideways-scroll")).findings

    assert finding.widths == ((320, 499),)
    assert finding.conditions[0] == Condition(width=390, height=844)
    assert finding.title.endswith("on phones")


async def test_a_stray_item_is_found_between_the_widths_first_looked_at(visit):
    links = "".join(f'<a href="#" style="float: left; width: 60px">{n}</a>' for n in range(10))
    screen = await visit(f'<body style="margin: 0"><nav>{links}</nav>')

    [finding] = (await swept(screen, "stray-wrap")).findings

    assert finding.widths == ((540, 599),)


async def test_text_that_is_gone_at_one_width_and_whole_at_the_next_is_found_cut_between_them(visit):
    screen = await visit(
        "<style>@media (min-width: 1000px) { footer { float: right; width: 1100px } }</style>"
        '<body style="margin: 0"><footer>Terms</footer>'
    )

    [finding] = (await swept(screen, "cut-off")).findings

    assert finding.title.startswith('The text "Terms" is cut off at the left')
    assert finding.widths[0][1] == 1099


async def test_a_panel_that_a_breakpoint_puts_away_whole_is_not_cut(visit):
    screen = await visit(
        "<style>@media (max-width: 999px) { nav { margin-left: -200px } }</style>"
        '<body style="margin: 0"><nav style="width: 200px"><a href="/orders">Orders</a></nav><p>Shop'
    )

    assert (await swept(screen, "cut-off")).findings == ()


async def test_the_range_of_a_picture_lasts_while_its_wrapper_makes_the_page_scroll(visit):
    screen = await visit(
        '<body style="margin: 0"><main>Partners<div style="width: 560px"><svg width="500" height="40"></svg>'
    )

    [finding] = (await swept(screen, "sideways-scroll")).findings

    assert finding.widths == ((320, 559),)


async def test_a_row_that_wraps_in_every_window_is_by_design(visit):
    links = '<a href="#" style="float: left; width: 60px">Link</a>' * 4
    screen = await visit(f'<nav style="width: 200px">{links}</nav>')

    assert (await swept(screen, "stray-wrap")).findings == ()


async def test_a_breakpoint_that_only_a_script_knows_is_looked_at(visit):
    screen = await visit(
        f"<style media='not all'>{STACKING}</style>{STACKED}<script>"
        "matchMedia('(min-width: 930px) and (max-width: 940px)').onchange = "
        "({ matches }) => (document.querySelector('style').media = matches ? 'all' : 'not all')</script>"
    )

    [finding] = (await swept(screen, "overlap")).findings

    assert finding.widths == ((930, 940),)


async def test_a_fault_of_short_windows_says_so(visit):
    screen = await visit(
        '<div role="dialog" style="position: fixed; top: 0"><p style="height: 600px">Terms</p><button>Agree'
    )

    [finding] = (await swept(screen, "unreachable")).findings

    assert finding.title.endswith("cannot be scrolled to in short windows")
    assert {condition.height for condition in finding.conditions} == {500}


async def test_faint_text_in_the_dark_theme_of_one_layout_is_found(visit):
    screen = await visit(
        "<style>@media (prefers-color-scheme: dark) and (700px <= width <= 900px) { p { color: #bbb } }"
        "</style><p>Terms of sale</p>"
    )

    [finding] = (await swept(screen, "contrast")).findings

    assert (finding.widths, finding.themes) == (((700, 900),), ("dark",))


async def test_a_button_whose_words_are_hidden_on_phones_has_no_name_there(visit):
    screen = await visit(
        "<style>@media (max-width: 480px) { span { display: none } }</style>"
        '<div role="toolbar"><button><svg width="9" height="9"></svg><span>Print</span></button></div>'
    )

    [finding] = (await swept(screen, "unnamed-control")).findings

    assert finding.widths == ((320, 480),)
    assert finding.title == "An icon button in the toolbar has no name for screen readers on phones"


async def test_a_theme_that_the_apps_own_switch_set_is_swept_alone(visit):
    screen = await visit(
        "<style>.dark { color: #bbb }</style><p>Terms of sale</p>"
        "<button onclick=\"document.body.classList.toggle('dark')\">Theme</button>"
    )
    await screen.driver.set_condition(Condition(theme="dark"))
    await screen.driver.perform(Click(target=Target(role="button")))

    result = await swept(screen, "contrast", themes=("dark",))

    assert [finding.themes for finding in result.findings] == [("dark",)]
    assert {condition.theme for condition in result.conditions} == {"dark"}


async def test_an_app_that_reads_the_theme_once_is_said_to_need_a_fresh_start(visit):
    page = (
        "<p>Terms</p><script>"
        "if (matchMedia('(prefers-color-scheme: dark)').matches) document.body.style.color = '#bbb'</script>"
    )

    in_light = await swept(await visit(page), "contrast")
    in_dark = await swept(await visit(page, Condition(theme="dark")), "contrast", themes=("dark",))

    assert (in_light.findings, in_light.unseen_theme) == ((), "dark")
    assert {condition.theme for condition in in_light.conditions} == {"light"}
    assert [finding.themes for finding in in_dark.findings] == [("dark",)]


async def test_one_cause_that_two_walkers_see_is_one_fault(visit):
    screen = await visit(
        '<div style="width: 120px; height: 20px; border: 1px solid">A sentence that needs three lines</div>'
        "<div>The next paragraph</div>"
    )
    assert (await walker_named("spill").walk(screen)).faults

    assert [finding.walker for finding in (await swept(screen, *LAYOUT)).findings] == ["overlap"]


async def test_a_layout_that_exists_at_one_width_is_found(visit):
    screen = await visit(
        "<style>@media (max-width: 800px) { .wide { display: none } }"
        "@media (min-width: 800px) { .narrow { display: none } }</style>"
        '<header><h1>Shop</h1><nav class="wide">Home</nav><div class="narrow">Menu</div></header>'
    )

    [finding] = (await swept(screen, *LAYOUT)).findings

    assert (finding.walker, finding.widths) == ("sliver", ((800, 800),))


async def test_each_walker_runs_only_where_its_answer_can_differ(visit):
    calls = {"once": [], "costly": []}

    def noting(name):
        async def walk(screen):
            calls[name].append(screen.driver.condition)
            return Walk(1, (Fault("kind", "page", "Title", "", "", "minor"),))

        return walk

    walkers = [
        Walker("once", noting("once"), varies_with_size=False),
        Walker("costly", noting("costly"), is_costly=True),
    ]

    result = await sweep(await visit("<p>Text</p>"), walkers)

    assert calls["once"] == [DESKTOP]
    assert set(calls["costly"]) == {condition for condition in STANDARD if condition.theme == "light"}
    assert result.examined == {"once": 1, "costly": 1}
    assert result.findings[0].widths == ((320, 1920),)


async def test_a_pixel_too_many_is_no_fault_unless_it_grows(visit):
    screen = await visit('<body style="margin: 0"><main><p style="width: 322px; text-align: right">Total</p>')

    assert (await swept(screen, "sideways-scroll")).findings == ()


async def test_a_missing_name_is_not_said_to_depend_on_the_exact_width(visit):
    screen = await visit("""<style>@media not (700px < width < 900px) { button { display: none } }</style>
        <p>Milk <button style="width: 30px; height: 30px"></button></p>""")
    [finding] = (await sweep(screen, [walker_named("unnamed-control")])).findings
    assert finding.title.endswith("has no name for screen readers")
