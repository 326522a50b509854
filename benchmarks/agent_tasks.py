"""Two tasks of 30 steps, and the click that is timed, in words that suit any MCP server's snapshots."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    verb: str
    role: str = ""
    name: str = ""
    nth: int = 0
    text: str = ""
    submit: bool = False


@dataclass(frozen=True)
class Task:
    steps: tuple[Step, ...]
    last_sight: str
    """On the page if every step did what it should."""
    timed: tuple[Step, ...]
    """Clicks to repeat after the steps, in turn."""


def click(role: str, name: str = "", nth: int = 0) -> Step:
    return Step("click", role, name, nth)


def fill(name: str, text: str, submit: bool = False) -> Step:
    return Step("type", "textbox", name, text=text, submit=submit)


def add_todo(text: str) -> Step:
    return fill("What needs to be done?", text, submit=True)


def add_tag(name: str) -> tuple[Step, ...]:
    return click("link", "Add tag"), fill("Name:", name), click("button", "Save")


CHORES = "milk eggs rice bread tea soap salt oil jam nuts".split()  # noqa: SIM905
FILTERS = (click("link", "Active"), click("link", "Completed"), click("link", "All"))

TODOMVC = Task(
    steps=(
        Step("goto"),
        *(add_todo(f"Buy {chore}") for chore in CHORES),
        *(click("checkbox", nth=nth) for nth in (1, 3, 5, 7)),
        *FILTERS,
        click("checkbox", nth=3),
        click("button", "Clear completed (3)"),
        *(add_todo(f"Cook {chore}") for chore in CHORES[:3]),
        *(click("checkbox", nth=nth) for nth in (2, 4, 6, 8)),
        *FILTERS,
    ),
    last_sight="Clear completed (4)",
    timed=tuple(click("checkbox", nth=nth) for nth in range(1, 11)),
)

DJANGO = Task(
    steps=(
        Step("goto"),
        fill("Username:", "admin"),
        fill("Password:", "example-pass-1", submit=True),
        click("link", "Tags"),
        *add_tag("fresh"),
        *add_tag("frozen"),
        click("link", "frozen"),
        fill("Name:", "chilled"),
        click("button", "Save"),
        click("link", "Items"),
        click("link", "Add item"),
        click("button", "Save"),
        fill("Name:", "Milk"),
        fill("Notes:", "Two litres"),
        click("button", "Save"),
        click("link", "Users"),
        fill("Search", "adm", submit=True),
        click("link", "Groups"),
        click("link", "Tags"),
        click("link", "fresh"),
        click("link", "Delete"),
        click("button", "Yes, I’m sure"),
        click("checkbox", nth=1),
        click("checkbox", nth=2),
        click("link", "Home"),
        click("link", "Tags"),
    ),
    last_sight="4 tags",
    timed=(click("link", "Items"), click("link", "Tags")),
)
