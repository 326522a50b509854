"""The numbers that stand around a list, any of which may say how many records it has."""

import json
import re
from dataclasses import dataclass

from qaloop.screens.records.lists import RecordList

_WHOLE_NUMBER = re.compile(r"(?<![\d.,:/-])\d+(?![.,:/]?\d)|(?<=\d-)\d+")


@dataclass(frozen=True)
class Slot:
    """The place of a number in a text, which is the same whatever the number is."""

    css: str
    pattern: str

    def expression(self, variable: str) -> str:
        """Gives the number, once the element at `css` is read as that variable."""
        return f"number(extract({variable}[0].text, {json.dumps(self.pattern)}))"


def stated_numbers(records: RecordList) -> dict[Slot, int]:
    """The last comes first, since "1 to 10 of 10" ends with the total."""
    numbers = {}
    for each in reversed(records.numbers):
        for found in reversed(list(_WHOLE_NUMBER.finditer(each.text))):
            before = re.sub(r"\d+", r"\\d+", re.escape(each.text[: found.start()]))
            # A plural's ending must not count, so three letters of the next word will do.
            after = re.escape(re.split(r"\d", each.text[found.end() :])[0][:4])
            numbers[Slot(each.css, rf"{before}(\d+){after}")] = int(found[0])
    return numbers


def slots_with(records: RecordList, count: int) -> list[Slot]:
    return [slot for slot, number in stated_numbers(records).items() if number == count]
