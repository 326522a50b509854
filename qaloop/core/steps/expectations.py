"""What a flow can hold an app to."""

from typing import Annotated, Any, Literal, Self
from unicodedata import normalize

from pydantic import Field, model_validator
from pydantic_core import SchemaError, SchemaValidator, core_schema

from qaloop.core.nodes import State
from qaloop.core.record import Record
from qaloop.core.secrets import without_secrets
from qaloop.core.steps.actions import Action, CallTool, ToolInput, Words
from qaloop.core.steps.variables import ExpectTemplate
from qaloop.core.targets import Target
from qaloop.core.text import one_line

Tolerance = Annotated[float, Field(ge=0, le=1, description="The share of pixels that may differ.")]
Count = Annotated[int, Field(ge=0)]


class ExpectVisible(Record):
    expect: Literal["visible"] = "visible"
    target: Target

    def __str__(self) -> str:
        return f"Expect {self.target} to be visible"


class ExpectHidden(Record):
    expect: Literal["hidden"] = "hidden"
    target: Target

    def __str__(self) -> str:
        return f"Expect {self.target} not to be visible"


class Comparison(Record):
    equals: str | None = None
    contains: str | None = None
    matches: str | None = Field(None, description="A regular expression, found anywhere in the text.")

    @model_validator(mode="after")
    def _compares_one_way(self) -> Self:
        if [self.equals, self.contains, self.matches].count(None) != 2:
            raise ValueError("give one of equals, contains or matches")
        try:
            self.accepts("")
        except SchemaError as error:
            raise ValueError(
                f"matches is not a regular expression ({str(error).split('error: ')[-1]})"
            ) from error
        return self

    def accepts(self, actual: str) -> bool:
        """Runs of white space count as one space, as they do on screen."""
        seen, wanted = (
            " ".join(normalize("NFC", without_secrets(text)).split())
            for text in (actual, self.equals or self.contains or "")
        )
        if self.matches is not None:
            # Unlike `re`, this engine takes linear time on any pattern that a model may write.
            return SchemaValidator(core_schema.str_schema(pattern=self.matches)).isinstance_python(seen)
        return wanted in seen if self.equals is None else wanted == seen

    @property
    def wanted(self) -> str:
        if self.matches is not None:
            return f"match /{self.matches}/"
        return f'contain "{self.contains}"' if self.equals is None else f'be "{self.equals}"'


class ExpectText(Comparison):
    expect: Literal["text"] = "text"
    target: Target

    def __str__(self) -> str:
        return f"Expect the text of {self.target} to {self.wanted}"


class ExpectValue(Comparison):
    expect: Literal["value"] = "value"
    target: Target

    def __str__(self) -> str:
        return f"Expect the value of {self.target} to {self.wanted}"


class ExpectState(Record):
    expect: Literal["state"] = "state"
    target: Target
    state: State
    equals: bool = Field(True, description="False expects the target not to be in that state.")

    def __str__(self) -> str:
        return f"Expect {self.target} {'to' if self.equals else 'not to'} be {self.state}"


class ExpectCount(Record):
    """Counts the visible matches."""

    expect: Literal["count"] = "count"
    target: Target
    equals: Count | None = None
    at_least: Count | None = None
    at_most: Count | None = None

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if (self.equals is None) == (self.at_least is None and self.at_most is None):
            raise ValueError("give either equals, or at_least and at_most")
        return self

    def accepts(self, count: int) -> bool:
        most = count if self.at_most is None else self.at_most
        return self.equals in (None, count) and (self.at_least or 0) <= count <= most

    def __str__(self) -> str:
        bounds = {"exactly": self.equals, "at least": self.at_least, "at most": self.at_most}
        wanted = " and ".join(f"{words} {number}" for words, number in bounds.items() if number is not None)
        return f"Expect {wanted} of {self.target}"


class ExpectUrl(Comparison):
    """The address without the app's origin, such as /notes?page=2."""

    expect: Literal["url"] = "url"

    def __str__(self) -> str:
        return f"Expect the address to {self.wanted}"


class ExpectDownload(Record):
    """A file was downloaded, and not by an action that an earlier `download` has checked."""

    expect: Literal["download"] = "download"
    name: Words | None = Field(None, description="The file's name; * stands for any part of it.")
    contains: str | None = Field(None, description="Text that the file holds.")

    def __str__(self) -> str:
        holding = f' that contains "{self.contains}"' if self.contains else ""
        return f"Expect a download of {self.name or 'a file'}{holding}"


class ExpectWalker(Record):
    """The walker finds nothing: on the whole screen, or on `target` and of the kind `fault`."""

    expect: Literal["walker"] = "walker"
    walker: str
    target: Target | None = None
    fault: str | None = None

    def __str__(self) -> str:
        return f"Expect no {self.walker} fault" + (f" on {self.target}" if self.target else "")


