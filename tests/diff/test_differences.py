from dataclasses import replace
from io import BytesIO

import pytest
from PIL import Image

from qaloop.diff.differences import in_pixels
from qaloop.diff.moments import Line
from qaloop.diff.noise import Noise
from tests.support.diffs import rows, screen, texts


def differences(old, new, place="/"):
    return Noise().compare(screen(old, place=place), screen(new, place=place))


def said(old, new):
    return [str(each) for each in differences(old, new)]


def test_a_renamed_control_is_one_difference_even_beside_a_new_one():
    old, new = texts("Help", "Save", role="button"), [*texts("Hint"), *texts("Help", "Store", role="button")]
    assert said(old, new) == ['The button "Save" is now "Store"', 'The text "Hint" is new']


def test_a_moved_control_is_neither_gone_nor_new():
    old, new = texts("Save", "Help", "Quit", role="button"), texts("Help", "Quit", "Save", role="button")
    assert said(old, new) == ['The button "Save" has another place in the order']


def test_values_states_links_and_looks_are_each_told():
    [line] = texts("Tags", role="textbox")
    old = replace(line, value="home", url="/a", looks=(("color", "red"),))
    new = replace(line, states=("disabled",), url="/b", looks=(("color", "blue"),))
    assert said([old], [new]) == [
        'The textbox "Tags" holds "", and no longer "home"',
        'The textbox "Tags" is disabled, and was not disabled',
        'The textbox "Tags" leads to /b, and no longer to /a',
        'The textbox "Tags" has color blue, and had color red',
    ]


def test_a_long_text_is_shown_from_where_it_differs():
    [sentence] = said(texts("word " * 50 + "old"), texts("word " * 50 + "new"))
    assert 'word old" is now' in sentence and sentence.endswith('word new"')


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("Apple | Shop", "Apple | Store"), ("Pear | Shop", "Pear | Store")),
        (("Apple", "APPLE"), ("Pear", "PEAR")),
        (("Made with v0.6.4", "Made with"), ("Made with v0.6.4", "Made with")),
        (("3 notes", "4 notes"), ("11 notes", "12 notes")),
        (("$1.50", "1.50 USD"), ("$12.00", "12.00 USD")),
    ],
)
def test_the_same_edit_on_two_screens_has_one_cause(one, other):
    [first] = differences(texts(one[0]), texts(one[1]), "/a")
    [second] = differences(texts(other[0]), texts(other[1]), "/b")
    assert first.causes & second.causes


@pytest.mark.parametrize(
    ("one", "other"),
    [(("Open daily", "Closed"), ("Free post", "Paid post")), (("3", "4"), ("7", "8"))],
)
def test_other_edits_in_the_same_spot_of_two_screens_have_two(one, other):
    [first] = differences(texts(one[0]), texts(one[1]), "/a")
    [second] = differences(texts(other[0]), texts(other[1]), "/b")
    assert not first.causes & second.causes


def test_a_whole_column_has_one_cause():
    found = differences(rows(("Ada", "red"), ("Bob", "blue")), rows(("Ada", "rot"), ("Bob", "blau")))
    assert len(found) == 2 and found[0].causes & found[1].causes


def test_the_pixels_of_a_screen_that_shows_its_sandboxs_folder_are_not_compared():
    def shown(colour, is_masked):
        picture = BytesIO()
        Image.new("RGB", (40, 40), colour).save(picture, "PNG")
        return replace(screen([Line("text", "/data/shop.db", is_masked=is_masked)]), png=picture.getvalue())

    assert in_pixels(shown("white", False), shown("black", False))
    assert not in_pixels(shown("white", True), shown("black", True))
