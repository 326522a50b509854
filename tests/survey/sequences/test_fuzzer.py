import json
from itertools import takewhile
from random import Random

import pytest

from qaloop.core.events import Progress
from qaloop.core.flow import Flow
from qaloop.core.project import find_project
from qaloop.core.sequences import SequenceStep
from qaloop.core.steps import Click, ExpectWalker, Goto, Press, Type
from qaloop.core.targets import Target
from qaloop.screens.values import AWKWARD_TEXT
from qaloop.survey.context import SurveyContext
from qaloop.tracker.tracker import Tracker
from qaloop.walkers.behaviour import endless_spinner
from tests.support.command_line import qaloop
from tests.support.projects import STATIC, commit, make_project, only_walkers
from tests.support.sequences import fuzzing, one_page
from tests.support.site import HEAD
from tests.support.surveys import attached, surveyed
from tests.support.tickets import file_ticket

LOCK = """<script>let stage = 0
  function turn(name) {
    if (stage === 0 && name === "Fig") stage = 1
    else if (stage === 1 && name === "Yam") stage = 2
    else if (stage === 2 && name === "Oat") stage = 3
    else if (stage === 3 && name === "Fig") stage = 4
    else if (stage === 4 && name === "Oat") throw new Error("opened")
    else stage = 0
  }</script>""" + "".join(
    f"<button onclick='turn(this.innerText)'>{name}</button>" for name in ("Fig", "Oat", "Yam")
)
STEPS = """<button class="first" onclick="second.hidden = false">Pick</button>
  <button id="second" hidden onclick="third.hidden = false">Pack</button>
  <button id="third" hidden onclick="post()">Post</button><script src="post.js"></script>"""
POST = 'function post() {\n  document.title = "Posted"\n}\n'


def click(name):
    return Click(target=Target(role="button", name=name))


def clicked(ticket):
    return [step.target.name for step in ticket.finding.flow.steps if isinstance(step, Click)]


@pytest.mark.long
async def test_code_alone_guides_it_to_a_bug_five_steps_deep_that_the_screen_gives_no_sign_of(tmp_path):
    async with fuzzing(one_page(tmp_path, LOCK)) as night:
        await night.until(night.tickets, 2500)
    [ticket] = night.tickets()
    assert (ticket.confidence, clicked(ticket)) == ("proved", ["Fig", "Yam", "Oat", "Fig", "Oat"])


async def test_a_finding_after_200_moves_is_shrunk_to_those_that_matter_and_filed_once(tmp_path):
    page = """<script>let isArmed = false, count = 0</script><button onclick="isArmed = true">Arm</button>
      <button class="count" onclick="document.title = ++count">Count</button>
      <button onclick="if (isArmed) throw new Error('fired')">Fire</button>"""
    names = ["Count"] * 12 + ["Arm"] + ["Count"] * 185 + ["Fire"]
    async with fuzzing(one_page(tmp_path, page)) as night:
        player, reporter = night.player, night.reporter
        for each in (names, ["Arm", "Fire"]):
            await player.start()
            await player.play(tuple(SequenceStep(action=click(name), template=name) for name in each))
            assert len(player.steps) == len(each) + 1
            await reporter.file_news()
    [ticket] = night.tickets()
    assert clicked(ticket) == ["Arm", "Fire"]


