import time
from datetime import timedelta
from itertools import product
from pathlib import Path
from random import Random

import pytest

from qaloop.core.events import Notice, Progress, ScreenWalked
from qaloop.core.flow import Flow
from qaloop.core.map import REASONS, Move
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.core.steps import Goto
from qaloop.core.users import VISITOR, user_after
from qaloop.engine.stage import open_stage
from qaloop.sandbox.workspace import open_workspace
from qaloop.survey.context import SurveyContext
from qaloop.survey.coverage import NightCoverage
from qaloop.survey.offers import Position, offers_at
from qaloop.survey.surveyor import Surveyor
from qaloop.tracker.map import Offer
from qaloop.tracker.tracker import Tracker
from tests.support.projects import make_project, only_walkers
from tests.support.site import HEAD
from tests.support.surveys import attached, surveyed
from tests.support.trees import link, view

pytestmark = pytest.mark.xdist_group("survey")

SHOP = """
[app]
start = "python3 shop.py {data} {port}"
url = "http://127.0.0.1:{port}/"
login = "qa/login.json"
[survey]
sequences = false
"""


@pytest.fixture(scope="module")
async def shop(tmp_path_factory):
    files = {
        "shop.py": Path(__file__).with_name("shop.py").read_text(),
        "qa/login.json": '{"steps": [{"do": "goto", "url": "/login"}]}',
    }
    return await surveyed(
        find_project(
            make_project(tmp_path_factory.mktemp("shop"), files, SHOP + only_walkers("leaked-value"))
        )
    )


def test_it_gets_through_a_menu_a_dialog_and_a_form(shop):
    [invited] = {screen.route for screen in shop.map.screens() if screen.title == "Invited"}
    assert [step.do for step in invited.steps] == ["goto", "click", "click", "type", "click"]


def test_250_rows_lead_to_one_screen_although_an_earlier_link_logs_out(shop):
    assert shop.titles.index("Bye") < shop.titles.index("Books")
    assert (shop.titles.count("Books"), shop.titles.count("A book")) == (1, 1)
    assert {user_after(each.route.steps) for each in shop.map.screens() if each.title == "Closed"} == {
        VISITOR
    }


def test_it_deletes_too_and_loses_nothing_by_it(shop):
    assert ("Deleted" in shop.titles, shop.map.unreached()) == (True, [])


def test_a_fault_behind_a_click_is_filed_with_that_click(shop):
    [ticket] = shop.tickets
    assert ticket.confidence == "proved"
    assert [getattr(step, "do", "expect") for step in ticket.finding.flow.steps] == [
        "goto",
        "click",
        "expect",
    ]


def test_it_says_when_it_has_covered_everything(shop):
    assert shop.ended.is_final
    assert shop.ended.summary.startswith(f"Covered everything within reach: {len(shop.titles)} screens")


async def test_on_data_that_it_does_not_own_it_writes_nothing_and_blames_nothing_on_that(tmp_path, site):
    site.pages["/"] = f"""{HEAD}<h1>Shop</h1><a href="/items/1/delete">Bin</a>
        <button onclick="fetch('/like', {{method: 'POST'}}).catch(() => {{
            this.after('Likes: NaN'); boom() }})">Like</button>"""

    night = await attached(tmp_path, site, "leaked-value", "script-error", "dead-control", "broken-link")

    assert ({path for _, path in site.requests} - {"/favicon.ico"}, night.tickets) == ({"/"}, [])
    assert {each.label: each.reason for each in night.map.unreached()} == {
        'the button "Like"': REASONS["blocked"],
        'the link "Bin"': REASONS["unsafe"],
    }


async def test_it_follows_a_wizard_at_one_address_and_a_menu_that_only_phones_have(tmp_path, site):
    site.pages["/"] = f"""{HEAD}<style>@media (min-width: 600px) {{ #burger {{ display: none }} }}</style>
        <button id="burger" onclick="document.title = 'Menu'; drawer.hidden = false">Menu</button>
        <div id="drawer" role="dialog" hidden>Hello</div><h1 id="step">Cart</h1>
        <button onclick="step.innerText = document.title =
            {{Cart: 'Address'}}[step.innerText] ?? 'Payment'">Next</button>
        <button>Help</button>"""

    night = await attached(tmp_path, site, "dead-control")

    assert {"Address", "Payment", "Menu"} <= set(night.titles)
    assert [ticket.title for ticket in night.tickets] == ['The button "Help" does nothing']


async def test_a_drawer_that_only_slides_away_makes_a_screen_of_its_own(tmp_path, site):
    site.pages["/"] = f"""{HEAD}<button onclick="drawer.style.left = '-280px'">Fold</button>
        <nav id="drawer" style="position: fixed; left: 0; top: 50px; width: 300px">
        <input aria-label="Filter"></nav>"""
    [ticket] = (await attached(tmp_path, site, "hidden-focus")).tickets
    assert ticket.title == 'Tab reaches the field "Filter", which is hidden'


