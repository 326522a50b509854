"""What a flow can do."""

import json
from base64 import b64decode
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    JsonValue,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from qaloop.core.conditions import Condition, Theme
from qaloop.core.record import Record
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.core.users import in_words

Side = Annotated[int, Field(ge=100, le=8000)]
Viewport = tuple[Side, Side]
Pixels = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]
Words = Annotated[str, Field(min_length=1)]
ToolInput = dict[str, JsonValue]
NetworkTrouble = Literal["slow", "failing", "late"]
NETWORK_WORDS: dict[NetworkTrouble | None, str] = {
    None: "",
    "slow": ", while the server is slow to answer",
    "failing": ", while the server fails to save",
    "late": ", whose answer comes only after the next step's",
}


def _or_else(message: str) -> WrapValidator:
    """One message that names the field, in place of one for each type that it may have."""

    def validate(value: object, as_usual: ValidatorFunctionWrapHandler) -> object:
        try:
            return as_usual(value)
        except ValidationError as error:
            raise ValueError(message) from error

    return WrapValidator(validate)


OneOrMore = Annotated[str | tuple[str, ...], _or_else("give a text, or a list of texts")]


class Gesture(Record):
    """An action in the app's window. It may raise a native dialog, and send requests."""

    dialog: Literal["accept", "dismiss"] = Field("accept", description="What to do with a native dialog.")
    answer: str | None = Field(None, description="What to enter in a prompt dialog.")
    network: NetworkTrouble | None = Field(
        None, exclude_if=lambda trouble: trouble is None, description="What befalls its requests."
    )

    def __str__(self) -> str:
        sentence = self._sentence() + NETWORK_WORDS[self.network]
        if self.dialog == "dismiss":
            return f"{sentence}, and dismiss the dialog"
        return sentence + ("" if self.answer is None else f', and answer "{self.answer}"')

    def _sentence(self) -> str:
        raise NotImplementedError


class Goto(Gesture):
    do: Literal["goto"] = "goto"
    url: Words

    def _sentence(self) -> str:
        return f"Open {self.url}"


class Reload(Gesture):
    do: Literal["reload"] = "reload"

    def _sentence(self) -> str:
        return "Reload"


class Back(Gesture):
    do: Literal["back"] = "back"

    def _sentence(self) -> str:
        return "Go back"


class CloseWindow(Gesture):
    """Closes a popup, which makes the window before it current."""

    do: Literal["close_window"] = "close_window"

    def _sentence(self) -> str:
        return "Close the window"


class Pointing(Gesture):
    target: Target
    at: tuple[Pixels, Pixels] | None = Field(None, description="A point, from the target's top left corner.")
    modifiers: tuple[Literal["Alt", "Control", "Meta", "Shift"], ...] = ()

    @property
    def _place(self) -> str:
        point = " at {}, {}".format(*self.at) if self.at else ""
        return f"{self.target}{point}" + (f" with {'+'.join(self.modifiers)}" if self.modifiers else "")


class Click(Pointing):
    do: Literal["click"] = "click"

    def _sentence(self) -> str:
        return f"Click {self._place}"


class DoubleClick(Pointing):
    do: Literal["double_click"] = "double_click"

    def _sentence(self) -> str:
        return f"Double-click {self._place}"


class RightClick(Pointing):
    do: Literal["right_click"] = "right_click"

    def _sentence(self) -> str:
        return f"Right-click {self._place}"


class Hover(Pointing):
    do: Literal["hover"] = "hover"

    def _sentence(self) -> str:
        return f"Hover over {self._place}"


