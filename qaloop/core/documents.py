"""Reading the files that people write, with errors that name the file and the place."""

import io
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import simplejson
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from qaloop.core.errors import UsageError
from qaloop.core.text import one_line

MAX_BYTES = 1_000_000
MAX_NESTING = 32
MAX_PROBLEMS_SHOWN = 10
LONGEST_PROBLEM = 500
_LONG_TOML_KEY = re.compile(rf"""(?:\.[ \t]*(?:[\w-]++|"[^"\n]*"|'[^'\n]*')[ \t]*){{{MAX_NESTING}}}""")

Model = TypeVar("Model", bound=BaseModel)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def decode(content: bytes, name: str) -> str:
    """The text of the file called `name`, with plain line ends."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise UsageError(f"{name} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UsageError(
            f"{name} is not UTF-8 text: line {line} holds a NUL byte, as UTF-16 does. Save it as UTF-8."
        )
    return text


def load_document(path: Path, parse: Callable[[str], Any], model: type[Model]) -> Model:
    try:
        document = parse(read_text(path))
        _require_shallow(document)
    except RecursionError as error:
        raise UsageError(f"{path} is nested too deeply. The limit is {MAX_NESTING} levels.") from error
    except ValueError as error:
        raise UsageError(f"{path} is malformed: {error}") from error
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise UsageError(f"{path}: {explain(error, document)}") from error


def parse_json(text: str) -> Any:
    """Python's own parser names a trailing comma only from 3.13 on."""
    try:
        return simplejson.loads(text, allow_nan=True)
    except simplejson.JSONDecodeError as error:
        found = one_line(text[error.pos :].partition("\n")[0], 40)
        if found and error.msg.startswith("Expecting"):
            raise ValueError(
                f"{error}, but found `{found}`. JSON takes no comments, and only straight double quotes."
            ) from error
        raise


def parse_toml(text: str) -> dict[str, Any]:
    if _LONG_TOML_KEY.search(text):  # tomllib's time and memory grow with the square of a key's parts.
        raise RecursionError
    return tomllib.loads(text)


def explain(error: ValidationError, document: Any) -> str:
    problems = error.errors()[:MAX_PROBLEMS_SHOWN]
    return "; ".join(one_line(_explain_one(problem, document), LONGEST_PROBLEM) for problem in problems)


def _require_shallow(document: Any) -> None:
    """Each part counts once a level, since YAML's aliases can repeat one without end."""
    level = [document]
    for _ in range(MAX_NESTING + 1):
        holders = {id(each): each for each in level if isinstance(each, dict | list)}.values()
        if not holders:
            return
        level = [part for each in holders for part in (each.values() if isinstance(each, dict) else each)]
    raise RecursionError


def _explain_one(problem: ErrorDetails, document: Any) -> str:
    place = _place(problem["loc"], document, is_missing=problem["type"] == "missing")
    match problem["type"]:
        case "extra_forbidden":
            return f"unknown key {place}"
        case "missing":
            return f"{place} is required"
        case "union_tag_invalid":
            context = problem["ctx"]
            return f"{place}: {context['discriminator']} is '{context['tag']}', not one of " + str(
                context["expected_tags"]
            )
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def _place(location: tuple[int | str, ...], document: Any, is_missing: bool) -> str:
    """Follows the location through the document, which drops the union tags that pydantic adds."""
    place = ""
    for key in location[:-1] if is_missing else location:
        if isinstance(key, int) and isinstance(document, list):
            place = f"step {key + 1}, " if place == "steps." else f"{place.rstrip('.')}[{key + 1}]."
            document = document[key]
        elif isinstance(document, dict) and key in document and not _is_tag(key, document, location):
            place += f"{key}."
            document = document[key]
    return (place + str(location[-1]) if is_missing else place).rstrip("., ")


def _is_tag(key: int | str, mapping: dict[Any, Any], location: tuple[int | str, ...]) -> bool:
    """A plain value cannot hold what comes later in the location, so its key there is a tag."""
    return key != location[-1] and not isinstance(mapping[key], dict | list)
