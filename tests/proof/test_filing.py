"""From what walkers and models see to tickets, in a real browser."""

from datetime import timedelta
from itertools import count

import pytest
from PIL import Image

from qaloop.core.events import FindingDropped, TicketFiled
from qaloop.core.flow import Flow, load_flow
from qaloop.core.tickets import Proof
from qaloop.engine.run import run_flow
from qaloop.proof.budget import TimeBudget
from qaloop.proof.filing import Filer
from qaloop.proof.recheck import Recheck
from tests.proof.steps import click, enter, goto, hidden, status, visible
from tests.support.tickets import file_ticket, finding, tracker_in

pytestmark = [pytest.mark.xdist_group("filing"), pytest.mark.usefixtures("impatient")]

UNNAMED = '<header><h1>Shop</h1><button class="menu" style="width: 40px; height: 40px"></button></header>'
FAINT_IN_THE_DARK = """<style>@media (prefers-color-scheme: dark) { body { background: #111; color: #eee }
    .tip { color: #333 } }</style><p class="tip">Press N for a new note</p>"""
CUT_ON_PHONES = """<div style="overflow: hidden; white-space: nowrap"><button>First</button>
    <button style="margin-left: 500px">Second</button></div>"""
BUTTONS = "".join(f"<button onclick=\"press('{name}')\">{name}</button>" for name in "ABCDEFGH")
FORM = '<label>Title <input></label><button onclick="add()">Add</button><p role="status">Ready</p><ul></ul>'


def steps_of(filing):
    return list(filing.ticket.finding.flow.steps)


def as_steps(*steps):
    return list(Flow(steps=steps).steps)


async def test_findings_on_one_screen_share_three_replays_and_each_fails_as_it_is_stored(shop):
    shop.serve(home=UNNAMED + FAINT_IN_THE_DARK + CUT_ON_PHONES + "<script>null.length</script>")
    tickets = [filing.ticket for filing in await shop.filer.file(await shop.look())]
    assert {each.finding.walker for each in tickets} == {
        "unnamed-control",
        "contrast",
        "cut-off",
        "script-error",
    }
    assert {(each.confidence, each.failures) for each in tickets} == {("proved", 3)}
    assert len({each.finding.flow.condition for each in tickets}) == shop.replays("proving") == 3
    for ticket in tickets:
        assert (await run_flow(shop.stage, load_flow(ticket.flow_file))).failed
        evidence = ticket.evidence
        assert Image.open(evidence.screenshot).size == ticket.finding.flow.viewport
        assert evidence.video.read_bytes().startswith(b"\x1aE\xdf\xa3")
        assert "TypeError" in evidence.console
        is_marked = evidence.after_step(1).read_bytes() != evidence.after_step(2).read_bytes()
        assert is_marked == (ticket.finding.walker != "script-error")


async def test_a_header_s_fault_on_several_pages_is_one_ticket_which_stays_dismissed(shop):
    shop.serve(home=UNNAMED, cart=UNNAMED + "<p>Cart</p>")
    findings = [*await shop.look(), *await shop.look(goto("/cart"))]
    assert [filing.result for filing in await shop.filer.file(findings)] == ["filed", "known"]
    shop.tracker.triage.dismiss([1])
    await Filer(shop.stage, shop.tracker, None).file(findings)
    [ticket] = shop.tracker.tickets.in_states()
    assert (ticket.state, ticket.urls, ticket.occurrences) == ("dismissed", ("/", "/cart"), 2)
    assert (shop.replays("proving"), sum(isinstance(each, TicketFiled) for each in shop.events)) == (3, 1)


async def test_what_fails_sometimes_is_flaky_with_its_rate_and_what_never_does_is_dropped(shop):
    shop.serve(home=UNNAMED)
    findings, loads = await shop.look(), count()
    sound = UNNAMED.replace("></button>", ">Menu</button>")
    shop.serve(home=sound)
    assert [filing.result for filing in await shop.filer.file(findings)] == ["dropped"]
    [dropped] = [event for event in shop.events if isinstance(event, FindingDropped)]
    assert "did not happen again in 3 replays" in dropped.reason
    shop.serve(home=lambda: UNNAMED if next(loads) % 2 else sound)
    [filing] = await shop.filer.file(findings)
    assert (filing.ticket.confidence, filing.ticket.failure_rate) == ("flaky", 0.5)
    assert filing.ticket.screenshot and not filing.ticket.may_be_fixed_unasked


async def test_a_fault_behind_a_button_that_phones_lack_gets_a_flow_that_resizes_last(shop):
    opener = """<style>@media (max-width: 900px) { #open { display: none } }</style>
        <button id="open" onclick="more.hidden = false">More</button>"""
    shop.serve(home=f'{opener}<section id="more" hidden>{CUT_ON_PHONES}</section>')
    [filing] = await shop.filer.file(await shop.look(goto(), click("More")))
    assert [getattr(step, "do", "expect") for step in steps_of(filing)] == [
        "goto",
        "click",
        "condition",
        "expect",
    ]
    assert (await run_flow(shop.stage, filing.ticket.finding.flow)).failed