async def test_it_answers_a_welcome_and_then_uses_what_lay_behind_it(tmp_path, site):
    site.pages[
        "/"
    ] = f"""{HEAD}<button onclick="document.title = 'Tools'; tools.hidden = false">Tools</button>
        <button id="tools" hidden>Hammer</button>
        <div id="shade" style="position: fixed; inset: 0; background: #0008"></div>
        <div style="position: fixed; inset: 40%; background: white">Want news?
        <button onclick="shade.remove(); this.parentNode.remove()">Not for me</button></div>"""

    night = await attached(tmp_path, site)

    assert ("Tools" in night.titles, night.map.unreached()) == (True, [])


async def test_a_button_that_keeps_making_screens_does_not_keep_the_others_waiting(tmp_path, site):
    site.pages["/"] = f"""{HEAD}<script>let turn = 0
        const next = () => {{ sheet.innerText = "Sheet " + "abcdefghijkl"[turn++]; fetch("/?new=" + turn) }}
        </script><button onclick="next()">New</button> <button onclick="fetch('/?help')">Help</button>
        <div role="tablist"><button role="tab" id="sheet" disabled>Sheet</button></div>"""

    await attached(tmp_path, site)

    asked = [path for _, path in site.requests]
    assert asked.index("/?help") < asked.index("/?new=5")


async def test_a_skip_link_that_only_the_keyboard_reaches_is_no_failed_move(tmp_path, site):
    site.pages["/"] = f"""{HEAD}<a href="#main" style="position: fixed; top: -50px">Skip to content</a>
        <main id="main"><h1>Shop</h1></main>"""
    assert (await attached(tmp_path, site)).map.unreached() == []


MENUS = """<script>addEventListener("keydown", event => event.key === "Escape" && fold())
    const fold = () => document.querySelectorAll("[role=menu]").forEach(menu => menu.hidden = true)
    </script>"""
MENUS += "".join(
    f"""<button onclick="this.nextElementSibling.hidden = false; {{0}}">{name}</button>
    <div role="menu" aria-label="{name}" hidden><p>{name} is empty</p></div>"""
    for name in ("File", "Edit", "View", "Help")
)


@pytest.mark.parametrize(
    ("effect", "is_loaded_again"),
    [
        ("", False),
        ("localStorage.last = this.innerText", True),
        ("fetch('/', {method: 'POST'})", True),
        ("document.body.style.color = 'red'", True),
    ],
)
async def test_it_closes_a_menu_instead_of_loading_the_app_again_unless_something_was_kept(
    tmp_path, site, effect, is_loaded_again
):
    site.pages["/"] = HEAD + MENUS.replace("{0}", effect)

    night = await attached(tmp_path, site, allow_writes=True)

    assert len(night.titles) >= 5
    assert (site.requests.count(("GET", "/")) >= 4) == is_loaded_again


async def test_a_menu_that_opens_only_on_hover_is_a_ticket_on_a_phone(tmp_path, site):
    site.pages["/"] = f"""{HEAD}<meta name="viewport" content="width=device-width">
      <style>ul {{ display: none }} @media (hover: hover) {{ nav:hover ul {{ display: block }} }}</style>
      <nav><a href="#">Products</a><ul><li><a href="/">Pears</a></ul></nav><h1>Shop</h1>"""
    [ticket] = (await attached(tmp_path, site, "dead-control")).tickets
    assert ticket.title == 'The link "Products" does nothing on a phone'
    assert ticket.finding.flow.device == "phone"


async def test_a_move_at_whose_condition_the_login_fails_is_the_only_one_to_fail(tmp_path, site):
    site.pages[
        "/"
    ] = f"""{HEAD}<style>@media (prefers-color-scheme: dark) {{ h1 {{ display: none }} }}</style>
        <h1>Shop</h1>"""
    (tmp_path / "login.json").write_text('{"steps": [{"expect": "visible", "target": {"role": "heading"}}]}')
    (tmp_path / "qaloop.toml").write_text(
        f'[app]\nurl = "{site.url}"\nlogin = "login.json"\n' + only_walkers()
    )
    project = find_project(tmp_path)
    tracker, route = Tracker(project), Flow(steps=(Goto(url="/"),), theme="dark")
    night = tracker.nights.begin(now() + timedelta(hours=1), None, None).id
    move = Move(key="dark", kind="open", label="dark", screen="", route=route, rank=0)
    tracker.map.moves.offer([Offer(move)], night)

    with open_workspace(project) as workspace:
        async with open_stage(workspace, (events := []).append) as stage:
            await Surveyor(
                SurveyContext(stage, tracker, night, NightCoverage(stage, tracker, night), Random(0))
            ).make(tracker.map.moves.take(night, 1, None))

    assert tracker.map.moves.outcomes(night)["failed"] == 1
    assert any("The login (login.json) failed" in each.text for each in events if isinstance(each, Notice))


