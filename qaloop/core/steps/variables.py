"""The steps of version 2 that bind, assume and use variables."""

import json
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from qaloop.core.expressions.tokens import RESERVED
from qaloop.core.record import Record
from qaloop.core.targets import Target

STATES = ("checked", "focused", "disabled", "selected")
ELEMENT_FIELDS = ("text", "name", "value", *STATES, "cells")
DOWNLOAD_FIELDS = ("name", "text", "rows", "base64")


def _not_reserved(name: str) -> str:
    if name in RESERVED:
        raise ValueError(f'"{name}" is a word of CEL\'s own. Choose another name')
    return name


Variable = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$"), AfterValidator(_not_reserved)]


class Read(Record):
    """Binds a list with a record for each visible match, or for each downloaded file. It does not wait."""

    read: Variable
    target: Target | None = None
    download: str | None = Field(None, min_length=1, description="The file's name; * stands for any part.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.target) == bool(self.download):
            raise ValueError("give either target or download")
        return self

    def __str__(self) -> str:
        return f"Read each {self.target or f'download of {self.download}'} as {self.read}"


class Template(Record):
    """A step that holds a `${...}`, and so becomes an ordinary one only when its turn comes."""

    written: dict[str, JsonValue]
    sentence: str

    def __hash__(self) -> int:
        return hash(json.dumps(self.written, sort_keys=True))

    def __str__(self) -> str:
        return self.sentence

    @property
    def kind(self) -> str:
        return str(kind_of(self.written))


class ExpectTemplate(Template):
    """One that becomes an expectation."""


def kind_of(fields: dict[str, Any]) -> str | None:
    return next((key for key in ("do", "expect", "read", "assume") if key in fields), None)