class Type(Gesture):
    """Replaces what the field holds, by the keyboard."""

    do: Literal["type"] = "type"
    target: Target
    text: str = ""
    env: Words | None = Field(None, description="The environment variable that holds a secret to type.")
    totp: bool = Field(
        False, exclude_if=lambda is_on: not is_on, description="Types that secret's current one-time code."
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.env and self.text:
            raise ValueError("give either text or env")
        if not self.env and "text" not in self.model_fields_set:
            raise ValueError("text is required")
        if self.totp and not self.env:
            raise ValueError("totp needs env, the variable that holds the secret")
        return self

    def _sentence(self) -> str:
        what = f"the secret in ${self.env}" if self.env else f'"{self.text}"'
        return f"Type {'the one-time code for ' * self.totp}{what} into {self.target}"


class SetValue(Gesture):
    """Gives a field, slider or date its value at once; true and false tick and clear a checkbox."""

    do: Literal["set"] = "set"
    target: Target
    value: Annotated[bool | int | float | str, _or_else("give a text, a number, true or false")]

    def _sentence(self) -> str:
        if isinstance(self.value, bool):
            return f"{'Tick' if self.value else 'Clear'} {self.target}"
        return f'Set {self.target} to "{self.value}"'


class Select(Gesture):
    do: Literal["select"] = "select"
    target: Target
    option: OneOrMore = Field(description="A label or value; several for a multiple choice.")

    @property
    def options(self) -> tuple[str, ...]:
        return (self.option,) if isinstance(self.option, str) else self.option

    def _sentence(self) -> str:
        labels = ", ".join(f'"{option}"' for option in self.options)
        return f"Choose {labels or 'nothing'} in {self.target}"


class Press(Gesture):
    do: Literal["press"] = "press"
    key: Words = Field(description="Such as Enter, Escape, ArrowDown or Control+a.")
    target: Target | None = Field(None, description="Is given the focus first.")

    def _sentence(self) -> str:
        return f"Press {self.key}" + (f" in {self.target}" if self.target else "")


class Drag(Gesture):
    """Drops the target on `to`, moved by dx and dy; without `to`, that far from where it was."""

    do: Literal["drag"] = "drag"
    target: Target
    to: Target | None = None
    dx: Pixels = 0
    dy: Pixels = 0

    @model_validator(mode="after")
    def _goes_somewhere(self) -> Self:
        if not (self.to or self.dx or self.dy):
            raise ValueError("give to, dx or dy")
        return self

    def _sentence(self) -> str:
        way = f"to {self.to}" if self.to else f"by {self.dx}, {self.dy} px"
        return f"Drag {self.target} {way}"


class Scroll(Gesture):
    """Turns the wheel over the target. With no distance, brings the target into view."""

    do: Literal["scroll"] = "scroll"
    target: Target | None = None
    dx: Pixels = 0
    dy: Pixels = 0

    def _sentence(self) -> str:
        if self.target and not (self.dx or self.dy):
            return f"Scroll to {self.target}"
        return f"Scroll {self.target or 'the page'} by {self.dx}, {self.dy} px"


class Upload(Gesture):
    """The target is a file field, or whatever opens a file chooser."""

    do: Literal["upload"] = "upload"
    target: Target
    file: OneOrMore = Field(description="Paths from the flow's folder or the project's.")
    content: str | None = Field(None, description="The file's text; `file` is then only its name.")
    encoding: Literal["base64"] | None = Field(
        None, description="For content that is not text.", exclude_if=lambda value: value is None
    )

    @model_validator(mode="after")
    def _can_be_decoded(self) -> Self:
        try:
            _ = self.data
        except ValueError as error:
            raise ValueError(f"content is not base64: {error}") from error
        return self

    @property
    def data(self) -> bytes | None:
        if self.content is None:
            return None
        return (
            b64decode(self.content, validate=True) if self.encoding else self.content.encode(errors="replace")
        )

    @property
    def files(self) -> tuple[str, ...]:
        return (self.file,) if isinstance(self.file, str) else self.file

    def _sentence(self) -> str:
        return f"Upload {', '.join(self.files)} through {self.target}"


class Menu(Gesture):
    do: Literal["menu"] = "menu"
    path: str = Field(description="Such as File > Export.")

    @property
    def items(self) -> list[str]:
        return [item.strip() for item in self.path.split(">")]

    @model_validator(mode="after")
    def _names_each_item(self) -> Self:
        if not all(self.items):
            raise ValueError('path must name each item, as in "File > Export"')
        return self

    def _sentence(self) -> str:
        return f"Choose {self.path} from the menu"


class CallTool(Record):
    """Calls a tool that the page declares through WebMCP, or sends a form past the browser's own checks."""

    do: Literal["call"] = "call"
    tool: Words
    input: ToolInput = {}

    def __hash__(self) -> int:
        return hash(self.tool)

    def __str__(self) -> str:
        return f"Call {self.tool} with {one_line(json.dumps(self.input, ensure_ascii=False), 300)}"


class ChangeCondition(Record):
    do: Literal["condition"] = "condition"
    viewport: Viewport | None = None
    theme: Theme | None = None

    def applied_to(self, condition: Condition) -> Condition:
        width, height = self.viewport or (condition.width, condition.height)
        return condition.model_copy(
            update={"width": width, "height": height, "theme": self.theme or condition.theme}
        )

    def __str__(self) -> str:
        size = self.viewport and "{}×{}".format(*self.viewport)
        return "Switch to " + " ".join(part for part in (size, self.theme) if part)


class Relaunch(Record):
    """The app restarts; its data stays."""

    do: Literal["relaunch"] = "relaunch"

    def __str__(self) -> str:
        return "Restart the app"


class As(Record):
    """Goes on as another user, in a browser state of their own. The first time, they are logged in."""

    do: Literal["as"] = "as"
    user: Words = Field(description="A name under app.users, first or visitor.")
    same_page: bool = Field(False, description="Opens the address at which the user before them stands.")

    def __str__(self) -> str:
        return f"Go on as {in_words(self.user)}" + (", and open the same address" if self.same_page else "")


class OpenMail(Record):
    """Waits for the newest such mail, and shows it as the current page."""

    do: Literal["open_mail"] = "open_mail"
    to: Words | None = Field(None, description="One of its recipients.")
    subject: str = Field("", description="A part of its subject, in any letter case.")

    @property
    def wanted(self) -> str:
        about = f' with "{self.subject}" in its subject' if self.subject else ""
        return f"mail{f' to {self.to}' if self.to else ''}{about}"

    def __str__(self) -> str:
        return f"Open the newest {self.wanted}"


class LoadState(Record):
    """Gives the browser the cookies and storage that were saved after a login."""

    do: Literal["load_state"] = "load_state"
    file: Words = Field(description="A storage state as Playwright writes it, from the project's folder.")

    def __str__(self) -> str:
        return f"Load the browser state in {self.file}"


class Capture(Record):
    """Remembers how the target, or the window, looks or reads, for a later `same` or `different`."""

    do: Literal["capture"] = "capture"
    name: Words
    target: Target | None = None
    of: Literal["image", "text"] = "image"
    masks: tuple[Target, ...] = Field((), description="Parts of an image that are not compared.")

    def __str__(self) -> str:
        return f'Capture the {self.of} of {self.target or "the window"} as "{self.name}"'


Action = (
    Goto
    | Reload
    | Back
    | CloseWindow
    | Click
    | DoubleClick
    | RightClick
    | Hover
    | Type
    | SetValue
    | Select
    | Press
    | Drag
    | Scroll
    | Upload
    | Menu
    | CallTool
    | ChangeCondition
    | Relaunch
    | As
    | OpenMail
    | LoadState
    | Capture
)
