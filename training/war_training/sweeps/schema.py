"""Every key of a sweep's config. The descriptions go into the reference."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from war_env._util.limits import MAX_GAMES, MAX_SEED, MAX_SWEEP_RUNS
from war_training.config.keys import FreeKeys, Section
from war_training.config.scalars import WHOLE, WORD

SWEEP_FORMAT = 1
_Seed = Annotated[int, Field(ge=0, le=MAX_SEED), WHOLE]
_Count = Annotated[int, Field(ge=1, le=MAX_SWEEP_RUNS), WHOLE]


class Base(Section):
    """A training config that the sweep varies."""

    _main_key = "config"
    config: str
    """A file, or a preset's name."""
    name: str | None = None
    """Its name in folders and reports. By default the file's."""
    set: dict[str, Any] = Field(default_factory=dict)
    """Values for this config alone, by dotted key. They override the sweep's own `set`."""


class Measure(Section):
    """What each finished agent is judged by. Without it, nothing is measured."""

    _main_key = "name"
    name: Annotated[Literal["score", "exploitability"], WORD] = "score"
    """The mean score against `against`, where more is better; or the exploitability, where less is."""
    against: list[str] = Field(default_factory=list)
    """Opponents, as for `war eval`. By default the heuristics."""
    games: Annotated[int, Field(ge=1, le=MAX_GAMES), WHOLE] = 10_000
    """The games in each match, or those that measure a lower bound."""
    quick: bool = False
    """Whether to settle for a quick lower bound on the exploitability. The exact figure is slow with 10 cards."""
    budget: Annotated[int, Field(ge=1, le=MAX_GAMES), WHOLE] | None = None
    """The fitted best response's games of training, where the exploitability is a lower bound."""

    @field_validator("against", mode="before")
    @classmethod
    def _with_commas(cls, given: Any) -> Any:
        return [name.strip() for name in given.split(",")] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _keys_fit(self) -> Self:
        if self.against and self.name != "score":
            raise ValueError("the exploitability has no opponents. Remove against, or choose the name score")
        if self.budget and self.name == "score":
            raise ValueError("a score needs no best response. Remove budget, or choose the name exploitability")
        return self


class Range(Section):
    """The numbers that a search may try for a key. The key's own type decides whether they are whole."""

    low: Any
    high: Any
    log: bool = False
    """Whether to search on a logarithmic scale."""


class Search(Section):
    """Optuna's search for the best setting, in place of a grid. It takes one base."""

    trials: _Count = 20
    """How many settings to propose. They are random until ten have finished. A repeated one is trained once."""
    batch: _Count = 4
    """How many are proposed at once. At most `batch` × `seeds` runs train side by side, so raise it for a cluster."""
    space: dict[str, Any]
    """By dotted key: a list of choices, or a range with `low`, `high` and perhaps `log`. Reals get three digits."""


class Sweep(Section):
    """Many training runs."""

    format: Annotated[int, Field(ge=1, le=SWEEP_FORMAT), WHOLE] = SWEEP_FORMAT
    """The version of the sweep format."""
    base: Annotated[list[Base], Field(min_length=1)]
    """The training config to vary, or a list of them."""
    seed: _Seed = 0
    seeds: Annotated[list[_Seed], Field(min_length=1)]
    set: FreeKeys = Field(default_factory=dict)
    """Values for every run, by dotted key. `--set` overrides them, and a base's own."""
    grid: FreeKeys = Field(default_factory=dict)
    """A list of values by dotted key. Every combination is a setting. A key isn't varied where it isn't read."""
    search: Search | None = None
    measure: Measure | None = None

    @field_validator("base", mode="before")
    @classmethod
    def _just_one(cls, given: Any) -> Any:
        return given if isinstance(given, list) else [given]

    @field_validator("seeds")
    @classmethod
    def _distinct(cls, seeds: list[int]) -> list[int]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is listed twice. Keep one of them")
        return seeds


class SeedCount(Section):
    """`seed` and `seeds`, where that is a count."""

    seed: _Seed = 0
    """The first seed where `seeds` is a count. It also seeds the search and the measure."""
    seeds: _Count = 1
    """How many seeds each setting gets. A list of them will do too."""
