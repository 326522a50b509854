"""Keys by the numbers that X11 and Wayland share."""

from qaloop.drivers.trees.surface import Hindered

NAMED = {
    "Backspace": 0xFF08,
    "Tab": 0xFF09,
    "Enter": 0xFF0D,
    "Escape": 0xFF1B,
    "Home": 0xFF50,
    "ArrowLeft": 0xFF51,
    "ArrowUp": 0xFF52,
    "ArrowRight": 0xFF53,
    "ArrowDown": 0xFF54,
    "PageUp": 0xFF55,
    "PageDown": 0xFF56,
    "End": 0xFF57,
    "Insert": 0xFF63,
    "Shift": 0xFFE1,
    "Control": 0xFFE3,
    "Alt": 0xFFE9,
    "Meta": 0xFFEB,
    "Delete": 0xFFFF,
    "Space": 0x20,
    "\n": 0xFF0D,
    "\t": 0xFF09,
} | {f"F{number}": 0xFFBD + number for number in range(1, 13)}
BEYOND_LATIN_1 = 0x0100_0000


def keysym(key: str) -> int:
    if key in NAMED:
        return NAMED[key]
    if len(key) != 1:
        raise Hindered(f'there is no key "{key}".')
    return ord(key) + BEYOND_LATIN_1 * (ord(key) > 0xFF)
