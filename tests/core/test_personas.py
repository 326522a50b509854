import pytest

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import UsageError
from qaloop.core.personas import all_personas, load_persona

OWN = "---\nviewport: 800x600\ntheme: dark\nlocale: de-DE\npointer: no\n---\nYou are a café's owner.\n"


def own(folder, content):
    (folder / "qa/personas").mkdir(parents=True)
    (folder / "qa/personas/Novice.md").write_bytes(content)
    return load_persona("novice", folder)


def test_six_personas_ship(tmp_path):
    names = [persona.name for persona in all_personas(tmp_path)]

    assert names == ["journalist", "keyboard", "novice", "phone", "photographer", "screen-reader"]


@pytest.mark.parametrize("content", [OWN.encode(), OWN.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_projects_own_file_wins_and_sets_conditions_and_limits(tmp_path, content):
    persona = own(tmp_path, content)

    assert (persona.text, persona.pointer) == ("You are a café's owner.", False)
    assert persona.applied_to(DESKTOP) == Condition(width=800, height=600, theme="dark", locale="de-DE")


def test_one_line_of_text_is_a_persona_but_one_word_is_a_typo(tmp_path):
    assert load_persona("a nurse on a night shift", tmp_path).text == "a nurse on a night shift"
    assert load_persona("Screen Reader", tmp_path).screenshots is False
    with pytest.raises(UsageError, match=r'no persona called "novcie"\. Choose from: journalist'):
        load_persona("novcie", tmp_path)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("---\npointr: false\n---\nText.", "unknown key pointr"),
        ("---\nviewport: wide\n---\nText.", "viewport"),
        ("---\n[\n---\nText.", "malformed"),
        ("---\njust words\n---\nText.", "key: value"),
        ("", "text"),
        ("---\npointer: false\nText.", "another after them"),
        ("---\n" + "a: [1]\n" * 100_000 + "---\nText.", "1,000 characters at most"),
        ("---\nviewport: &a [*a, *a]\n---\nText.", "The limit is 32 levels"),
        ("x" * 10_001, "at most 10000 characters"),
    ],
    ids=range(9),
)
def test_a_mistake_in_a_file_is_named(tmp_path, content, said):
    with pytest.raises(UsageError, match=rf"Novice\.md.*{said}"):
        own(tmp_path, content.encode())
