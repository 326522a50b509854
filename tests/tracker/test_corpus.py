import pytest

from qaloop.core.project import find_project
from qaloop.core.sequences import KeptSequence, SequenceStep
from qaloop.core.steps import Goto
from qaloop.tracker.corpus import MOST_SEQUENCES
from qaloop.tracker.tracker import Tracker


@pytest.fixture
def corpus(tmp_path):
    return Tracker(find_project(tmp_path, "http://127.0.0.1:1/")).corpus


def sequence(key, **facts):
    return KeptSequence(key=key, steps=(SequenceStep(action=Goto(url=f"/{key}")),), **facts)


def test_a_full_corpus_drops_the_least_worthy(corpus):
    corpus.seed(sequence(str(number), night=1, worth=1 + (number != 7)) for number in range(MOST_SEQUENCES))
    corpus.store(sequence("new", night=1, worth=2))
    assert (len(corpus.stored_keys()), "7" in corpus.stored_keys(), "new" in corpus.stored_keys()) == (
        MOST_SEQUENCES,
        False,
        True,
    )


def test_a_round_gets_what_another_has_stored_or_changed_once(corpus):
    corpus.store(sequence("a"))
    _, revision = corpus.since(0)
    corpus.store(changed := sequence("a", is_shortened=True))
    found, revision = corpus.since(revision)
    assert (found, corpus.since(revision)[0]) == ([changed], [])


def test_only_one_round_of_a_night_gets_to_play_an_old_sequence(corpus):
    corpus.store(sequence("a", night=1))
    assert [corpus.claim("a", night) for night in (2, 2, 3)] == [True, False, True]
