from dataclasses import replace

import pytest

from qaloop.diff.noise import Noise
from tests.support.diffs import rows, screen, texts


def taught(one, other):
    noise = Noise()
    assert noise.learn(screen(one), screen(other))
    return noise


@pytest.mark.parametrize(
    "runs",
    [
        ("Saved at 12:30:01", "Saved at 12:30:07", "Saved at 9:02:44"),
        ("Token a81f3c", "Token 77e0bd", "Token ffffff"),
        ("Hash RU6i0f*** of yours", "Hash Ws1ZWf*** of yours", "Hash K/N+Ci*** of yours"),
        ("Tip: drink water", "Tip: stand up now and then", "Tip: sleep"),
    ],
)
def test_what_varied_between_two_runs_is_no_difference_in_a_third(runs):
    first, second, third = map(texts, runs)
    assert Noise().compare(screen(first), screen(third))
    assert taught(first, second).compare(screen(first), screen(third)) == []


def test_the_rest_of_a_line_that_varies_is_still_compared():
    noise = taught(texts("3 notes, as of 12:30:01"), texts("3 notes, as of 12:30:07"))
    assert noise.compare(screen(texts("3 notes, as of 12:31:00")), screen(texts("4 notes, as of 12:31:02")))


def test_a_column_of_ids_does_not_hide_the_numbers_beside_it():
    noise = taught(rows(("8812", "5"), ("1907", "6")), rows(("4410", "5"), ("2231", "6")))
    [found] = noise.compare(screen(rows(("11", "5"), ("12", "6"))), screen(rows(("13", "5"), ("14", "7"))))
    assert (found.before, found.after) == ("6", "7")


def test_a_random_order_is_left_out_and_a_missing_row_is_not():
    noise = taught(rows(["Ada"], ["Bob"], ["Cy"]), rows(["Cy"], ["Ada"], ["Bob"]))
    old = screen(rows(["Ada"], ["Bob"], ["Cy"]))
    assert noise.compare(old, screen(rows(["Bob"], ["Cy"], ["Ada"]))) == []
    assert [str(each) for each in noise.compare(old, screen(rows(["Cy"], ["Ada"])))] == [
        'The text "Bob" is gone'
    ]


def test_a_token_in_a_link_is_left_out_and_its_path_is_not():
    [link] = texts("Confirm", role="link")
    noise = taught([replace(link, url="/confirm?t=a1b2")], [replace(link, url="/confirm?t=zz9x")])
    old = screen([replace(link, url="/confirm?t=0000")])
    assert noise.compare(old, screen([replace(link, url="/confirm?t=qqqq")])) == []
    assert noise.compare(old, screen([replace(link, url="/cancel?t=qqqq")]))


def test_what_comes_and_goes_is_left_out():
    noise = taught(texts("Shop"), texts("Shop", "Offer: socks"))
    assert noise.compare(screen(texts("Shop", "Offer: hats")), screen(texts("Shop"))) == []


def test_nothing_is_learned_from_runs_that_end_on_different_pages():
    noise, missing = Noise(), screen(texts("Not found"))
    missing.status = 404
    assert not noise.learn(screen(texts("Order")), missing)
    assert noise.compare(screen(texts("Order")), screen(texts("Bill")))