async def test_a_fault_that_a_slow_walker_looks_for_only_once_is_seen_again_to_be_proved(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(endless_spinner, "PATIENCE_SECONDS", 0.3)
    page = HEAD + """<button onclick="note.hidden = false">Sync</button><p id="note" hidden>Loading…</p>"""
    async with fuzzing(
        make_project(tmp_path, {"index.html": page}, STATIC + only_walkers("endless-spinner"))
    ) as night:
        await night.until(night.tickets, 100)
    assert [clicked(ticket) for ticket in night.tickets()] == [["Sync"]]


async def test_an_error_that_repeats_what_was_typed_is_one_ticket(tmp_path):
    field = Target(role="textbox", name="Tag")
    page = """<input aria-label="Tag" onchange="undefined[this.value.trim()]">"""
    async with fuzzing(one_page(tmp_path, page)) as night:
        for text in ("Kiwi42", " Tulip ", AWKWARD_TEXT):
            await night.player.start()
            actions = (Type(target=field, text=text), Press(key="Enter"))
            await night.player.play(tuple(SequenceStep(action=each) for each in actions))
            assert night.reporter.has_news
            await night.reporter.file_news()
    assert len(night.tickets()) == 1


async def test_the_next_night_plays_the_whole_of_a_sequence_whose_last_page_is_not_enough(tmp_path):
    page = """<button onclick="sessionStorage.full = 1">Add</button> <a href="cart.html">Cart</a>"""
    cart = HEAD + """<button onclick="if (sessionStorage.full) this.after('Paid in full')">Pay</button>"""
    root = one_page(tmp_path, page, files={"cart.html": cart})
    actions = (click("Add"), Click(target=Target(role="link", name="Cart")), click("Pay"))
    async with fuzzing(root) as night:
        await night.player.start()
        await night.player.play(tuple(SequenceStep(action=each) for each in actions))

    async with fuzzing(root) as night:
        await night.until(lambda: not night.context.corpus.has_unplayed, 300)
    moves = " ".join(night.moves)
    assert 'Open / Click button "Add" Click link "Cart" Click button "Pay"' in moves


async def test_a_kept_sequence_is_shortened_to_the_moves_that_reach_its_code(tmp_path):
    idle = "<button onclick='this.title += 1'>Wait</button>"
    names = ("Wait", "Pick", "Wait", "Wait", "Pack", "Wait", "Post")
    async with fuzzing(one_page(tmp_path, STEPS + idle, files={"post.js": POST})) as night:

        def ways_to_post():
            kept, _ = night.context.tracker.corpus.since(0)
            posting = (each for each in kept if any("post.js:" in piece for piece in each.reached))
            return [
                [step.action for step in each.steps if isinstance(step.action, Click)] for each in posting
            ]

        await night.player.start()
        await night.player.play(tuple(SequenceStep(action=click(name)) for name in names))
        assert ways_to_post() == [list(map(click, names))]
        await night.until(lambda: len(ways_to_post()[0]) < len(names), 600)
        assert ways_to_post() == [[click("Pick"), click("Pack"), click("Post")]]


async def test_a_seed_repeats_the_choices_and_another_does_not(tmp_path):
    runs = []
    for number, seed in enumerate((1, 1, 2)):
        root = one_page(tmp_path / str(number), STEPS + '<input aria-label="Note">', files={"post.js": POST})
        async with fuzzing(root, seed) as night:
            await night.until(lambda: False, 20)
        runs.append(night.moves)
    assert runs[0] == runs[1] != runs[2]


async def test_the_corpus_outlives_a_renamed_control_and_what_reaches_changed_code_is_played_first(tmp_path):
    root = one_page(tmp_path, STEPS, files={"post.js": POST})
    async with fuzzing(root) as night:
        await night.until(lambda: any('lick button "Post"' in move for move in night.moves), 300)

    broken = POST.replace('document.title = "Posted"', 'throw new Error("lost in the post")')
    commit(root, {"post.js": broken})
    async with fuzzing(root) as night:
        order = list(iter(night.context.corpus.take_unplayed, None))
    is_near = [any("post.js" in reached for reached in each.reached) for each in order]
    assert is_near == sorted(is_near, reverse=True) and set(is_near) == {True, False}

    commit(root, {"index.html": HEAD + STEPS.replace("Pick", "Choose")})
    async with fuzzing(root) as night:
        await night.player.start()
        await night.player.play(max(order[: sum(is_near)], key=lambda each: len(each.steps)).steps)
        [sighting] = night.player.sightings.values()
    assert "lost in the post" in sighting.finding.title
    assert any("Choose" in move for move in night.moves)


@pytest.mark.parametrize("has_changed", [True, False])
async def test_sequences_that_lead_to_changed_code_do_not_wait_for_the_map(tmp_path, has_changed):
    root = one_page(tmp_path, STEPS, "[survey]\ndata_checks = false\n", {"post.js": POST})
    async with fuzzing(root) as night:
        await night.player.start()
        await night.player.play(tuple(SequenceStep(action=click(name)) for name in ("Pick", "Pack", "Post")))
    commit(root, {"post.js": POST.replace("Posted", "Sent")} if has_changed else {"notes.txt": "None"})

    events = (await surveyed(find_project(root))).events

    doings = [each.doing for each in events if isinstance(each, Progress)]
    before_sequences = takewhile(lambda doing: "of a sequence" not in doing, doings)
    assert (sum(doing.startswith("surveying") for doing in before_sequences) < 4) == has_changed


async def test_the_projects_flows_seed_it_without_their_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_SECRET", "made-up-secret")
    page = """<input aria-label="Code" onchange="more.hidden = this.value !== 'K-7731'">
      <button id="more" hidden onclick="throw new Error('behind the code')">More</button>"""
    code = {"role": "textbox", "name": "Code"}
    steps = [
        {"do": "type", "target": code, "env": "SHOP_SECRET"},
        {"do": "type", "target": code, "text": "K-7731"},
        {"do": "press", "key": "Enter"},
    ]
    root = one_page(tmp_path, page, files={"qa/flows/code.json": json.dumps({"steps": steps})})
    async with fuzzing(root) as night:
        await night.until(night.tickets, 300)
    assert ["behind the code" in ticket.title for ticket in night.tickets()] == [True]
    assert not any("SHOP_SECRET" in move for move in night.moves)


async def test_a_ticket_seeds_it_and_a_round_beside_it_gets_what_it_keeps(tmp_path):
    root = one_page(tmp_path, STEPS, files={"post.js": POST})
    route = (Goto(url="/"), click("Pick"), click("Pack"), click("Post"))
    file_ticket(Tracker(find_project(root)), flow=Flow(steps=(*route, ExpectWalker(walker="script-error"))))
    async with fuzzing(root) as night:
        context = night.context
        seed = context.corpus.take_unplayed()
        await night.player.start()
        await night.player.play(seed.steps)
        beside = SurveyContext(
            context.stage, context.tracker, context.night, night.coverage, Random(2)
        ).corpus
        beside.refresh()
        picks = {beside.pick(Random(seed)).steps[-1].action for seed in range(50)}
    assert tuple(step.action for step in seed.steps) == route
    assert click("Post") in picks and not beside.has_unplayed


async def test_a_step_is_made_on_its_own_page_when_the_way_there_was_cut(tmp_path):
    files = {"cart.html": HEAD + "<button onclick=\"document.title = 'Paid'\">Pay</button>"}
    async with fuzzing(one_page(tmp_path, "<h1>Shop</h1>", files=files)) as night:
        await night.player.start()
        gone = SequenceStep(action=click("Gone"), url="/")
        await night.player.play((gone, SequenceStep(action=click("Pay"), url="/cart.html")))
    assert [step.action for step in night.player.steps] == [
        Goto(url="/"),
        Goto(url="/cart.html"),
        click("Pay"),
    ]


def test_a_night_goes_on_after_the_map_and_says_why_it_ends_early(tmp_path):
    page = """<script>let count = 0</script><h1>Tally</h1>
      <button onclick="if (++count === 3) throw new Error('the third')">Count</button>"""
    root = one_page(tmp_path, page, '[survey]\npatience = "8s"\n')

    night = qaloop(root, "run", "10m", "--only", "survey", "--seed", "1")

    assert night.out.index("Covered everything within reach") < night.out.index("the third"), night
    assert "The night is over. Nothing was left to do. Sequences reached nothing new for 8s" in night.out
    assert "Sequences made" in (root / ".qaloop/reports/night-1.html").read_text()
    assert Tracker(find_project(root)).corpus.stored_keys()


async def test_data_that_is_not_qaloops_gets_no_sequences_even_where_writes_are_allowed(tmp_path, site):
    site.pages["/"] = f"{HEAD}<h1>Shop</h1>"
    night = await attached(tmp_path, site, allow_writes=True)
    assert night.ended.is_final
    assert "No sequences were run" in night.ended.summary


@pytest.mark.parametrize(("allowed", "has_sequences"), [("", False), ("[survey]\nsequences = true\n", True)])
async def test_an_app_that_could_spend_a_key_gets_sequences_only_if_asked(
    tmp_path, monkeypatch, allowed, has_sequences
):
    monkeypatch.setenv("SHOP_KEY", "made-up-key")
    root = one_page(tmp_path, "<h1>Shop</h1>", f'keys = ["SHOP_KEY"]\n[sandbox]\nnetwork = true\n{allowed}')
    ended = (await surveyed(find_project(root))).ended
    assert (not ended.is_final, "might cost money" not in ended.summary) == (has_sequences, has_sequences)
