from qaloop.cli.night_view import night_view
from qaloop.core.events import NotChecked


def test_what_was_not_checked_is_said_once(capsys):
    with night_view() as show:
        for url in ("/a", "/a", "/b", "/a"):
            show(1, NotChecked(url=url, walker="contrast", reason="It moves."))
    assert capsys.readouterr().out.count("It moves.") == 2
