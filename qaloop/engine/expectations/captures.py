"""What a flow remembers for later, and the reference images that it is held to."""

from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from PIL import Image

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.text import one_line
from qaloop.drivers.protocol import Driver
from qaloop.engine.expectations import images
from qaloop.engine.expectations.elements import only
from qaloop.engine.trace import Unmet

Captured = Image.Image | str


async def capture(step: steps.Capture, driver: Driver) -> Captured:
    if step.of == "image":
        return await images.take(driver, step.target, step.masks)
    if step.target:
        element = only(step.target, await driver.find(step.target))
        return " ".join((element.text if element.value is None else element.value).split())
    nodes = (await driver.tree()).walk()
    return " ".join(text for node in nodes for text in (node.name, node.value) if text)


def compare(step: steps.ExpectCaptures, captured: dict[str, Captured]) -> Unmet | None:
    if lacking := [name for name in step.captures if name not in captured]:
        raise ActionError(f'Nothing was captured as "{lacking[0]}".')
    first, second = (captured[name] for name in step.captures)
    if isinstance(first, Image.Image) and isinstance(second, Image.Image):
        unlike = images.difference(first, second, step.tolerance)
    elif isinstance(first, str) and isinstance(second, str):
        unlike = None if first == second else Unmet(_first_difference(first, second))
    else:
        raise ActionError("An image cannot be compared with a text.")
    if step.expect == "same":
        return unlike
    return None if unlike else Unmet("they are the same")


async def compare_with_reference(step: steps.ExpectImage, path: Path, driver: Driver) -> Unmet | None:
    try:
        with Image.open(path) as reference:
            wanted = reference.convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise ActionError(f"There is no readable image at {path}. Make it with --update.") from error
    if step.target and not any(each.visible for each in await driver.find(step.target)):
        return Unmet("it is not there")
    return images.difference(wanted, await images.take(driver, step.target, step.masks), step.tolerance)


async def update_reference(step: steps.ExpectImage, path: Path, driver: Driver) -> None:
    """One that still fits is left alone, so that an update changes only what it must."""
    with suppress(ActionError):
        if not await compare_with_reference(step, path, driver):
            return
    picture = await images.take(driver, step.target, step.masks)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(images.as_png(picture))


def _first_difference(first: str, second: str) -> str:
    shared = next(at for at, (one, other) in enumerate(zip_longest(first, second)) if one != other)
    start = max(0, shared - 30)
    return f'"{one_line(first[start:], 100)}" became "{one_line(second[start:], 100)}"'
