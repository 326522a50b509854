import pytest

from qaloop.core.conditions import DESKTOP, PHONE
from qaloop.core.events import RoundEnded, RoundStarted
from qaloop.core.flow import Flow
from qaloop.core.map import REASONS, Move, ScreenIdentity
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.core.steps import Goto
from qaloop.tracker.map import Offer
from qaloop.tracker.tracker import Tracker

ROUTE = Flow(steps=(Goto(url="/"),))
HOME = ScreenIdentity(key="home", structure="s", url="/", title="Shop")


@pytest.fixture
def tracker(tmp_path):
    tracker = Tracker(find_project(tmp_path, "http://127.0.0.1:1/"))
    for _ in range(2):
        tracker.nights.begin(now(), None, None)
    tracker.map.note_reached(HOME, ROUTE, 1)
    return tracker


def offer(tracker, night, most_alike=None, likeness="", **ranks):
    moves = (
        Move(key=key, kind="open", label=key, screen="home", route=ROUTE, rank=rank, likeness=likeness)
        for key, rank in ranks.items()
    )
    tracker.map.moves.offer([Offer(move, most_alike) for move in moves], night)


def make_all(tracker, night, at_most=99, queue=None):
    made = []
    while len(made) < at_most and (move := tracker.map.moves.take(night, 1, queue=queue)):
        tracker.map.moves.finish(move, "done")
        made.append(move.key)
    return made


def test_each_move_is_made_once_a_night_and_the_most_promising_first(tracker):
    offer(tracker, 1, late=50, soon=10)
    offer(tracker, 1, soon=10)
    assert make_all(tracker, 1) == ["soon", "late"]


def test_a_later_night_goes_first_to_what_is_new_or_was_left(tracker):
    offer(tracker, 1, old=10, left=50)
    make_all(tracker, 1, at_most=1)
    offer(tracker, 2, old=10, new=60)
    assert make_all(tracker, 2) == ["new", "left", "old"]


def test_moves_that_are_alike_come_later_and_later_and_are_capped(tracker):
    offer(tracker, 1, most_alike=3, likeness="row", a=10, b=10, c=10, d=10)
    offer(tracker, 1, other=20)
    assert make_all(tracker, 1) == ["a", "b", "other", "c"]


def test_the_states_of_one_page_are_not_all_walked_before_a_further_page(tracker):
    ranks = {"/login": 6, "/login error": 16, "/login empty": 16, "/login dark": 16, "/add": 21, "/list": 22}
    walks = (
        Move(
            key=key,
            kind="walk",
            queue="walk",
            label=key,
            screen="home",
            route=ROUTE,
            rank=rank,
            place=key.split()[0],
        )
        for key, rank in ranks.items()
    )
    tracker.map.moves.offer([Offer(each) for each in walks], 1)
    assert make_all(tracker, 1, at_most=4, queue="walk") == ["/login", "/add", "/list", "/login error"]


def test_a_running_round_keeps_its_move_and_a_dead_one_hands_it_on_once(tracker):
    moves = tracker.map.moves
    offer(tracker, 1, only=10)
    taken = []
    for number in (1, 2, 3):
        tracker.nights.record(1, number, RoundStarted(number=number, kind="survey"))
        taken.append(bool(moves.take(1, number)))
        assert (moves.take(1, 9), moves.are_held(1)) == (None, taken[-1])
        tracker.nights.record(1, number, RoundEnded(outcome="stalled", summary=""))
    assert taken == [True, True, False]


def test_what_no_night_got_through_is_listed_with_its_reason(tracker):
    offer(tracker, 1, done=1, blocked=2, waiting=3)
    make_all(tracker, 1, at_most=1)
    tracker.map.moves.finish(tracker.map.moves.take(1, 1), "blocked")
    listed = [(each.url, each.label, each.reason) for each in tracker.map.unreached()]
    assert listed == [("/", "blocked", REASONS["blocked"]), ("/", "waiting", REASONS[None])]


def test_a_screen_keeps_the_conditions_of_its_last_night_alone(tracker):
    for night, condition in ((1, DESKTOP), (1, PHONE)):
        tracker.map.note_walked("home", [condition], night)
    assert tracker.map.screens()[0].conditions == (DESKTOP, PHONE)
    tracker.map.note_walked("home", [PHONE], 2)
    assert (tracker.map.screens()[0].conditions, tracker.map.is_walked("home", 1)) == ((PHONE,), False)


def test_a_night_that_covered_everything_forgets_what_the_app_no_longer_has(tracker):
    offer(tracker, 1, gone=1)
    tracker.map.note_reached(HOME.model_copy(update={"key": "new"}), ROUTE, 2)
    tracker.map.forget_what_is_gone(2)
    assert ([each.key for each in tracker.map.screens()], tracker.map.moves.take(2, 1)) == (["new"], None)


def test_each_data_check_runs_once_before_another_has_been_through_every_form(tracker):
    ranks = {"saved books": 1, "saved authors": 2, "saved tags": 3, "deleted books": 9, "deleted tags": 10}
    where = {"kind": "check", "queue": "data", "label": "", "screen": "home", "route": ROUTE}
    checks = (Move(key=key, check=key.split()[0], rank=rank, **where) for key, rank in ranks.items())
    tracker.map.moves.offer(map(Offer, checks), 1)
    made = []
    while move := tracker.map.moves.take(1, 1, queue="data"):
        tracker.map.moves.finish(move, "done")
        made.append(move.key)
    assert made == ["saved books", "deleted books", "saved authors", "saved tags", "deleted tags"]