class ExpectCaptures(Record):
    expect: Literal["same", "different"]
    captures: tuple[Words, Words]
    tolerance: Tolerance = 0

    def __str__(self) -> str:
        verb = "be the same" if self.expect == "same" else "differ"
        return 'Expect the captures "{}" and "{}" to {}'.format(*self.captures, verb)


class ExpectImage(Record):
    expect: Literal["image"] = "image"
    reference: str = Field(pattern=r"\.png$", description="A PNG file, from the flow's folder.")
    target: Target | None = None
    masks: tuple[Target, ...] = Field((), description="Parts that are not compared.")
    tolerance: Tolerance = 0

    def __str__(self) -> str:
        return f"Expect {self.target or 'the window'} to look like {self.reference}"


ElementExpectation = ExpectVisible | ExpectHidden | ExpectText | ExpectValue | ExpectState | ExpectCount
"""Those that one look at a target's matches decides."""


class ExpectNever(Record):
    """Performs `during`, and fails if `that` holds at any moment before the app has settled."""

    expect: Literal["never"] = "never"
    that: Annotated[ElementExpectation, Field(discriminator="expect")]
    during: Annotated[Action, Field(discriminator="do")]

    def __str__(self) -> str:
        return f"{self.during}, and meanwhile never {str(self.that).replace('Expect', 'expect', 1)}"


class ExpectCommand(Record):
    """A shell command checks the outcome from outside the app's window."""

    expect: Literal["command"] = "command"
    run: Words
    exit_code: int = 0
    contains: str | None = Field(None, description="Text that its output holds.")

    def __str__(self) -> str:
        printing = f' and print "{self.contains}"' if self.contains else ""
        return f"Expect `{self.run}` to exit with {self.exit_code}{printing}"


class ExpectTool(Record):
    """Calls the tool. `answered` is either of the other two: anything but a crash or a hang."""

    expect: Literal["accepted", "refused", "answered"]
    tool: Words
    input: ToolInput = {}

    def __hash__(self) -> int:
        return hash((self.expect, self.tool))

    @property
    def call(self) -> CallTool:
        return CallTool(tool=self.tool, input=self.input)

    def __str__(self) -> str:
        return f"{self.call}, and expect that to be {self.expect}"


class Cards(Record):
    """How to know an agent's prompts. Every target but `card` is looked for within it."""

    card: Target
    command: Target = Field(description="The command that a card asks leave to run.")
    allow: Target
    always: Target | None = Field(None, description="Always allow.")
    refuse: Target
    reason: Target | None = Field(None, description="The field for why it is refused.")
    option: Target | None = Field(None, description="Each answer to a question.")
    recommended: Words = Field("recommended", description="Text that marks the recommended answer.")
    send: Target | None = Field(None, description="Sends an answer or a reason, if the card is still there.")


class ExpectEventually(Record):
    """Answers cards by the command policy as they appear, and fails unless `that` holds in time."""

    expect: Literal["eventually"] = "eventually"
    that: Annotated[ElementExpectation, Field(discriminator="expect")]
    seconds: float = Field(300, gt=0, le=8 * 3600)
    answering: Cards | None = None

    def __str__(self) -> str:
        cards = f", answering each {self.answering.card}" if self.answering else ""
        return f"{self.that} within {self.seconds:g} s{cards}"


class ExpectHolds(Record):
    """While it waits, the reads since the last action are taken again."""

    expect: Literal["holds"] = "holds"
    that: Words = Field(description="A CEL expression on the flow's variables.")

    def __str__(self) -> str:
        return f"Expect that {one_line(self.that, 500)}"


PlainExpectation = (
    ElementExpectation
    | ExpectHolds
    | ExpectTool
    | ExpectEventually
    | ExpectUrl
    | ExpectDownload
    | ExpectWalker
    | ExpectCaptures
    | ExpectImage
    | ExpectNever
    | ExpectCommand
)
Expectation = PlainExpectation | ExpectTemplate


class Assume(Record):
    """Looks once. If the expectation is false, the flow does not apply."""

    assume: Annotated[PlainExpectation, Field(discriminator="expect")]

    @model_validator(mode="before")
    @classmethod
    def _from_flat(cls, fields: Any) -> Any:
        """It is written as the expectation is, with `assume` for `expect`."""
        if isinstance(fields, dict) and isinstance(kind := fields.get("assume"), str):
            return {
                "assume": {key: each for key, each in fields.items() if key != "assume"} | {"expect": kind}
            }
        return fields

    def __str__(self) -> str:
        return str(self.assume).replace("Expect", "Assume", 1)
