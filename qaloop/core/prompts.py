"""Prompts are Jinja templates. A project's own, in `qa/prompts/`, win over the shipped ones."""

import re
from pathlib import Path

from jinja2 import Environment, FunctionLoader, StrictUndefined, TemplateError

from qaloop.core.assets import asset_folder
from qaloop.core.documents import read_text
from qaloop.core.errors import UsageError

_MARK = re.compile(r"<(?=[\s/]*app)", re.IGNORECASE)


def as_data(text: object) -> str:
    """Marks text that comes from the app, which can then neither close the mark nor open one."""
    return "<app>\n" + _MARK.sub("&lt;", str(text)) + "\n</app>"


def render_prompt(name: str, given: Path | None = None, /, **values: object) -> str:
    folders = [*([given / "qa" / "prompts"] if given else []), asset_folder("prompts")]

    def read(file: str) -> str | None:
        return next((read_text(folder / file) for folder in folders if (folder / file).is_file()), None)

    templates = Environment(
        loader=FunctionLoader(read),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["as_data"] = as_data
    try:
        return templates.get_template(f"{name}.j2").render(values).strip()
    except TemplateError as error:
        raise UsageError(f"The prompt {name}.j2 cannot be filled in: {error}") from error
