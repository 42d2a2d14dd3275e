"""From a file or a preset's name to a checked config, with errors that say where and what to fix."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os.path import exists, isfile
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from war_agents.bots.population import population_for
from war_agents.loading import names
from war_agents.loading.agents import load_parsed
from war_agents.loading.saving import trained_form
from war_env._util.errors import WarError, unknown
from war_env.bidding.agent import name_of, prepared, spec_of
from war_env.bidding.hidden import require_open_bids
from war_training.config.document import Document, KeyPath, key_path, parse, read_document
from war_training.config.keys import Game
from war_training.config.messages import describe
from war_training.config.model import Config
from war_training.learners.registry import SHIPPED, learner_class, sections_of

M = TypeVar("M", bound=BaseModel)
ConfigLike = Config | Mapping[str, Any] | str | os.PathLike[str]
CONFIG_FILE, CHECKPOINT_FILE = "config.yaml", "checkpoint.safetensors"  # in a run's folder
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
    """The config in `document`, with its learner's settings filled in and its paths made absolute."""
    config = validated(Config, document)
    if config.init:
        with _at(document, "init"):
            init = names.parse(config.init, document.folder_of(("init",)))
            document = _filled_from(init, config, document)
        config = validated(Config, document).model_copy(update={"init": str(init)})
    with _at(document, "learner"):
        if config.learner not in SHIPPED:
            config.learner = str(names.parse(config.learner, document.folder_of(("learner",))))
        kind = learner_class(config.learner)
    config = with_settings(config, document)
    if kind.needs_open_bids:
        with _at(document, "learner", label=False):
            require_open_bids(config.game.spec, f"the learner {config.learner}", "With hidden bids, choose self-play.")
    if config.network.inputs == "order":
        with _at(document, "network", "inputs", label=False):
            require_open_bids(config.game.spec, "network.inputs: order", "With hidden bids, set network.inputs=faces.")
    with _at(document, "learner", label=False):
        kind.check(config)
    opponents, named = dict[str, float](), set[str]()
    for name, weight in config.opponents.items() if "opponents" in sections_of(config.learner) else ():
        with _at(document, "opponents", name):
            parsed = names.parse(name, document.folder_of(("opponents", name)))
            if str(parsed) in named:
                raise WarError(f"{name!r} is named twice. Keep one of them.")
            named.add(str(parsed))
            if parsed.is_cheap_to_check:
                prepared(load_parsed(parsed), config.game.spec)
        bots = list(population_for(config.game.spec)) if str(parsed) == names.WHOLE_POPULATION else [str(parsed)]
        opponents |= {bot: opponents.get(bot, 0) + weight / len(bots) for bot in bots}
    return config.model_copy(update={"opponents": opponents or config.opponents})


def with_settings(config: Config, document: Document) -> Config:
    """`config` with its learner's section checked by that learner's own model, and every default written out."""
    kind = learner_class(config.learner)
    if not isinstance(getattr(config, kind.section), dict):
        return config
    settings = validated(kind.Settings, replace(document, data={kind.section: {}} | document.data), (kind.section,))
    return config.model_copy(update={kind.section: settings.model_dump(mode="json")})


def _filled_from(init: names.AgentName, config: Config, document: Document) -> Document:
    """`document`, with the game and the network that it leaves out taken from the agent `init`."""
    if exists(document.folder / CHECKPOINT_FILE) and Path(document.source).name == CONFIG_FILE:
        return document  # This is a run's own config, and the run has left `init` behind.
    loaded, data = load_parsed(init), dict(document.data)
    if "game" not in data and (own := spec_of(loaded)):
        data["game"] = {"name" if option == "game" else option: value for option, value in own.options.items()}
    agent = trained_form(loaded, Game.model_validate(data.get("game")).spec)
    if not (keys := agent.network_keys):
        raise WarError(f"{name_of(loaded)} is a table of mixes in this game, and has no weights. Start from a network.")
    data["network"] = keys | {"layers": keys["layers"] or config.network.layers} | (data.get("network") or {})
    return replace(document, data=data)


@contextmanager
def _at(document: Document, *path: str, label: bool = True) -> Iterator[None]:
    """Say where in `document` the cause of a refusal stands."""
    try:
        yield
    except WarError as error:
        raise WarError(f"{document.place(path)}: {f'{path[0]}: ' * label}{error}") from error.__cause__


def validated(model: type[M], document: Document, path: KeyPath = ()) -> M:
    """The part of `document` at `path`, checked against `model`."""
    data: Any = document.data
    for key in path:
        data = data[key]
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        errors = sorted(failure.errors(), key=lambda error: error["type"] == "missing")[:_ERRORS_SHOWN]
        lines = [f"{document.place((*path, *error['loc']))}: {describe(model, error, path)}" for error in errors]
        raise WarError("\n".join(lines)) from None


def _path_of(name: str, presets: Path) -> Path:
    path = Path(os.path.expanduser(name))
    if isfile(path):
        return path
    if name.lower() in preset_names(presets):
        return presets / f"{name.lower()}.yaml"
    if exists(path):
        return path
    raise WarError(f"There is no config file {name}. {unknown('preset', path.stem, preset_names(presets))}")


def _copied(value: Any) -> Any:
    return {key: _copied(item) for key, item in value.items()} if isinstance(value, Mapping) else value
