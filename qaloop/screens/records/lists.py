"""A list of records: its rows, its columns, and what stands around it."""

import re
from functools import cached_property
from pathlib import Path

from qaloop.core.record import Record
from qaloop.core.steps import Action, Click, Hover
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.drivers.protocol import Driver
from qaloop.screens.records.forms import read_by_script
from qaloop.screens.words import destroys

SCRIPT = Path(__file__).with_name("lists.js")
ROWS_OF_A_PAGE = 10
"""A list with this many may well go on."""
_OTHER_KEYS = re.compile(r"[?&](?!(\w*_)?(id|pk)=)[^&]*", re.I)
"""Of a query. They may carry the list's page or filter along."""
_WORD = re.compile(r"[^\W\d_]{2}")


class RowControl(Record):
    role: str
    name: str
    href: str
    clues: str
    """Its attributes, which may say what an icon does."""
    path: str
    is_shown: bool
    """False for one that waits for the pointer."""

    @property
    def destroys(self) -> bool:
        return self.role != "checkbox" and (
            destroys(self.name) or (not _WORD.search(self.name) and destroys(self.clues))
        )


class Row(Record):
    text: str
    cells: tuple[str, ...]
    controls: tuple[RowControl, ...]

    @property
    def identity(self) -> tuple[str, ...]:
        """Two records may read alike, but then they mostly link to different pages."""
        return self.text, *(_OTHER_KEYS.sub("", each.href) for each in self.controls)

    def cell(self, column: int) -> str:
        """Empty on a page whose rows lack that column."""
        return self.cells[column] if column < len(self.cells) else ""

    def target_of(self, control: RowControl, row: Target) -> Target:
        is_alone = [(each.role, each.name) for each in self.controls].count((control.role, control.name)) == 1
        is_data = any(_WORD.search(cell) and cell in control.name for cell in self.cells[:3])
        if is_alone and control.is_shown and _WORD.search(control.name) and not is_data:
            return Target(role=control.role, name=control.name, within=row)
        return Target(role=control.role if control.is_shown else None, css=control.path, within=row)

    def pressing(self, control: RowControl, row: Target) -> tuple[Action, ...]:
        return (
            *([] if control.is_shown else [Hover(target=row)]),
            Click(target=self.target_of(control, row)),
        )


class Column(Record):
    path: str
    heading: str
    sorter: Target | None


class SearchBox(Record):
    target: Target
    value: str


class NumberedText(Record):
    """One outside the rows, which may state how many there are."""

    text: str
    css: str


class RecordList(Record):
    selector: str
    """Finds each row."""
    role: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    search: SearchBox | None
    numbers: tuple[NumberedText, ...]

    def __str__(self) -> str:
        headings = ", ".join(column.heading for column in self.columns if column.heading)
        return f'the list with "{one_line(headings, 50)}"' if headings else "a list"

    @property
    def variety(self) -> int:
        """One more than the number of things that can be done with it."""
        controls = [each for row in self.rows for each in row.controls]
        features = (
            self.search,
            any(each.sorter for each in self.columns),
            any(each.role == "checkbox" for each in controls),
            any(each.destroys for each in controls),
            len(self.rows) >= ROWS_OF_A_PAGE,
        )
        return 1 + sum(map(bool, features))

    @cached_property
    def name_column(self) -> int | None:
        """The first whose words tell the records apart."""
        for at in range(len(self.columns)):
            cells = self.cells_of(at)
            if all(map(_WORD.search, cells)) and len(set(cells)) == len(cells):
                return at
        return None

    def cells_of(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.rows]

    def every_row(self) -> Target:
        return Target(role=self.role or None, css=self.selector)

    def row_at(self, place: int) -> Target:
        return self.every_row().model_copy(update={"nth": place})

    def row_with(self, text: str) -> Target:
        return self.every_row().model_copy(update={"text": text})

    def column_at(self, column: int) -> Target:
        return Target(css=" > ".join(filter(None, (self.selector, self.columns[column].path))))


async def read_lists(driver: Driver, selector: str = "", text: str = "") -> list[RecordList]:
    """The largest two; or the one whose rows `selector` finds; or the one with `text` in a row."""
    found = await read_by_script(driver, SCRIPT, {"rows": selector, "text": text})
    return [RecordList.model_validate(each) for each in found]
