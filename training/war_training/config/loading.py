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
from war_training.learners.base import Learner
from war_training.learners.registry import SHIPPED, learner_class, sections_of

M = TypeVar("M", bound=BaseModel)
ConfigLike = Config | Mapping[str, Any] | str | os.PathLike[str]
# In a run's folder:
CONFIG_FILE = "config.yaml"
CHECKPOINT_FILE = "checkpoint.safetensors"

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
    elif isinstance(config, Config):
        document = Document("the config", Path.cwd(), config.resolved())
    elif isinstance(config, Mapping):
        document = Document("the config", Path.cwd(), _copied(config))
    else:
        raise WarError(f"A config is a file, a preset's name or a mapping of keys, not {config!r:.80}.")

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
        learner = learner_class(config.learner)
    config = with_settings(config, document)
    _check_trainable(learner, config, document)

    if "opponents" in sections_of(config.learner):
        config = config.model_copy(update={"opponents": _checked_opponents(config, document)})
    return config


def with_settings(config: Config, document: Document) -> Config:
    """`config` with its learner's section checked by that learner's own model, and every default written out."""
    learner = learner_class(config.learner)
    if not isinstance(getattr(config, learner.section), dict):
        return config  # The section has one owner, whose model has checked it already.
    with_section = replace(document, data={learner.section: {}} | document.data)
    settings = validated(learner.Settings, with_section, (learner.section,))
    return config.model_copy(update={learner.section: settings.model_dump(mode="json")})


def _check_trainable(learner: type[Learner], config: Config, document: Document) -> None:
    """Refuse a learner or a network that doesn't fit the game, and whatever the learner itself refuses."""
    spec = config.game.spec
    if learner.needs_open_bids:
        with _at(document, "learner", label=False):
            require_open_bids(spec, f"the learner {config.learner}", "With hidden bids, choose self-play.")
    if config.network.inputs == "order":
        with _at(document, "network", "inputs", label=False):
            require_open_bids(spec, "network.inputs: order", "With hidden bids, set network.inputs=faces.")
    with _at(document, "learner", label=False):
        learner.check(config)


def _checked_opponents(config: Config, document: Document) -> dict[str, float]:
    """The opponents' weights, by names that mean the same from any folder. `population` becomes its bots."""
    spec = config.game.spec
    weights: dict[str, float] = {}
    seen: set[str] = set()
    for name, weight in config.opponents.items():
        with _at(document, "opponents", name):
            parsed = names.parse(name, document.folder_of(("opponents", name)))
            full_name = str(parsed)
            if full_name in seen:
                raise WarError(f"{name!r} is named twice. Keep one of them.")
            seen.add(full_name)
            if parsed.is_cheap_to_check:
                prepared(load_parsed(parsed), spec)

        members = list(population_for(spec)) if full_name == names.WHOLE_POPULATION else [full_name]
        for member in members:
            weights[member] = weights.get(member, 0) + weight / len(members)
    return weights


def _filled_from(init: names.AgentName, config: Config, document: Document) -> Document:
    """`document`, with the game and the network that it leaves out taken from the agent `init`."""
    if exists(document.folder / CHECKPOINT_FILE) and Path(document.source).name == CONFIG_FILE:
        return document  # This is a run's own config, and the run goes on from its checkpoint, not from `init`.

    agent = load_parsed(init)
    data = dict(document.data)
    agents_spec = spec_of(agent)
    if "game" not in data and agents_spec:
        data["game"] = {"name" if option == "game" else option: value for option, value in agents_spec.options.items()}

    network = trained_form(agent, Game.model_validate(data.get("game")).spec).network_keys
    if not network:
        raise WarError(f"{name_of(agent)} is a table of mixes in this game, and has no weights. Start from a network.")
    layers = network["layers"] or config.network.layers
    given = data.get("network") or {}
    data["network"] = {**network, "layers": layers, **given}
    return replace(document, data=data)


@contextmanager
def _at(document: Document, *path: str, label: bool = True) -> Iterator[None]:
    """Start a refusal with where the key at `path` stands in `document`, and with `label`, the key's section."""
    try:
        yield
    except WarError as error:
        message = f"{path[0]}: {error}" if label else str(error)
        raise WarError(f"{document.place(path)}: {message}") from error.__cause__


def validated(model: type[M], document: Document, path: KeyPath = ()) -> M:
    """The part of `document` at `path`, checked against `model`."""
    data: Any = document.data
    for key in path:
        data = data[key]
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        # A key is often missing because it is misspelt, so the other errors come first.
        errors = sorted(failure.errors(), key=lambda error: error["type"] == "missing")[:_ERRORS_SHOWN]
        lines = [f"{document.place((*path, *error['loc']))}: {describe(model, error, path)}" for error in errors]
        raise WarError("\n".join(lines)) from None


def _path_of(name: str, presets: Path) -> Path:
    """The file `name`, or else the preset. A folder or a pipe comes last, so a run can have a preset's name."""
    path = Path(os.path.expanduser(name))
    if isfile(path):
        return path
    if name.lower() in preset_names(presets):
        return presets / f"{name.lower()}.yaml"
    if exists(path):
        return path
    raise WarError(f"There is no config file {name}. {unknown('preset', path.stem, preset_names(presets))}")


def _copied(value: Any) -> Any:
    """`value` with new dicts for its mappings, so that setting a key leaves the caller's as they are."""
    if isinstance(value, Mapping):
        return {key: _copied(item) for key, item in value.items()}
    return value