async def test_a_walker_s_finding_loses_the_way_by_which_its_page_was_reached(shop):
    shop.serve(home='<a href="/cart">Cart</a>', cart=UNNAMED)
    [filing] = await shop.filer.file(await shop.look(goto(), click("Cart", "link")))
    assert steps_of(filing)[:-1] == as_steps(goto("/cart"))


async def test_a_wander_of_thirty_steps_ends_as_the_three_that_cause_the_fault(shop):
    script = """<p role="status">Ready</p><script>let cause = ""
        function press(name) { if (name === "ABC"[cause.length]) cause += name
            if (cause === "ABC") document.querySelector("p").textContent = "Total: NaN" }</script>"""
    shop.serve(home=BUTTONS + script)
    filing = await shop.report(goto(), *map(click, "DEFGAHDEFGHDBEFGHDEFGHCDEFGHDE"), status("Ready"))
    assert steps_of(filing) == as_steps(goto(), *map(click, "ABC"), status("Ready"))
    assert filing.ticket.confidence == "proved"
    assert all(filing.ticket.evidence.after_step(number) for number in range(1, 6))


async def test_an_item_that_is_missing_keeps_the_steps_that_added_it(shop):
    script = """<script>function press() {}
        function add() { const field = document.querySelector("input")
            document.querySelector("ul").innerHTML += `<li>${field.value}`; field.value = "" }</script>"""
    shop.serve(home=BUTTONS + FORM + script)
    cause = (enter("Milk"), click("Add"), {"do": "reload"}, visible("Milk"))
    first = await shop.report(goto(), click("A"), cause[0], click("B"), cause[1], click("C"), *cause[2:])
    assert steps_of(first) == as_steps(goto(), *cause)

    other_words = (goto(), enter("Eggs"), click("Add"), {"do": "reload"}, visible("Eggs"))
    assert (await shop.report(*other_words, title="Eggs vanish")).ticket.id == first.ticket.id
    replays = shop.replays("")
    assert (await shop.report(*other_words)).result == "known"
    assert shop.replays("") == replays


async def test_a_write_that_had_no_effect_is_kept_though_the_flow_fails_without_it(shop):
    script = '<script>function press(name) { if (name === "B") fetch("/delete", {method: "POST"}) }</script>'
    shop.serve(home=BUTTONS + "<p>Old note</p>" + script, delete="")
    filing = await shop.report(goto(), *map(click, "ABC"), {"do": "reload"}, hidden("Old note"))
    assert steps_of(filing) == as_steps(goto(), click("B"), {"do": "reload"}, hidden("Old note"))
    assert "POST /delete" in filing.ticket.evidence.network


async def test_a_model_s_finding_is_localised_to_its_widths_themes_and_locales(shop, monkeypatch):
    monkeypatch.setattr("qaloop.proof.pipeline.LOCALISING_SHARE", 1)
    script = """<script>if (innerWidth >= 1000 && navigator.language === "en-US"
        && !matchMedia("(prefers-color-scheme: dark)").matches) document.write("Oops")</script>"""
    shop.serve(home="<h1>Shop</h1>" + script)
    finding = (await shop.report(goto(), hidden("Oops"))).ticket.finding
    assert (finding.widths, finding.themes, finding.locales) == (((1000, 1920),), ("light",), ("en-US",))


async def test_a_finding_whose_steps_cannot_be_followed_is_dropped_with_the_reason(shop):
    shop.serve(home="<h1>Shop</h1>")
    filing = await shop.report(goto(), click("Buy"), visible("Thanks"))
    assert filing.result == "dropped"
    assert "could not be replayed" in filing.detail and "Buy" in filing.detail


async def test_a_line_that_is_too_long_for_its_box_and_the_window_is_one_ticket(shop):
    line = '<p style="border: 1px solid; white-space: nowrap">' + "A long line of text. " * 6
    shop.serve(home='<meta name="viewport" content="width=device-width"><h1>Shop</h1>' + line)
    await shop.filer.file(await shop.look())
    assert len(shop.tracker.tickets.in_states()) == 1


async def test_a_known_fault_gets_a_new_proof_if_its_ticket_is_stale_or_closed(shop):
    shop.serve(home=UNNAMED, cart=UNNAMED)
    on_home, in_the_cart = await shop.look(), await shop.look(goto("/cart"))
    await shop.filer.file(on_home)
    shop.tracker.lifecycle.no_longer_applies(1, "The page is gone.", None)
    [mended] = await shop.filer.file(in_the_cart)
    assert (mended.result, mended.was_replayed, mended.ticket.flags) == ("known", True, ())
    assert "/cart" in mended.ticket.flow_file.read_text()
    shop.tracker.triage.close([1])
    [reopened] = await shop.filer.file(on_home)
    assert (reopened.ticket.id, reopened.ticket.state, reopened.ticket.flags) == (1, "open", ())


