"""Every key of a config. The descriptions also go into the JSON Schema for editors."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from war_env.bidding.spec import MAX_CARDS, MAX_PLAYERS, Spec
from war_env.limits import MAX_SEED, MAX_STEPS, MAX_THREADS, MAX_TRAINING_ENVS
from war_training.config.scalars import REAL, WHOLE, WORD, Rate, Share, Weight

CONFIG_FORMAT = 1
# The sections that each learner reads, beside `game` and `network`.
SECTIONS = {"ppo": ("opponents", "ppo"), "self-play": ("opponents", "ppo", "self_play"), "nash-value": ("nash_value",)}


class Section(BaseModel):
    """A mapping with fixed keys."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _empty(cls, data: Any) -> Any:
        return {} if data is None else data


class Game(Section):
    """The rules."""

    name: Annotated[Literal["tactic", "blitz"], WORD] = "tactic"
    """The bidding game."""
    players: Annotated[int, Field(ge=2, le=MAX_PLAYERS), WHOLE] = 2
    """The number of seats."""
    cards: Annotated[int, Field(ge=2, le=MAX_CARDS), WHOLE] | None = None
    """The hand size: by default 10 in Tactic and 6 in Blitz."""
    ties: Annotated[Literal["carry", "discard"], WORD] = "carry"
    """What becomes of a tied stake."""
    objective: Annotated[Literal["win", "points"], WORD] = "win"
    """What is rewarded."""

    @property
    def spec(self) -> Spec:
        """These rules as a spec."""
        return Spec.of(self.name, players=self.players, cards=self.cards, ties=self.ties, objective=self.objective)

    @model_validator(mode="before")
    @classmethod
    def _just_a_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _default_cards(self) -> Self:
        self.cards = self.spec.cards
        return self


class Network(Section):
    """The agent's network."""

    inputs: Annotated[Literal["order", "faces"], WORD] = "order"
    """Only the hands' relative order, which allows exact measurement; or the cards' face values."""
    layers: Annotated[list[Annotated[int, Field(ge=1, le=2048), WHOLE]], Field(min_length=1, max_length=8)] = [128, 128]
    """The width of each hidden layer."""


class Ppo(Section):
    """MaskablePPO. Each rollout is one whole game in every env."""

    envs: Annotated[int, Field(ge=1, le=MAX_TRAINING_ENVS), WHOLE] = 1024
    """The learner's seats that play at once."""
    minibatches: Annotated[int, Field(ge=1, le=1024), WHOLE] = 8
    """Gradient steps in each pass over a rollout."""
    epochs: Annotated[int, Field(ge=1, le=100), WHOLE] = 2
    """Passes over each rollout."""
    optimizer: Annotated[Literal["adam", "soap"], WORD] = "adam"
    """SOAP's steps cost more than Adam's, and achieve far more."""
    learning_rate: Rate = 1e-3
    """The step size at the start."""
    final_learning_rate: Share | None = None
    """Its value at the end, reached linearly. By default it stays as it is."""
    momentum: Annotated[float, Field(ge=0, le=0.999), REAL] = 0.9
    """The optimiser's first beta. Self-play wants 0: momentum makes the circling around an equilibrium grow."""
    entropy: Weight = 0.01
    """The entropy bonus at the start."""
    final_entropy: Weight | None = None
    """Its value at the end, reached linearly. By default it stays as it is."""
    clip_range: Rate = 0.2
    """PPO's clipping of the probability ratio."""
    gae_lambda: Share = 0.9
    """The lambda of generalised advantage estimation. Rewards are never discounted."""
    normalize_advantage: bool = False
    """Whether to standardise advantages in each minibatch, which weakens the entropy bonus."""


class SelfPlay(Section):
    """PPO against itself, a league of its past versions, and `opponents`."""

    league_share: Share = 0.0
    """The share of the envs that face past versions."""
    opponent_share: Share = 0.0
    """The share of the envs that face `opponents`. The rest play the learner itself."""
    opponent_warm_up: Annotated[int, Field(ge=0, le=MAX_CARDS), WHOLE] = 0
    """The first rounds, in which only games against the learner itself teach it: others can't be told apart yet."""
    league_size: Annotated[int, Field(ge=1, le=64), WHOLE] = 4
    """How many of the latest past versions the league keeps."""
    league_every: Annotated[int, Field(ge=1, le=MAX_STEPS), WHOLE] = 500_000
    """The steps between two versions that join the league."""
    pull: Weight = 0.0
    """The weight of the KL divergence from the slowly moving copy of the policy."""
    average_steps: Annotated[int, Field(ge=0, le=MAX_STEPS), WHOLE] = 0
    """The steps over which the slowly moving copy averages the weights. It is the agent that is saved."""

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.league_share + self.opponent_share > 1:
            raise ValueError("league_share and opponent_share add up to more than 1. Lower one of them")
        return self


class NashValue(Section):
    """Fitted Nash value iteration."""

    batch: Annotated[int, Field(ge=1, le=16_384), WHOLE] = 1024
    """Positions in each gradient step."""
    reuse: Annotated[int, Field(ge=1, le=64), WHOLE] = 1
    """How often each position is trained on. Raise it where targets are slow to compute, as with 11 cards or more."""
    learning_rate: Rate = 1e-2
    """The peak step size. It falls linearly to 0 for each hand size."""
    optimism: Share = 0.002
    """The most value that the agent gives up in a round, roughly, to do better against weak play."""


class Config(Section):
    """A training run."""

    format: Annotated[int, Field(ge=1, le=CONFIG_FORMAT), WHOLE] = CONFIG_FORMAT
    """The version of the config format."""
    seed: Annotated[int, Field(ge=0, le=MAX_SEED), WHOLE] = 0
    """Decides everything that is random."""
    steps: Annotated[int, Field(ge=1, le=MAX_STEPS), WHOLE]
    """The budget: the learner's bids for PPO and self-play, and gradient steps for nash-value."""
    learner: Annotated[Literal["ppo", "self-play", "nash-value"], WORD] = "ppo"
    """How the agent learns."""
    checkpoints: Annotated[int, Field(ge=10, le=10_000), WHOLE] = 20
    """How many times the run is saved and measured."""
    threads: Annotated[int, Field(ge=1, le=MAX_THREADS), WHOLE] = 1
    """torch's threads. Their number changes the rounding, so it is part of what repeats a run."""
    game: Game = Game()
    network: Network = Network()
    opponents: dict[str, Weight] = {"random": 1.0}
    """Agents with their weights. Each other seat of each game draws one."""
    ppo: Ppo = Ppo()
    self_play: SelfPlay = SelfPlay()
    nash_value: NashValue = NashValue()

    @field_validator("opponents", mode="before")
    @classmethod
    def _equal_weights(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = [name.strip() for name in given.split(",")]
        return dict.fromkeys(given, 1) if isinstance(given, list) and all(isinstance(n, str) for n in given) else given

    @field_validator("opponents")
    @classmethod
    def _someone_plays(cls, weights: dict[str, float]) -> dict[str, float]:
        if not any(weights.values()):
            raise ValueError("no opponent has a weight above 0. Add one, such as `random: 1`")
        return weights

    def resolved(self) -> dict[str, Any]:
        """Every value that the learner reads, as plain data."""
        unused = {name for names in SECTIONS.values() for name in names} - set(SECTIONS[self.learner])
        return self.model_dump(exclude=unused)
