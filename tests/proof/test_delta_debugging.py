import asyncio
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from qaloop.proof.delta_debugging import shrink

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
places = st.frozensets(st.integers(0, 29), max_size=5)


def shrunk(fails, kept=(), budget=10_000, length=30):
    tried = []

    async def still_fails(steps):
        tried.append(steps)
        return fails(set(steps))

    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(
            shrink(range(length), kept, still_fails, lambda: len(tried) < budget)
        ), tried
    finally:
        loop.close()


@seeded
@given(cause=places, kept=places)
def test_a_wander_ends_as_exactly_its_cause_and_what_must_be_kept(cause, kept):
    steps, tried = shrunk(cause.issubset, kept)
    assert steps == tuple(sorted(cause | kept))
    assert len(tried) == len(set(tried))
    assert all(kept.issubset(each) for each in tried)


@seeded
@given(cause=places, dialogs=st.frozensets(st.integers(0, 14)))
def test_a_dialog_that_was_opened_and_closed_goes_as_a_pair(cause, dialogs):
    pairs = [{2 * each, 2 * each + 1} for each in dialogs if not {2 * each, 2 * each + 1} & cause]
    steps, _ = shrunk(lambda steps: cause <= steps and all(len(pair & steps) != 1 for pair in pairs))
    assert steps == tuple(sorted(cause))


@seeded
@given(cause=places, budget=st.integers(0, 12))
def test_what_is_left_when_the_budget_ends_still_fails(cause, budget):
    steps, tried = shrunk(cause.issubset, budget=budget)
    assert cause.issubset(steps)
    assert len(tried) <= budget


def test_three_steps_in_thirty_take_about_as_many_replays_as_there_are_steps():
    causes = (set(random.Random(seed).sample(range(30), 3)) for seed in range(100))
    assert max(len(shrunk(cause.issubset)[1]) for cause in causes) <= 32
