from qaloop.core.project import find_project
from qaloop.core.sequences import KeptSequence, SequenceStep
from qaloop.core.steps import Goto
from qaloop.diff import saving
from qaloop.tracker.tracker import Tracker
from tests.support.projects import make_project


def sequence(key, *reached, night=1):
    return KeptSequence(key=key, steps=(SequenceStep(action=Goto(url="/")),), night=night, reached=reached)


def test_a_comparisons_corpus_replaces_what_it_covers_and_never_a_nights(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "MOST_SEQUENCES", 3)
    tracker = Tracker(find_project(make_project(tmp_path, {})))
    tracker.corpus.seed([sequence("of a night", "code a:1", night=4)])

    saving.keep_corpus(tracker, [sequence("old", "code a:1"), sequence("other", "code a:2")])
    saving.keep_corpus(tracker, [sequence("new", "code a:1")])
    assert tracker.corpus.stored_keys() == {"of a night", "other", "new"}

    saving.keep_corpus(tracker, [sequence(name, f"code {name}:1") for name in "xyz"])
    assert tracker.corpus.stored_keys() == {"of a night", "y", "z"}
