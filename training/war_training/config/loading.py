"""From a file or a preset's name to a checked config, with errors that say where and what to fix."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from war_agents.naming import names
from war_agents.naming.loading import load_parsed
from war_agents.trained.value import file_size
from war_env.bidding.agent import prepared
from war_env.errors import WarError, unknown
from war_env.limits import MAX_AGENT_FILE_BYTES
from war_env.typed_text import exists, is_file
from war_training.config.document import Document, KeyPath, key_path, parse, read_document
from war_training.config.messages import explained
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
    elif not isinstance(config, Config | Mapping):
        raise WarError(f"A config is a file, a preset's name or a mapping of keys, not {config!r:.80}.")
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
    _check_agent_size(config, document)
    return config.model_copy(update={"opponents": opponents or config.opponents})


def _check_agent_size(config: Config, document: Document) -> None:
    """Refuse networks that no agent file may hold. A policy's single one always fits."""
    size = file_size(config.game.spec, config.network.layers) if config.learner == "nash-value" else 0
    if size > MAX_AGENT_FILE_BYTES:
        raise WarError(
            f"{document.place(('network', 'layers'))}: with these network.layers, the agent's file would have "
            f"about {size:,} bytes, and it may have {MAX_AGENT_FILE_BYTES:,}. Use fewer or narrower layers."
        )


def validated(model: type[M], document: Document, path: KeyPath = ()) -> M:
    """The part of `document` at `path`, checked against `model`."""
    data: Any = document.data
    for key in path:
        data = data[key]
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        errors = sorted(failure.errors(), key=lambda error: error["type"] == "missing")[:_ERRORS_SHOWN]
        lines = [f"{document.place((*path, *error['loc']))}: {explained(model, error, path)}" for error in errors]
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
