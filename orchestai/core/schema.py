"""The types of parameters and results, as JSON Schema, and which may feed which."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, WithJsonSchema

Schema = dict[str, Any]
Kind = Literal["text", "audio", "image"]

KINDS: dict[Kind, Schema] = {
    "text": {"type": "string"},
    "audio": {"type": "string", "format": "audio"},
    "image": {"type": "string", "format": "image"},
}

Audio = Annotated[bytes, WithJsonSchema(KINDS["audio"])]
"""Annotates a parameter that takes the bytes of an attached sound file."""

Image = Annotated[bytes, WithJsonSchema(KINDS["image"])]
"""Annotates a parameter that takes the bytes of an attached picture."""


def plain(schema: Schema) -> Schema:
    """A schema without its "or null", so that `int | None` is planned as `int` is."""
    if isinstance(schema.get("type"), str):
        return schema
    options = schema.get("anyOf") or schema.get("oneOf") or []
    options = [option for option in options if not isinstance(option, dict) or option.get("type") != "null"]
    if len(options) == 1 and isinstance(options[0], dict):
        return plain({key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")} | options[0])
    if isinstance(types := schema.get("type"), list):
        types = [name for name in types if name != "null"]
        return schema | {"type": types[0] if len(types) == 1 else "any"}
    return schema


def type_of(schema: Schema) -> str:
    """One word for a schema: a JSON type, `audio`, `image` or `any`."""
    schema = plain(schema)
    return schema["format"] if schema.get("format") in ("audio", "image") else schema.get("type", "any")


def item_of(schema: Schema) -> Schema:
    """The schema of a list's items. For anything but a list, the schema itself."""
    schema = plain(schema)
    if schema.get("type") != "array":
        return schema
    return plain(schema["items"]) if isinstance(schema.get("items"), dict) else {}


def fits(source: Schema, target: Schema) -> bool:
    """Whether a result or input of type `source` may be given to a parameter of type `target`.

    A text parameter takes any result, as readable text. A list parameter takes a list, or a single item.
    """
    have, want = type_of(source), type_of(target)
    if want == "any" or (have == "any" and want not in ("audio", "image")):
        return True
    if want == "array":
        return fits(item_of(source), item_of(target))
    if want == "string":
        return have not in ("audio", "image")
    return have == want or (have, want) == ("integer", "number")


def as_text(value: Any) -> str:
    """A result as a person would write it: a list by commas or lines, a record as `name: value` lines."""
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json")
    if isinstance(value, Mapping):
        return "\n".join(f"{name}: {as_text(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        items = [as_text(item) for item in value]
        return ("\n" if any("," in item or "\n" in item for item in items) else ", ").join(items)
    return "" if value is None else str(value)
