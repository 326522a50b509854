"""The JSON Schema of a flow's file."""

import json

from qaloop.core.flow import FlowFile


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
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A qaloop flow"}
    return json.dumps(head | schema | head, indent=1, ensure_ascii=False) + "\n"
