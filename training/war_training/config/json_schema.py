"""The JSON Schema that editors check configs with.

To write it anew: `python -m war_training.config.json_schema > configs/config.schema.json`
"""

import json
from typing import Any

from war_training.config.model import Config
from war_training.learners.registry import SHIPPED

Schema = dict[str, Any]
# An editor's YAML reader makes text of 3e-4, 1_000_000, 2M and yes, or of some of them.
_DECIMAL = r"(\d[\d_]*\.?[\d_]*|\.\d[\d_]*)"
_REAL = rf"^[+-]?{_DECIMAL}([eE][+-]?\d{{1,3}})?$"
_WHOLE = rf"^[+-]?({_DECIMAL}([eE][+-]?\d{{1,3}}| ?[kKmM])?|\d{{1,3}}([,. ']\d{{3}})+)$"
_SWITCHES = ("true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "1", "0")


def config_schema() -> Schema:
    """The schema of a training config, in the forms that people type."""
    schema = Config.model_json_schema()
    definitions = schema.pop("$defs")
    schema = _loosened(schema, definitions)
    keys, names = schema["properties"], list(SHIPPED)
    keys["learner"] |= {"anyOf": [{"enum": names}, {"pattern": _any_case(names)}, {"pattern": r":[\w.]+$"}]}
    for kind in SHIPPED.values():
        if "properties" not in keys[kind.section]:  # Several learners share it, so its keys depend on `learner`.
            own = kind.Settings.model_json_schema()
            chosen = {"properties": {"learner": {"pattern": _any_case([kind.name])}}, "required": ["learner"]}
            settings = {"properties": {kind.section: _loosened(own, own.pop("$defs", {}))}}
            schema.setdefault("allOf", []).append({"if": chosen, "then": settings})
    game, opponents = schema["properties"]["game"], schema["properties"]["opponents"]
    game |= {
        "type": ["object", "string", "null"],
        "pattern": _any_case(definitions["Game"]["properties"]["name"]["enum"]),
    }
    opponents |= {"type": ["object", "array", "string"], "items": {"type": "string"}}
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema, "type": "object", "title": "war-env config"}


def _loosened(given: Schema, definitions: Schema) -> Schema:
    """`given`, also accepting the other spellings of its values."""
    schema = definitions[given["$ref"].rpartition("/")[2]] if "$ref" in given else given
    schema = {key: value for key, value in schema.items() if key not in ("title", "$defs")}
    if schema.get("additionalProperties") is True:  # the default, which only some versions of pydantic state
        del schema["additionalProperties"]
    if "enum" in schema:
        words = schema.pop("enum")
        return schema | {"anyOf": [{"enum": words}, {"pattern": _any_case(words)}]}
    if "anyOf" in schema:
        return schema | {"anyOf": [_loosened(choice, definitions) for choice in schema["anyOf"]]}
    if "properties" in schema:
        keys = {key: _loosened(value, definitions) for key, value in schema["properties"].items()}
        return schema | {"type": ["object", "null"], "properties": keys}
    for inner in ("items", "additionalProperties"):
        if isinstance(schema.get(inner), dict):
            schema[inner] = _loosened(schema[inner], definitions)
    patterns = {"integer": _WHOLE, "number": _REAL, "boolean": _any_case(_SWITCHES)}
    if schema.get("type") in patterns:
        return schema | {"type": [schema["type"], "string"], "pattern": patterns[schema["type"]]}
    return schema


def _any_case(words: Any) -> str:
    """A pattern for `words`. JSON Schema has no flag to ignore case."""

    def letter(c: str) -> str:
        return "[-_ ]" if c == "-" else f"[{c}{c.upper()}]" if c.isalpha() else c

    return f"^({'|'.join(''.join(map(letter, word)) for word in words)})$"


if __name__ == "__main__":
    print(json.dumps(config_schema(), indent=2))
