"""The JSON Schema that editors check configs with.

To write it anew: `python -m war_training.config.json_schema > configs/config.schema.json`
"""

import json
from collections.abc import Iterable
from typing import Any

from war_training.config.model import Config
from war_training.learners.base import Learner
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
    keys = schema["properties"]

    # A learner is one of ours, or a user's `file.py:Class`.
    keys["learner"]["anyOf"] = [{"enum": list(SHIPPED)}, {"pattern": _any_case(SHIPPED)}, {"pattern": r":[\w.]+$"}]
    # The keys of a section that several learners share depend on which is chosen.
    sharers = [learner for learner in SHIPPED.values() if "properties" not in keys[learner.section]]
    schema["allOf"] = [_section_if_chosen(learner) for learner in sharers]

    # These two sections may also be given as a name, or a list of names.
    keys["game"]["type"] = ["object", "string", "null"]
    keys["game"]["pattern"] = _any_case(definitions["Game"]["properties"]["name"]["enum"])
    keys["opponents"]["type"] = ["object", "array", "string"]
    keys["opponents"]["items"] = {"type": "string"}
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema, "type": "object", "title": "war-env config"}


def _section_if_chosen(learner: type[Learner]) -> Schema:
    """The rule that a config which names `learner` has that learner's keys in its section."""
    settings = learner.Settings.model_json_schema()
    definitions = settings.pop("$defs", {})
    return {
        "if": {"properties": {"learner": {"pattern": _any_case([learner.name])}}, "required": ["learner"]},
        "then": {"properties": {learner.section: _loosened(settings, definitions)}},
    }


def _loosened(schema: Schema, definitions: Schema) -> Schema:
    """`schema` with its references written out, and also accepting the other spellings of its values."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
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


def _any_case(words: Iterable[str]) -> str:
    """A pattern for any of `words`. JSON Schema has no flag to ignore case."""
    choices = ["".join(map(_spellings, word)) for word in words]
    return f"^({'|'.join(choices)})$"


def _spellings(character: str) -> str:
    if character == "-":
        return "[-_ ]"
    if character.isalpha():
        return f"[{character}{character.upper()}]"
    return character


if __name__ == "__main__":
    print(json.dumps(config_schema(), indent=2))
