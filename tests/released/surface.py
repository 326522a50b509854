"""Describes the public surface as lines of text, so that "nothing was taken away" is a test for a subset."""

import dataclasses
import importlib
import inspect
import json
from importlib.metadata import distribution

from pydantic import BaseModel

from qaloop.cli.main import app
from qaloop.core.config import Config

PUBLIC_NAMES = {
    "qaloop.api": "App Locator open_app",
    "qaloop.api.app": "App open_app",
    "qaloop.api.locator": "Locator",
    "qaloop.core.errors": "QaloopError UsageError CannotRun AppError BrowserError ActionError WriteBlocked "
    "ModelError",
    "qaloop.walkers.protocol": "Fault Screen SweepNotes TreeWalk Walk Walker",
    "qaloop.drivers.protocol": "Driver DriverSettings Filmable Identity PATIENCE_SECONDS Scriptable Watchful",
    "qaloop.drivers.capabilities": "Capability",
    "qaloop.sandbox.premises": "Premises Resident",
    "qaloop.sandbox.shell": "Result Shell",
    "qaloop.agents.protocol": "Backend Brief Call Ending OUT_OF_TIME Serve by_deadline load_backend",
    "qaloop.core.conditions": "Condition DESKTOP Hardship Theme",
    "qaloop.core.config": "AppConfig Config ModelConfig WalkersConfig",
    "qaloop.core.events": "AllowanceRead Emit ModelReplied Notice Progress ToolCalled",
    "qaloop.core.findings": "Severity",
    "qaloop.core.nodes": "Bounds Element Node State",
    "qaloop.core.signals": "Signal SignalKind",
    "qaloop.core.targets": "Target",
    "qaloop.core.tools": "Answer Tool",
    "qaloop.core.steps": "Action Back CallTool Capture ChangeCondition Click CloseWindow DoubleClick Drag "
    "Expectation ExpectCount ExpectHidden ExpectState ExpectText ExpectTool ExpectUrl ExpectValue "
    "ExpectVisible ExpectWalker Goto Hover Menu Press Relaunch Reload RightClick Scroll Select SetValue "
    "Type Upload",
}
MADE_BY_QALOOP = ("App", "Locator", "Premises", "Shell")
"""Programs are handed these, so their constructors may change."""


def python_names():
    for module, names in PUBLIC_NAMES.items():
        for name in names.split():
            yield from _described(f"{module}.{name}", getattr(importlib.import_module(module), name))


def _described(name, thing):
    yield name
    if inspect.isfunction(thing):
        yield from _parameters(name, thing)
    elif not inspect.isclass(thing):
        yield from (f"{name} may be {each}" for each in getattr(thing, "__args__", ()) if type(each) is str)
    elif issubclass(thing, Exception):
        yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:])
        yield f"{name} exits with {thing.exit_code}"
    elif issubclass(thing, BaseModel):
        for key, field in thing.model_fields.items():
            yield f"{name}.{key}"
            yield from [] if field.is_required() else [f"{name}.{key} is optional"]
        yield from _needs(name, [key for key, field in thing.model_fields.items() if field.is_required()])
    else:
        if dataclasses.is_dataclass(thing) and not name.endswith(MADE_BY_QALOOP):
            yield from _parameters(name, thing)
        members = {key for key in (*dir(thing), *inspect.get_annotations(thing)) if key[0] != "_"}
        if getattr(thing, "_is_protocol", False):  # Another member would break those that implement it.
            yield from _needs(name, members)
        for key in members:
            member = getattr(thing, key, None)
            yield f"{name}.{key}"
            yield from _parameters(f"{name}.{key}", member) if inspect.isfunction(member) else ()


def _parameters(name, function):
    parameters = inspect.signature(function).parameters.values()
    for place, each in enumerate(parameters):
        yield f"{name}({each.name})" + (f" at {place}" if each.kind is each.POSITIONAL_OR_KEYWORD else "")
        if each.default is None or isinstance(each.default, bool | int | str | tuple):
            yield f"{name}({each.name}={each.default!r})"
    named = (each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL))
    yield from _needs(name, [each.name for each in named if each.default is each.empty])
    yield from [f"{name} is async"] if inspect.iscoroutinefunction(function) else []


def _needs(name, required):
    return [f"{name} needs only: {' '.join(sorted(required))}"]


def plugins():
    return (f"{each.group} {each.name}" for each in distribution("qaloop").entry_points)


def commands(name="qaloop", command=app):
    yield name
    if command.default_command:
        for each in command.assemble_argument_collection():
            yield from (f"{name} {flag}" for flag in each.names if each.show and flag.startswith("-"))
    for word in command:
        yield from () if word.startswith("-") else commands(f"{name} {word}", command[word])


def config_keys():
    return schema_lines("config", Config.model_json_schema())


def schema_lines(path, schema, root=None, inside=()):
    """Each key, type, choice and default that a JSON Schema allows."""
    root = root or schema
    if reference := schema.get("$ref"):
        name = reference.rpartition("/")[2]
        if name == "Target" and "within" in root["$defs"][name]["properties"]:
            path = f"{path.partition('.')[0]} target"  # Once, and not under each step that has one.
        if name not in inside:
            yield from schema_lines(path, root["$defs"][name], root, (*inside, name))
    for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from schema_lines(path, choice, root, inside)
    if isinstance(items := schema.get("items"), dict):
        yield from schema_lines(f"{path}[]", items, root, inside)
    if values := schema.get("enum", [schema["const"]] if "const" in schema else []):
        yield from (f"{path} may be {value}" for value in values)
    elif schema.get("type") in ("string", "integer", "number", "boolean", "array"):
        yield f"{path}: {schema['type']}"
    if isinstance(schema.get("default"), str | int | float):
        yield f"{path} = {json.dumps(schema['default'])}"
    properties = schema.get("properties", {})
    for tag in (properties[key] for key in ("do", "expect") if key in properties):
        path += f"<{tag.get('const') or '|'.join(tag.get('enum', ()))}>"
    for key, value in properties.items():
        yield f"{path}.{key}"
        yield from [] if key in schema.get("required", ()) else [f"{path}.{key} is optional"]
        yield from schema_lines(f"{path}.{key}", value, root, inside)


def tool_lines(schemas):
    for name, schema in schemas.items():
        yield from _needs(name, schema.get("required", ()))
        yield from schema_lines(name, schema)


def json_keys(path, value):
    """Each key of some JSON output, at any depth."""
    if isinstance(value, list):
        for each in value:
            yield from json_keys(f"{path}[]", each)
    elif isinstance(value, dict):
        for key, each in value.items():
            yield f"{path}.{key}"
            yield from json_keys(f"{path}.{key}", each)
