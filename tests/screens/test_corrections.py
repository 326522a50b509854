from itertools import islice
from random import Random

import pytest

from qaloop.screens.corrections import corrections_for
from qaloop.screens.values import Hint, edges_for


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("Use the form YYYY-MM-DD.", "2024-05-17"),
        ("Enter a code like AB-12.", "AB-12"),
        ("It must be exactly 6 digits.", "123456"),
        ("No more than 3 characters", "Kiw"),
        ("Must be greater than 17", "18"),
        ('It must start with "SKU-".', "SKU-Kiwi7"),
        ("Enter a valid email address.", "ada@example.test"),
        ("The two do not match.", "above"),
    ],
)
def test_what_a_message_asks_for_is_among_the_first_guesses(message, wanted):
    assert wanted in islice(corrections_for(message, "Entry", Hint(), "Kiwi7", "above", Random(0)), 3)


def test_the_edges_of_a_number_lie_on_both_sides_of_its_limits():
    edges = edges_for("spinbutton", "Seats", Hint(type="number", min="2", max="9"))
    assert {"", "0", "-1", "2", "9", "10"} <= set(edges)
