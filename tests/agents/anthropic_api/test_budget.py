import pytest

from qaloop.core.events import ModelReplied, Notice
from tests.support.messages_api import call, say

MILLION = 1_000_000
FINISH = call("finish")


@pytest.mark.parametrize(
    ("kind", "usd"),
    [
        ("input_tokens", 2),
        ("output_tokens", 10),
        ("cache_read_input_tokens", 0.1),
        ("cache_creation_input_tokens", 2.5),
    ],
)
async def test_each_kind_of_token_has_its_price(work, kind, usd):
    worked = await work([FINISH.using(**{kind: MILLION})])

    [reply] = worked.of(ModelReplied)
    assert reply.cost_usd == pytest.approx(usd)
    assert reply.input_tokens + reply.output_tokens == MILLION
    assert worked.of(Notice) == []


async def test_configured_prices_win(work):
    used = FINISH.using(input_tokens=MILLION, output_tokens=MILLION, cache_read_input_tokens=MILLION)
    worked = await work([used], prices={"input": 1, "output": 20, "cache_read": 300})

    assert worked.of(ModelReplied)[0].cost_usd == pytest.approx(321)


async def test_a_dated_model_costs_what_its_name_does(work):
    worked = await work([FINISH.using(input_tokens=MILLION)], name="claude-haiku-4-5-20251001")

    assert worked.of(ModelReplied)[0].cost_usd == pytest.approx(1)


async def test_a_model_of_unknown_price_counts_as_the_dearest_and_the_user_is_told(work):
    worked = await work([FINISH.using(output_tokens=MILLION)], name="claude-mythos-5-2")

    assert worked.of(ModelReplied)[0].cost_usd == pytest.approx(50)
    assert "[model.prices]" in worked.of(Notice)[0].text


async def test_a_model_declared_free_needs_no_budget(work):
    worked = await work([call("look"), FINISH], budget=0.000001, prices={"input": 0, "output": 0})

    assert worked.ending.reason == "finished"


@pytest.mark.parametrize(
    ("budget", "prompt"),
    [(0, "Go."), (0.005, "Go."), (0.1, "word " * 40_000)],
    ids=["none", "little", "long"],
)
async def test_a_call_that_the_budget_may_not_cover_is_not_made(work, budget, prompt):
    worked = await work([], budget=budget, prompt=prompt)

    assert (worked.ending.reason, worked.requests) == ("out-of-budget", [])


async def test_the_budget_holds_against_a_model_that_uses_all_it_may(work):
    def greedy(request):
        return call("look").using(
            cache_creation_input_tokens=request.tokens, output_tokens=request.body["max_tokens"]
        )

    worked = await work(greedy, budget=0.4)

    assert worked.ending.reason == "out-of-budget"
    assert 0.38 < sum(reply.cost_usd for reply in worked.of(ModelReplied)) <= 0.4


async def test_a_broken_reply_is_charged_before_the_next_try(work):
    worked = await work([say("word " * 400).using(input_tokens=MILLION).breaking()], budget=2)

    [reply] = worked.of(ModelReplied)
    assert reply.output_tokens > 100
    assert worked.ending.reason == "out-of-budget"