async def test_a_duplicate_that_outlives_its_original_is_pointed_out(shop):
    original, duplicate = (file_ticket(shop.tracker, title) for title in "ab")
    shop.tracker.triage.mark_duplicate([duplicate.id], of=original.id)
    shop.tracker.triage.close([original.id])
    [filing] = await shop.filer.file([duplicate.finding])
    assert (filing.ticket.state, filing.was_replayed) == ("duplicate", False)
    assert "qaloop ticket 2 reopen" in shop.events[-1].text


async def test_a_proved_ticket_that_passes_and_then_fails_is_flaky_and_stays_open(shop):
    loads = count()
    shop.serve(home=lambda: "Saved" if next(loads) < 2 else "Oops")
    ticket = file_ticket(shop.tracker, flow=Flow(steps=[goto(), visible("Saved")]))
    await Recheck(shop.stage, shop.tracker, None, None).run([ticket], TimeBudget(timedelta(hours=1)))
    ticket = shop.tracker.tickets.get(ticket.id)
    assert (ticket.state, ticket.confidence, ticket.passes) == ("open", "flaky", 0)
    assert (ticket.failures, ticket.replays) == (4, 6)


async def test_one_element_cut_off_on_one_page_is_one_ticket_whatever_box_is_around_it(shop):
    findings = []
    for box in ("bar", "folded-bar"):
        shop.serve(home=CUT_ON_PHONES.replace("<div", f'<div class="{box}"'))
        findings += await shop.look()
    assert len({finding.fingerprint for finding in findings}) == 2
    assert [filing.result for filing in await shop.filer.file(findings)] == ["filed", "known"]


async def test_it_is_one_ticket_too_where_a_click_changes_the_address_and_the_box(shop):
    script = "bar.className = 'folded'; history.pushState(0, '', '/doc')"
    shop.serve(
        home=CUT_ON_PHONES.replace("<div", '<div id=bar class="bar"')
        + f'<button onclick="{script}">New</button>'
    )
    findings = [*await shop.look(), *await shop.look(goto("/"), click("New"))]
    assert [finding.url for finding in findings] == ["/", "/doc"]
    assert [filing.result for filing in await shop.filer.file(findings)] == ["filed", "known"]


async def test_an_icon_that_a_neighbour_covers_and_then_its_clear_box_is_one_ticket(shop):
    shop.serve(
        home="""<style>button { width: 40px; height: 40px; background: #ccc } div { display: none }
        #find, div { position: absolute; top: 20px; left: 20px } div { width: 200px; height: 40px }
        @media (max-width: 500px) { div { display: block } }
        #map { margin-left: 20px } .far #map { margin-left: 90px }
        </style><button id="find"></button><div><button id="map">M</button></div>
        <button style="margin-top: 90px" onclick="document.body.className = 'far'">Go</button>"""
    )
    findings = [*await shop.look(), *await shop.look(goto("/"), click("Go"))]
    covered = [finding for finding in findings if finding.walker in ("overlap", "unreachable")]
    assert [finding.walker for finding in covered] == ["overlap", "unreachable"]
    assert [filing.result for filing in await shop.filer.file(covered)] == ["filed", "known"]


async def test_two_controls_that_are_described_alike_get_titles_that_differ(shop):
    shop.serve(home='<p><input type="checkbox" id="all"> <input type="checkbox" id="one"> Milk</p>')
    titles = [filing.ticket.title for filing in await shop.filer.file(await shop.look())]
    alike = 'A checkbox next to "Milk" has no name for screen readers'
    assert titles == [alike, f"{alike} (input#one)"]


async def test_a_dismissed_doubt_does_not_hide_a_like_fault_that_is_certain(shop):
    shop.serve(home="<p>Empty</p>")
    lost = {"walker": None, "rule_steps": 2, "flow": Flow(steps=(goto("/"), visible("Saved")))}
    doubtful = file_ticket(shop.tracker, "Note is not saved", doubt="It may be meant.", **lost)
    shop.tracker.triage.dismiss([doubtful.id], "It is.")
    certain = doubtful.finding.model_copy(update={"doubt": "", "backing": "The other fields are saved."})
    filings = [(await shop.filer.file([each]))[0] for each in (doubtful.finding, certain, certain)]
    assert [(each.result, each.ticket.id) for each in filings] == [("known", 1), ("filed", 2), ("known", 2)]


def test_accepting_a_ticket_does_not_accept_a_doubtful_fault_on_another_page(tmp_path):
    tracker = tracker_in(tmp_path)
    ticket = file_ticket(tracker)
    tracker.triage.accept([ticket.id])
    tracker.triage.close([ticket.id])
    tracker.lifecycle.regress(ticket.id, finding(url="/other", doubt="It may be meant."), Proof(3, 3), None)
    assert "It may be meant." in tracker.tickets.get(ticket.id).waits_because
