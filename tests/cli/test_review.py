from pathlib import Path

from tests.support.basket import click, make_basket
from tests.support.command_line import qaloop
from tests.support.messages_api import MessagesApi, call, say
from tests.support.projects import use_model

SUGGESTIONS = [
    {"title": "Round the corners", "why": "It looks old.", "impact": "low"},
    {"title": "Fill in the <b>help</b>", "why": "It is empty.", "impact": "high", "picture": 3},
]


def review(folder, script, *arguments):
    with MessagesApi(script) as api:
        use_model(make_basket(folder), api)
        ran = qaloop(folder, "review", *arguments, ANTHROPIC_API_KEY=api.key)
    return ran, Path(ran.out.rpartition("Review: ")[2].strip()).read_text(), api.requests


def test_a_review_shows_the_journey_the_stumbles_ranked_suggestions_and_a_verdict(tmp_path):
    script = [
        call("ui_batch", steps=[click("Add")]),
        call("ui_batch", steps=[click("Help")]),
        call("review_stumble", what="Help told me nothing."),
        call("ui_click", ref="e999"),
        call("review_finish", verdict="Usable.", goal="reached", score=3, suggestions=SUGGESTIONS),
    ]

    ran, page, requests = review(tmp_path, script, "--persona", "a cook in a hurry", "--goal", "Buy milk")

    assert ran.exit_code == 0 and ran.out.startswith("3 of 5; goal reached. Usable.")
    assert "a cook in a hurry" in requests[0].system and "Buy milk" in requests[0].first_prompt
    assert page.count('src="data:image/webp') == 3 and "Click button &#34;Help&#34;" in page
    assert page.count("Help told me nothing.") == 2
    assert page.index("Fill in the &lt;b&gt;help") < page.index("Round the corners")


def test_a_review_without_a_verdict_keeps_its_journey_and_says_why(tmp_path):
    ran, page, requests = review(tmp_path, [say("Hm."), say("Hm.")], "--persona", "screen-reader")

    assert ran.exit_code == 3 and "no verdict" in ran.err
    assert "Two replies in a row ran no tool" in page and "data:image/webp" in page
    assert {"ui_screenshot", "ui_click"}.isdisjoint(requests[0].tool_names)


def test_a_review_never_guesses_a_back_end(tmp_path):
    ran = qaloop(make_basket(tmp_path), "review", "--persona", "novice", ANTHROPIC_API_KEY=MessagesApi.key)

    assert ran.exit_code == 2 and "needs a model" in ran.err
