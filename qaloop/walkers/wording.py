"""Words for the elements that a fault's title speaks of."""

from collections.abc import Sequence

from qaloop.core.text import one_line


def spoken(noun: str, text: str, place: str = "", neighbour: str = "") -> str:
    """As in `the link "Help"`, or `an icon button in the toolbar`."""
    if one_line(text):
        return f'the {noun} "{one_line(text, 40)}"'
    words = f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
    if one_line(neighbour):
        words += f' next to "{one_line(neighbour, 30)}"'
    return f"{words} in the {place}" if place else words


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


def and_others(suspects: Sequence[object]) -> str:
    """A sentence to append, or nothing."""
    others = len(suspects) - 1
    return f" The same goes for {others} more." if others else ""
