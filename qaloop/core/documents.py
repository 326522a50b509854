"""Reading the files that people write, with errors that name the file and the place."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from qaloop.core.errors import UsageError

MAX_BYTES = 1_000_000
MAX_PROBLEMS_SHOWN = 10

Model = TypeVar("Model", bound=BaseModel)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error


def load_document(path: Path, parse: Callable[[str], Any], model: type[Model]) -> Model:
    try:
        document = parse(read_text(path))
    except RecursionError as error:
        raise UsageError(f"{path} is nested too deeply.") from error
    except ValueError as error:
        raise UsageError(f"{path} is malformed: {error}") from error
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise UsageError(f"{path}: {explain(error, document)}") from error


def explain(error: ValidationError, document: Any) -> str:
    return "; ".join(_explain_one(problem, document) for problem in error.errors()[:MAX_PROBLEMS_SHOWN])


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
