import pytest

from qaloop.core.nodes import Bounds
from qaloop.screens.controls import controls_of
from qaloop.screens.forms import forms_of
from qaloop.screens.places import (
    address_of,
    changed_keys,
    is_arranged,
    patterns_among,
    place_of,
    place_of_path,
)
from qaloop.screens.values import AWKWARD_TEXT, Hint, value_for
from qaloop.screens.words import destroys, leaves
from tests.support.trees import node, table, view

TITLES = [f"title-{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(250)]


def key(*arguments):
    return view(*arguments).identity().key


def test_a_list_is_one_screen_however_many_rows_it_has():
    assert key("/books", table(TITLES)) == key("/books?page=9", table(TITLES[-2:]))


def test_two_records_are_one_screen_whatever_they_say():
    first = key("/notes/1", node("heading", "Milk"), node("paragraph"), node("button", "Delete Milk"))
    assert first == key("/notes/22", node("heading", "Trip"), node("list"), node("button", "Delete Trip"))


def test_two_pages_of_one_build_are_two_screens():
    about, terms = (view(f"/{name}", node("heading", name)).identity() for name in ("about", "terms"))
    assert (about.key != terms.key, about.structure) == (True, terms.structure)


@pytest.mark.parametrize(
    "other",
    [
        [node("button", "Menu", states=("expanded",))],
        [node("button", "Menu"), node("dialog", "Rename")],
        [node("button", "Menu"), node("heading", "Step two")],
        [node("button", "Menu", bounds=Bounds(-300, 0, 80, 20))],
    ],
)
def test_what_a_click_opens_or_slides_away_makes_another_screen(other):
    assert key("/", node("button", "Menu")) != key("/", *other)


def test_a_count_in_a_name_and_the_focus_make_no_other_screen():
    assert key("/", node("button", "Cart (2)")) == key("/", node("button", "Cart (13)", states=("focused",)))


def test_a_control_that_every_row_has_counts_once():
    controls = controls_of(view("/books", table(TITLES)))
    assert [control.name for control in controls if control.node.role == "button"] == ["Delete title-aa"]


def test_every_item_of_a_menu_counts():
    names = ["New", "Open", "Save", "Save as", "Print", "Share", "Export", "Import", "Rename", "Close"]
    menu = node("list", "", *(node("listitem", "", node("button", name)) for name in names))
    assert [control.name for control in controls_of(view("/", menu))] == names


def test_a_form_is_a_run_of_fields_and_the_button_that_sends_it():
    screen = view(
        "/",
        node("search", "", node("searchbox", "Find")),
        node("textbox", "Name"),
        node("button", "Choose all"),
        node("textbox", "Town"),
        node("button", "Save"),
        node("textbox", "Kommentar"),
        node("button", "Abschicken"),
    )
    found = [
        ([f.name for f in form.fields], form.button and form.button.name)
        for form in forms_of(controls_of(screen))
    ]
    assert found == [(["Find"], None), (["Name", "Town"], "Save"), (["Kommentar"], "Abschicken")]


def test_many_addresses_that_differ_in_one_word_are_one_place_and_a_few_are_not():
    patterns = patterns_among([*(f"/books/{title}" for title in TITLES), "/docs/a", "/docs/b"])
    places = [
        place_of(url, patterns) for url in ("/books/new-one", "/books/x/edit", "/docs/a", "/n/7/#/tab/")
    ]
    assert places == ["/books/*", "/books/*/edit", "/docs/a", "/n/:id/#/tab"]


def test_a_link_is_known_by_what_it_changes_in_the_query():
    assert changed_keys("/books?tag=a&sort=year", "/books?tag=a&sort=title") == ["sort"]


@pytest.mark.parametrize("href", ["https://example.test/", "//example.test/", "mailto:a@b.test", "http://["])
def test_an_address_outside_the_app_is_none(href):
    assert address_of(href, "/a/", "http://127.0.0.1:1/") is None


@pytest.mark.parametrize(
    ("name", "url", "is_leaving", "is_destroying"),
    [
        ("", "/accounts/sign_out", True, False),
        ("Log me out", None, True, False),
        ("×", None, False, True),
        ("Yes", "/items/3/delete/", False, True),
        ("Archive", "/archive", False, False),
        ("Dropdown catalog outline", None, False, False),
    ],
)
def test_names_and_addresses_give_away_what_is_unsafe(name, url, is_leaving, is_destroying):
    assert (leaves(name, url), destroys(name, url)) == (is_leaving, is_destroying)


@pytest.mark.parametrize(
    ("name", "hint", "plausible", "awkward"),
    [
        ("Title", Hint(), "Garden plan", AWKWARD_TEXT),
        ("Title", Hint(length=6), "Garden", AWKWARD_TEXT[:6]),
        ("Contact", Hint(type="email"), "ada@example.test", "zoe.o'neil+lists@mail.example.test"),
        ("Seats", Hint(type="number", min="2", max="9"), "2", "9"),
        ("Due date", Hint(), "2024-05-17", "2024-02-29"),
    ],
)
def test_a_value_fits_its_field(name, hint, plausible, awkward):
    assert [value_for("textbox", name, hint, each) for each in (False, True)] == [plausible, awkward]


def test_a_window_that_a_download_has_left_blank_is_not_the_apps():
    assert view("about:blank").is_outside
    assert not view("about:blank", node("heading", "Written by its opener")).is_outside


@pytest.mark.parametrize(
    ("url", "place", "is_a_view_of_a_list"),
    [
        ("/?controller=Task&action=edit&task_id=3", "/?controller=Task&action=edit/:id", False),
        ("/index.php?page=members&sort=name", "/index.php/?page=members", True),
        ("/index.php?page=2", "/index.php", True),
        ("/?q=members", "", True),
        ("/members?view=grid", "/members", True),
    ],
)
def test_where_one_script_serves_many_pages_the_query_names_the_place(url, place, is_a_view_of_a_list):
    assert (place_of(url), is_arranged(url)) == (place, is_a_view_of_a_list)
    assert place_of_path(url) == place.partition("/?")[0]
