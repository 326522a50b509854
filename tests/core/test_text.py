from qaloop.core.text import one_line, printable
from qaloop.core.urls import origin_of, relative_to, without_ids


def test_terminal_codes_and_lone_surrogates_do_not_survive():
    assert printable("a\x1b[2Jb\x07\ud800\n\tcafé") == "ab?\n\tcafé"


def test_a_long_text_is_cut_to_one_line_and_says_so():
    assert one_line("one\n  two three", 8) == "one two…"


def test_an_address_in_the_app_means_the_same_on_any_port():
    assert relative_to("http://127.0.0.1:81/a", "http://127.0.0.1:81/b?c#d") == "/b?c#d"
    assert relative_to("http://127.0.0.1:81/", "http://127.0.0.1:82/b") == "http://127.0.0.1:82/b"
    assert origin_of("https://me@Example.test:443/x") == "https://example.test"


def test_ids_are_taken_out_of_text_and_words_are_not():
    assert without_ids("/notes/12/9f8e7d6c5b/decade") == "/notes/#/#/decade"
