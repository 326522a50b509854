from random import Random

from qaloop.core.sequences import MOST_MOVES, SequenceStep
from qaloop.core.steps import Press, Type
from qaloop.core.targets import Target
from qaloop.survey.sequences.mutations import cut, repeated, spliced


def sequence(keys):
    return tuple(SequenceStep(action=Press(key=key)) for key in keys)


def outcomes(mutate, *given):
    made = (mutate(*map(sequence, given), Random(seed)) for seed in range(300))
    return {"".join(step.action.key for step in steps) for steps in made}


def test_a_stretch_is_cut_from_anywhere_but_never_the_whole():
    assert outcomes(cut, "abc") == {"bc", "c", "ac", "a", "ab", "abc"}


def test_a_splice_is_a_start_of_one_and_an_end_of_the_other():
    assert outcomes(spliced, "ab", "xy") == {"abxy", "aby", "axy", "ay"}


def test_a_stretch_is_repeated_in_its_place():
    assert outcomes(repeated, "ab") == {
        each for more in (1, 2, 4) for each in ("a" * more + "ab", "ab" + "b" * more, "ab" + "ab" * more)
    }


def test_a_repeated_entry_gets_another_name_each_time():
    typing = (SequenceStep(action=Type(target=Target(role="textbox"), text="Kiwi jam")),)
    longest = max((repeated(typing, Random(seed)) for seed in range(20)), key=len)
    assert [step.action.text for step in longest] == [f"Kiwi{each} jam" for each in ("", 2, 3, 4, 5)]


def test_no_mutation_outgrows_the_limit():
    full = "a" * MOST_MOVES
    assert max(map(len, outcomes(repeated, full) | outcomes(spliced, full, full))) == MOST_MOVES