async def test_no_branch_of_a_site_starves_a_page_near_home(tmp_path, site):
    for depth in range(4):
        for path in map("".join, product(("/x", "/y"), repeat=depth)):
            links = "".join(f'<p><a href="{path}/{name}">{name}</a></p>' for name in "xy" if depth < 3)
            site.pages[path or "/"] = f"{HEAD}<h1>Page</h1>{links}"
    site.pages["/"] += '<a href="/about">About</a>'

    await attached(tmp_path, site)

    asked = list(dict.fromkeys(path for _, path in site.requests if path != "/favicon.ico"))
    assert asked[:4] == ["/", "/x", "/y", "/about"]


async def test_each_form_is_sent_and_each_near_page_opened_before_the_second_walk(tmp_path, site):
    names = ("pears", "plums", "figs", "dates")
    site.pages["/"] = HEAD + "".join(f'<p><a href="/{name}">{name}</a></p>' for name in names)
    for name in names:
        site.pages[f"/{name}"] = (
            f'{HEAD}<h1>{name}</h1><form><input name="{name}"><button>Find</button></form>'
        )

    night = await attached(tmp_path, site)

    doings = [
        "walk" if isinstance(each, ScreenWalked) else each.doing
        for each in night.events
        if isinstance(each, ScreenWalked | Progress)
    ]
    second_walk = [place for place, doing in enumerate(doings) if doing == "walk"][1]
    assert sum("plausible values" in doing for doing in doings[:second_walk]) == len(names)


async def test_one_page_under_two_addresses_is_walked_once(tmp_path, site):
    site.pages["/"] = f'{HEAD}<a href="/shop">Shop</a> <a href="/store">Store</a>'
    site.pages["/shop"] = site.pages["/store"] = f"{HEAD}<h1>Pears</h1><p>Ripe today.</p>"
    night = await attached(tmp_path, site)
    assert sorted(each.url for each in night.events if isinstance(each, ScreenWalked)) == ["/", "/shop"]


async def test_a_place_that_the_user_names_comes_first_even_with_no_link_to_it(tmp_path, site):
    site.pages["/"] = f'{HEAD}<a href="/shop">Shop</a>'
    site.pages["/orders"] = f'{HEAD}<h1>Orders</h1><form><input name="q"><button>Find</button></form>'

    night = await attached(tmp_path, site, config='[survey]\nfirst = ["/orders", "https://example.test/"]\n')

    asked = [path.partition("=")[0] for _, path in site.requests]
    assert asked.index("/orders?q") < asked.index("/shop")
    assert any(
        "example.test/, which is outside" in each.text for each in night.events if isinstance(each, Notice)
    )


async def test_a_move_that_fails_keeps_its_cause_and_is_tried_again_on_the_next_night(tmp_path, site):
    page = f"""{HEAD}<button onclick="this.after('Paid')">Pay</button>"""
    site.pages["/"] = page + '<div style="position: absolute; inset: 0 0 auto 0; height: 60px"></div>'
    [unreached] = (await attached(tmp_path, site)).map.unreached()
    assert "covered" in unreached.cause

    site.pages["/"] = page
    assert (await attached(tmp_path, site)).map.unreached() == []


async def test_an_app_whose_first_load_alone_is_slow_is_walked_at_once(tmp_path, site):
    def home(_):
        time.sleep(2.2 * (len(site.requests) == 1))
        return 200, HEAD + "".join(f'<p><a href="/{name}">{name}</a></p>' for name in "abc")

    site.pages |= {"/": home, **{f"/{name}": f"{HEAD}<h1>{name}</h1>" for name in "abc"}}
    night = await attached(tmp_path, site)

    doings = [getattr(each, "doing", each.type) for each in night.events]
    assert doings.index("screen-walked") < doings.index("surveying /c")


async def test_a_link_to_a_part_of_a_page_is_clicked_and_leads_to_its_dialog(tmp_path, site):
    load = (
        "fetch(href).then(async (got) => { box.innerHTML = await got.text(); box.showModal() }); return false"
    )
    site.pages["/"] = (
        f'{HEAD}<a href="/part" onclick="{load}">Rename</a><dialog id="box" aria-label="Task"></dialog>'
    )
    site.pages["/part"] = "<h2>Rename</h2><button>Keep</button>"
    assert (await attached(tmp_path, site)).titles == ["Test", "Test › Task"]


def test_a_link_with_a_token_of_the_login_is_one_move_whatever_the_token():
    def move_for(token):
        page = view("/", link("Start", f"/timer?task=3&csrf={token * 8}"))
        here = Position(page, "home", Flow(steps=(Goto(url="/"),)), False, [], is_logged_in=True)
        return offers_at(here, "http://localhost/")[0].move

    assert move_for("fe13").key == move_for("835d").key and move_for("fe13").link
