"""Finds the answer in what a model wrote. Not every server holds a model to its schema."""

import json
import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Shape = TypeVar("Shape", bound=BaseModel)

_THOUGHT_END = "</think>"
_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)


def parse(text: str, shape: type[Shape]) -> Shape | None:
    """The object that is the whole reply, or follows its reasoning, or stands in a fence or amid prose."""
    answer = text.rpartition(_THOUGHT_END)[2]
    candidates = [text, answer]
    if "<think>" not in answer:  # Else the reasoning was cut off, and an object in it is only a draft.
        candidates += [*_FENCED.findall(answer)[-1:], answer[answer.find("{") : answer.rfind("}") + 1]]
    for candidate in candidates:
        try:
            return shape.model_validate_json(candidate)
        except ValidationError:
            continue
    return None


def schema_of(shape: type[BaseModel]) -> dict[str, Any]:
    """The schema in the form that strict decoders share: no references, no optional and no further keys."""
    schema = shape.model_json_schema()
    definitions = schema.pop("$defs", {})

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        if isinstance(reference := node.get("$ref"), str):
            return strict(definitions[reference.rpartition("/")[2]])
        node = {key: value for key, value in node.items() if key not in ("title", "description", "default")}
        if "properties" in node:
            fields = {name: strict(field) for name, field in node["properties"].items()}
            node |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        if "items" in node:
            node["items"] = strict(node["items"])
        if "anyOf" in node:
            node["anyOf"] = [strict(option) for option in node["anyOf"]]
        return node

    return strict(schema)


def as_reply(value: BaseModel) -> str:
    """The text of a right reply, for examples and training samples."""
    return json.dumps(value.model_dump(mode="json"), ensure_ascii=False)
