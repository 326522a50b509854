"""Finding the flows that a path stands for."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from qaloop.core.browser_state import load_browser_state
from qaloop.core.documents import read_text
from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow, FlowFile, load_flow
from qaloop.core.one_time_codes import generator_for
from qaloop.core.project import Project
from qaloop.core.secrets import read_secret
from qaloop.core.steps import As, Assume, ExpectWalker, LoadState, OpenMail, Type
from qaloop.engine.given import given_of
from qaloop.walkers.registry import walker_named

NEVER_SEARCHED = ("fixtures", "node_modules")


def json_files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in NEVER_SEARCHED:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from json_files_in(path)
        elif path.suffix.lower() == ".json" and path.is_file():
            yield path


def is_other_data(path: Path) -> bool:
    """Sound JSON with no steps. A file that cannot be read may be a flow, and loading it will say why not."""
    with suppress(UsageError, ValueError, RecursionError):
        document = json.loads(read_text(path))
        return not (isinstance(document, dict) and "steps" in document)
    return False


def load_checked(path: Path, project: Project) -> Flow:
    """Also refuses what would otherwise stop the flow half way, after the app was built."""
    flow = load_flow(path)
    try:
        require_runnable(flow, project)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
    return flow


def require_runnable(flow: Flow, project: Project) -> None:
    if unnamed := [
        key for key in flow.needs if key not in project.config.app.keys and project.config.app.start
    ]:
        raise UsageError(f"needs: the app is not given {unnamed[0]}. Add it to app.keys.")
    given_of(flow)
    for number, written in enumerate(flow.steps, 1):
        step = written.assume if isinstance(written, Assume) else written
        try:
            if isinstance(step, ExpectWalker):
                walker_named(step.walker, project)
            elif isinstance(step, As):
                project.require_user(step.user)
            elif isinstance(step, OpenMail) and not project.config.app.mail:
                raise UsageError("No mail is caught. Set mail = true under [app].")
            elif isinstance(step, LoadState):
                load_browser_state(project.path_of(step.file))
            elif isinstance(step, Type) and step.env and step.totp:
                generator_for(step.env)
            elif isinstance(step, Type) and step.env:
                read_secret(step.env, public=project.config.app.url)
        except UsageError as error:
            field = next((each for each in ("walker", "user", "file", "env") if hasattr(step, each)), "do")
            raise UsageError(f"step {number}, {field}: {error}") from error


def flow_schema() -> str:
    schema = FlowFile.model_json_schema()
    for definition in schema["$defs"].values():
        fields = definition.get("properties", {})
        for field in fields.values():
            field.pop("title", None)
        # In Python the class says which kind a step is; in a file only this key does.
        for kind in {"do", "expect"} & fields.keys():
            fields[kind].pop("default", None)
            definition["required"] = list(dict.fromkeys([kind, *definition.get("required", ())]))
    _add_version_2(schema["$defs"])
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A qaloop flow"}
    return json.dumps(head | schema | head, indent=1, ensure_ascii=False) + "\n"


def _add_version_2(definitions: dict[str, Any]) -> None:
    """As a file has it: an assumption is flat, and a placeholder may stand for a number."""
    for definition in definitions.values():
        for field in definition.get("properties", {}).values():
            choices = field.get("anyOf", [field])
            if any(each.get("type") in ("integer", "number", "boolean") for each in choices):
                own = {key: field.pop(key) for key in list(field) if key not in ("default", "description")}
                field["anyOf"] = [*own.get("anyOf", [own]), {"type": "string", "pattern": r"^\$\{.*\}$"}]
    flat = []
    for choice in definitions["Assume"]["properties"]["assume"]["oneOf"]:
        expectation = definitions[choice["$ref"].rpartition("/")[2]]
        renamed = {key: "assume" if key == "expect" else key for key in expectation["properties"]}
        flat.append(
            {
                "type": "object",
                "additionalProperties": False,
                "properties": {new: expectation["properties"][key] for key, new in renamed.items()},
                "required": [renamed[key] for key in expectation["required"]],
            }
        )
    definitions["Assume"] = {"description": definitions["Assume"]["description"], "oneOf": flat}
