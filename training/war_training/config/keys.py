"""The keys of a config that belong to no one learner. The descriptions also go into the JSON Schema for editors."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from war_env._util.limits import MAX_SEED, MAX_STEPS, MAX_THREADS
from war_env.bidding.spec import MAX_CARDS, MAX_PLAYERS, RULE_OPTIONS, Spec
from war_training.config.scalars import WHOLE, WORD, Weight

CONFIG_FORMAT = 1
Layers = Annotated[list[Annotated[int, Field(ge=1, le=2048), WHOLE]], Field(min_length=1, max_length=8)]
FreeKeys = Annotated[dict[str, Any], BeforeValidator(lambda given: {} if given is None else given)]


class Section(BaseModel):
    """A mapping with fixed keys."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)
    _main_key: ClassVar[str] = ""  # the key that a single word in place of the section gives

    @model_validator(mode="before")
    @classmethod
    def _long_form(cls, data: Any) -> Any:
        if data is None:
            return {}
        if cls._main_key and isinstance(data, str):
            return {cls._main_key: data}
        return data


class Game(Section):
    """The rules."""

    _main_key = "name"
    name: Annotated[Literal["tactic", "blitz"], WORD] = "tactic"
    """The bidding game."""
    players: Annotated[int, Field(ge=2, le=MAX_PLAYERS), WHOLE] = 2
    """The number of seats."""
    cards: Annotated[int, Field(ge=2, le=MAX_CARDS), WHOLE] | None = None
    """The hand size: by default 10 in Tactic and 6 in Blitz."""
    ties: Annotated[Literal["carry", "discard"], WORD] = "carry"
    """Whether a tied stake is added to the next prize, or thrown away."""
    objective: Annotated[Literal["win", "points"], WORD] = "win"
    """Whether the reward is for the game's result, or for each round's points."""
    prize_order: Annotated[Literal["shuffled", "descending", "ascending"], WORD] = "shuffled"
    """The order in which the prizes are turned up."""
    hidden_bids: bool = False
    """Whether a seat sees only who took each round, and never another's bids or hand."""

    @property
    def spec(self) -> Spec:
        """These rules as a spec."""
        return Spec.of(self.name, **{option: getattr(self, option) for option in RULE_OPTIONS})

    @model_validator(mode="after")
    def _default_cards(self) -> Self:
        self.cards = self.spec.cards
        return self


class Network(Section):
    """The agent's network."""

    inputs: Annotated[Literal["order", "faces", "history"], WORD] = "order"
    """The hands' relative order; face values, the default with hidden bids; or those and the past rounds."""
    layers: Layers = [128, 128]
    """The width of each hidden layer."""


class CommonKeys(Section):
    """A training run."""

    format: Annotated[int, Field(ge=1, le=CONFIG_FORMAT), WHOLE] = CONFIG_FORMAT
    """The version of the config's format."""
    seed: Annotated[int, Field(ge=0, le=MAX_SEED), WHOLE] = 0
    """Decides everything that is random."""
    steps: Annotated[int, Field(ge=1, le=MAX_STEPS), WHOLE]
    """The budget: the learner's bids, rounded up to whole rollouts. For `nash-value` it counts gradient steps."""
    learner: str = "ppo"
    """How the agent learns: the name of one of ours, or your own as `file.py:Class` or `module:Class`."""
    init: str | None = None
    """An agent whose weights the learner starts from. Its game and network fill in those left out here."""
    best: Annotated[Literal["auto", "exploitability", "score"], WORD] = "auto"
    """What picks `RUN@best`. `auto` takes the exploitability if cheap; else the score, or for self-play the latest."""
    checkpoints: Annotated[int, Field(ge=10, le=10_000), WHOLE] = 20
    """How many times the run is saved and measured."""
    threads: Annotated[int, Field(ge=1, le=MAX_THREADS), WHOLE] = 1
    """torch's threads. Their number changes the rounding, so it is part of what repeats a run."""
    device: Annotated[str, WORD] = "cpu"
    """Where torch trains, such as `cuda`, `cuda:1` or `mps`. A run may resume on another."""
    game: Game = Game()
    network: Network = Network()
    opponents: dict[str, Weight] = {"random": 1.0}
    """Agents with their weights, or a list. Each other seat of each game draws one. `population` is twelve bots."""

    @model_validator(mode="after")
    def _default_inputs(self) -> Self:
        if self.game.hidden_bids and "inputs" not in self.network.model_fields_set:
            self.network = self.network.model_copy(update={"inputs": "faces"})
        return self

    @field_validator("device")
    @classmethod
    def _names_a_device(cls, name: str) -> str:
        if not re.fullmatch(r"[a-z]{1,20}(:\d{1,2})?", name):
            raise ValueError(f"{name!r:.80} is no device's name. Write cpu, cuda, cuda:1 or mps")
        return name

    @field_validator("opponents", mode="before")
    @classmethod
    def _equal_weights(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = [name.strip() for name in given.split(",")]
        if isinstance(given, list) and all(isinstance(name, str) for name in given):
            return dict.fromkeys(given, 1)
        return given

    @field_validator("opponents")
    @classmethod
    def _someone_plays(cls, weights: dict[str, float]) -> dict[str, float]:
        if not any(weights.values()):
            raise ValueError("no opponent has a weight above 0. Add one, such as `random: 1`")
        return weights
