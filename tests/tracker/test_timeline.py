from datetime import UTC, datetime, timedelta

from qaloop.core.events import NightResumed, RoundEnded, RoundStarted, Slept, Waiting
from qaloop.tracker.nights import timeline_of

BEGAN = datetime(2027, 1, 4, 23, tzinfo=UTC)


def at(minute):
    return BEGAN + timedelta(minutes=minute)


def begins(number, minute):
    return number, RoundStarted(at=at(minute), number=number, kind="survey")


def ends(number, minute, silent=0):
    outcome = "stalled" if silent else "done"
    return number, RoundEnded(at=at(minute), outcome=outcome, summary="", silent_seconds=silent * 60)


def spans_of(last, *log):
    spans = timeline_of(BEGAN, at(last), log).spans
    return [(span.kind, (span.ended - BEGAN) / timedelta(minutes=1), span.note) for span in spans]


def test_each_moment_of_a_night_is_accounted_for_once():
    assert spans_of(
        100,
        *(
            begins(1, 0),
            ends(1, 15, silent=5),
            (None, Waiting(at=at(15), until=at(20), reason="Backing off.")),
        ),
        *(begins(2, 20), (None, Slept(at=at(60), seconds=30 * 60)), ends(2, 70)),
        *((None, NightResumed(at=at(80), last_seen=at(70))), begins(3, 81)),
    ) == [
        ("worked", 10, ""),
        ("stalled", 15, "Round 1"),
        ("waiting", 20, "Backing off."),
        ("worked", 30, ""),
        ("slept", 60, ""),
        ("worked", 70, ""),
        ("interrupted", 80, ""),
        ("waiting", 81, ""),
        ("worked", 100, ""),
    ]


def test_a_night_works_while_any_of_its_rounds_does():
    log = begins(1, 0), begins(2, 0), ends(2, 8), ends(1, 10, silent=5)
    assert spans_of(10, *log) == [("worked", 8, ""), ("stalled", 10, "Round 1")]
