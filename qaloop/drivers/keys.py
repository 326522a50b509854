"""Turning key names as people write them, such as `ctrl+s` or `Esc`, into their W3C spelling."""

import re

NAMED = (
    "Alt ArrowDown ArrowLeft ArrowRight ArrowUp Backspace Control Delete End Enter Escape Home Insert Meta "
    "PageDown PageUp Shift Space Tab"
)
SHORT = {
    "ctrl": "Control",
    "cmd": "Meta",
    "option": "Alt",
    "esc": "Escape",
    "return": "Enter",
    "del": "Delete",
}
SPELLINGS = (
    {name.lower(): name for name in NAMED.split()}
    | {side.lower(): f"Arrow{side}" for side in ("Up", "Down", "Left", "Right")}
    | {f"f{number}": f"F{number}" for number in range(1, 13)}
    | SHORT
)


def key_named(written: str) -> str:
    *held, last = (SPELLINGS.get(part.lower(), part) for part in re.split(r"(?<=.)\+(?=.)", written))
    is_shortcut = held and "Shift" not in held and len(last) == 1
    return "+".join([*held, last.lower() if is_shortcut else last])  # Ctrl+S does not mean Ctrl+Shift+S.
