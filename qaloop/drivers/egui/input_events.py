"""Inputs as egui's own events."""

from collections.abc import Iterator, Sequence
from typing import Any

from qaloop.core.errors import NotActionable
from qaloop.drivers.trees.inputs import Button, Input, Key, Move, Text, Wheel

MODIFIERS = ("Alt", "Control", "Shift", "Meta")
NAMED = {
    *("ArrowDown", "ArrowLeft", "ArrowRight", "ArrowUp", "Escape", "Tab", "Backspace", "Enter", "Space"),
    *("Insert", "Delete", "Home", "End", "PageUp", "PageDown", *(f"F{number}" for number in range(1, 13))),
}
SIGNS = {"+": "Plus", "-": "Minus", "=": "Equals", ",": "Comma", ".": "Period", "/": "Slash", " ": "Space"}


def frames_of(inputs: Sequence[Input]) -> Iterator[list[dict[str, Any]]]:
    """The events of each frame. A widget takes a press only if the pointer was over it a frame before."""
    held: set[str] = set()
    point = {"x": 0.0, "y": 0.0}
    for before, each, after in zip([None, *inputs], inputs, [*inputs[1:], None], strict=False):
        modifiers = {
            **{"alt": "Alt" in held, "ctrl": "Control" in held, "shift": "Shift" in held},
            **{"mac_cmd": False, "command": bool(held & {"Control", "Meta"})},
        }
        match each:
            case Move(x, y):
                point = {"x": float(x), "y": float(y)}
                yield [{"PointerMoved": point}]
            case Button(which, False) if isinstance(before, Button) and before.is_down:
                # They share a frame, since a slow one would make a click a hold.
                yield [_button(point, which, is_down, modifiers) for is_down in (True, False)]
            case Button(which, is_down) if not (is_down and isinstance(after, Button)):
                yield [_button(point, which, is_down, modifiers)]
            case Key(name, is_down) if name in MODIFIERS:
                held = held | {name} if is_down else held - {name}
            case Key(name, True):
                yield _key(name, modifiers)
            case Text(text):
                yield [{"Text": text}]
            case Wheel(dx, dy):
                turn = {"unit": "Point", "delta": {"x": -float(dx), "y": -float(dy)}, "modifiers": modifiers}
                yield [{"MouseWheel": turn | {"phase": "Move", "source": "Unknown"}}]


def _button(point: dict[str, float], which: str, is_down: bool, modifiers: dict[str, bool]) -> dict[str, Any]:
    button = "Primary" if which == "left" else "Secondary"
    return {"PointerButton": {"pos": point, "button": button, "pressed": is_down, "modifiers": modifiers}}


def _key(name: str, modifiers: dict[str, bool]) -> list[dict[str, Any]]:
    is_plain = len(name) == 1 and name.isascii() and name.isalnum()
    key = (
        name if name in NAMED else f"{'Num' * name.isdigit()}{name.upper()}" if is_plain else SIGNS.get(name)
    )
    text = " " if name == "Space" else name * (len(name) == 1 and not modifiers["command"])
    if not (key or text):
        raise NotActionable(f'egui has no key "{name}".')
    fields = {"key": key, "physical_key": None, "repeat": False, "modifiers": modifiers}
    presses: list[dict[str, Any]] = [{"Key": fields | {"pressed": down}} for down in (True, False) if key]
    return [*presses[:1], *([{"Text": text}] if text else []), *presses[1:]]
