"""From a file or a preset's name to a checked config, with errors that say where and what to fix."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from war_agents.naming import names
from war_agents.naming.loading import load_parsed
from war_env.bidding.agent import prepared
from war_env.errors import WarError, unknown
from war_env.typed_text import exists, is_file
from war_training.config.document import Document, KeyPath, key_path, parse, read_document
from war_training.config.schema import SECTIONS, Config

M = TypeVar("M", bound=BaseModel)
ConfigLike = Config | Mapping[str, Any] | str | os.PathLike[str]
_ERRORS_SHOWN = 5
_PACKAGED = Path(__file__).parents[1] / "presets"
# An editable install has no packaged copy, and reads the checkout's folder.
PRESETS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "configs"


def preset_names(presets: Path = PRESETS) -> list[str]:
    """The shipped presets."""
    return sorted(path.stem for path in presets.glob("*.yaml"))


def load_config(config: ConfigLike, overrides: Mapping[str, Any] | None = None) -> Config:
    """A checked config.

    Args:
        config: A YAML file, a shipped preset's name, or a mapping of the same keys.
        overrides: Values by dotted key, such as `{"ppo.entropy": 0.05}`. Text is read as YAML.
    """
    return checked_config(open_document(config, overrides))


def open_document(config: ConfigLike, overrides: Mapping[str, Any] | None = None, presets: Path = PRESETS) -> Document:
    """The unchecked document that `config` and `overrides` make. Names are looked up in `presets`."""
    if isinstance(config, str | os.PathLike):
        document = read_document(_path_of(os.fspath(config), presets))
    else:
        document = Document("the config", Path.cwd())
        document.data = config.resolved() if isinstance(config, Config) else _copied(config)
    for key, value in (overrides or {}).items():
        override(document, key, value)
    return document


def override(document: Document, key: str, value: Any) -> None:
    """Set a dotted key as `--set` does: text is read as YAML, and paths start from the current folder."""
    place = f"--set {key}"
    plain = parse(value, place, at=key_path(key)) if isinstance(value, str) else _copied(value)
    document.set(key, plain, place, Path.cwd())


def checked_config(document: Document) -> Config:
    """The config in `document`, with its opponents' paths made absolute."""
    config = validated(Config, document)
    if config.learner == "nash-value" and (config.game.players != 2 or config.network.inputs != "order"):
        raise WarError(
            f"{document.place(('learner',))}: the learner nash-value needs game.players: 2 and "
            "network.inputs: order. For more players, choose self-play."
        )
    opponents: dict[str, float] = {}
    for name, weight in config.opponents.items() if "opponents" in SECTIONS[config.learner] else ():
        place = document.place(("opponents", name))
        try:
            parsed = names.parse(name, document.folder_of(("opponents", name)))
            full_name = str(parsed)
            if full_name in opponents:
                raise WarError(f"{name!r} is named twice. Keep one of them.")
            if parsed.is_cheap_to_check:
                prepared(load_parsed(parsed), config.game.spec)
        except WarError as error:
            raise WarError(f"{place}: opponents: {error}") from None
        opponents[full_name] = weight
    return config.model_copy(update={"opponents": opponents or config.opponents})


def validated(model: type[M], document: Document, path: KeyPath = ()) -> M:
    """The part of `document` at `path`, checked against `model`."""
    data: Any = document.data
    for key in path:
        data = data[key]
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        errors = sorted(failure.errors(), key=lambda error: error["type"] == "missing")[:_ERRORS_SHOWN]
        lines = [f"{document.place((*path, *error['loc']))}: {_explained(model, error, path)}" for error in errors]
        raise WarError("\n".join(lines)) from None


def _path_of(name: str, presets: Path) -> Path:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - this never raises
    if is_file(path):
        return path
    if name.lower() in preset_names(presets):
        return presets / f"{name.lower()}.yaml"
    if exists(path):
        return path
    raise WarError(f"There is no config file {name}. {unknown('preset', path.stem, preset_names(presets))}")


def _copied(value: Any) -> Any:
    return {key: _copied(item) for key, item in value.items()} if isinstance(value, Mapping) else value


def _keys_of(model: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(prefix + name)
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            keys += _keys_of(field.annotation, f"{prefix}{name}.")
    return keys


def _section_at(model: Any, location: KeyPath) -> Any:
    for part in location:
        if isinstance(model, type) and issubclass(model, BaseModel):
            model = model.model_fields[str(part)].annotation
        else:
            model = get_args(model)[-1]
        model = next((kind for kind in get_args(model) if type(None) in get_args(model)), model)
    return model


def _explained(model: type[BaseModel], error: ErrorDetails, path: KeyPath) -> str:
    location, given, context = error["loc"], error["input"], error.get("ctx", {})
    key = ".".join(map(str, (*path, *location))) or "the config"
    if given is None and error["type"] != "extra_forbidden":
        return f"the key {key!r} has no value. Give it one, or remove it."
    match error["type"]:
        case "extra_forbidden":
            elsewhere = [other for other in _keys_of(model) if other.rpartition(".")[2] == location[-1]]
            if elsewhere:
                return f"the key {key!r} is in the wrong section. Did you mean {elsewhere[0]!r}?"
            return str(unknown("key", key, _section_at(model, location[:-1]).model_fields, str(location[-1])))
        case "missing":
            return f"the key {key!r} is missing. Add it."
        case "literal_error":
            return str(unknown(key, given, get_args(_section_at(model, location))))
        case "value_error":
            return f"{key}: {context['error']}."
        case "less_than_equal" if key == "format":
            return f"this config has format {given}, from a later release. Upgrade war-env."
        case "greater_than_equal" | "less_than_equal":
            bound = context.get("ge", context.get("le"))
            return f"{key} can't be {given}. The nearest valid value is {bound:,}."
        case "greater_than":
            return f"{key} can't be {given:g}. It must be above {context['gt']:g}."
        case "bool_parsing" | "bool_type":
            return f"{key} must be true or false (or yes or no), not {given!r}."
        case "list_type":
            return f"{key} is a list, as in [64, 64], not {given!r}."
        case "model_type" | "dict_type":
            return f"{key} is a section, with its own keys on indented lines, not {given!r}."
        case _:
            return f"{key}: {error['msg']}, not {given!r}."
