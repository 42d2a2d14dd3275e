"""From a sweep's config to its settings: checked training configs, each with a name."""

import copy
import hashlib
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from os.path import isfile
from pathlib import Path
from typing import Any, NamedTuple

from war_agents.loading.agents import load_parsed
from war_agents.loading.names import parse
from war_agents.loading.seating import fill_seats, load_lineups, names_at
from war_env import WarError
from war_env._util.limits import MAX_SWEEP_RUNS
from war_env._util.typed_text import typed_path
from war_training.config.document import FREE_SECTION, Document, KeyPath, key_path
from war_training.config.loading import PRESETS, checked_config, open_document, override, validated
from war_training.config.model import Config
from war_training.sweeps.schema import Range, SeedCount, Sweep

SWEEPS = PRESETS / "sweeps"
SweepLike = Mapping[str, Any] | str | os.PathLike[str]
_LONGEST_NAME = 120
_UNREAD = object()


class GivenKey(NamedTuple):
    """A training key in a sweep's config, with its value and where it stands."""

    key: str
    value: Any
    path: KeyPath


@dataclass(frozen=True)
class Setting:
    """One training config, to be run with every seed."""

    name: str
    values: dict[str, Any]  # of the keys that the sweep varies
    config: Config


class Plan:
    """A checked sweep."""

    def __init__(self, config: SweepLike, overrides: Mapping[str, Any], seed: int | None) -> None:
        self.document = document = open_document(config, {} if seed is None else {"seed": seed}, SWEEPS)
        if "base" not in document.data and "steps" in document.data:
            raise WarError(
                f"{document.source} is the config of one run. A sweep's names it, as in `base: "
                f"{Path(document.source).name}`, and adds `seeds: 5` and a `grid` or a `search`."
            )
        if not isinstance(document.data.get("seeds"), list | tuple | range):
            given = {key: document.data[key] for key in SeedCount.model_fields if key in document.data}
            count = validated(SeedCount, replace(document, data=given))
            document.data["seeds"] = list(range(count.seed, count.seed + count.seeds))
        self.sweep = sweep = validated(Sweep, document)
        self._overrides = overrides
        self.varied = list(
            _entries(sweep.search.space, ("search", "space")) if sweep.search else _entries(sweep.grid, ("grid",))
        )
        self._check_shape()
        self._bases = [self._base(index) for index in range(len(sweep.base))]
        self.against = [self._lineup(lineup) for lineup in (sweep.measure.against if sweep.measure else ())]

    def grid(self) -> list[Setting]:
        """Every combination of a base and the grid's values. Those that make the same config count once."""
        settings: dict[str, Setting] = {}
        for base, *values in product(range(len(self._bases)), *(entry.value for entry in self.varied)):
            setting = self.setting({e.key: value for e, value in zip(self.varied, values, strict=True)}, base)
            if settings.setdefault(setting.name.lower(), setting).config.resolved() != setting.config.resolved():
                raise WarError(
                    f"{self.document.place(('base',))}: two settings are both called {setting.name!r}. "
                    "Give each base its own `name`."
                )
        for entry in self.varied:
            self.require_read(entry, list(settings.values()))
        return list(settings.values())

    def setting(self, values: Mapping[str, Any], base: int = 0) -> Setting:
        """The setting with `values` for the varied keys."""
        name, document = copy.deepcopy(self._bases[base])
        for entry in self.varied:
            if entry.key in values:
                self._put(document, entry._replace(value=values[entry.key]))
        config = checked_config(document)
        for lineup in self.against:
            checked = [name if parse(name).is_cheap_to_check else "random" for name in lineup]
            fill_seats(load_lineups([checked])[0], config.game.spec)
        read = {key: _value_at(config, key, self.document.folder) for key in values}
        read = {key: value for key, value in read.items() if value is not _UNREAD}
        parts = [name, *(f"{key}={_as_text(value)}" for key, value in read.items())]
        return Setting(_folder_name("_".join(parts), read), read, config)

    def require_read(self, entry: GivenKey, settings: Sequence[Setting]) -> None:
        """Refuse to vary a key that changes none of `settings`."""
        if all(entry.key not in setting.values for setting in settings):
            raise self.mistake(entry, f"the learner {settings[0].config.learner} doesn't read it. Remove it")

    def mistake(self, entry: GivenKey, message: str) -> WarError:
        """The error for something wrong with `entry`."""
        return WarError(f"{self.document.place(entry.path)}: {entry.key}: {message}.")

    def _check_shape(self) -> None:
        sweep, place = self.sweep, self.document.place(("search",))
        if sweep.search and (sweep.grid or len(sweep.base) > 1):
            raise WarError(f"{place}: a search takes one base and no grid. List choices in search.space.")
        if sweep.search and not (sweep.measure and self.varied):
            raise WarError(f"{place}: a search needs a space, and `measure: score` or `measure: exploitability`.")
        keys = [entry.key for entry in self.varied]
        for entry in self.varied:
            if keys.count(entry.key) > 1:
                raise self.mistake(entry, "the key is repeated. Keep one of them")
            if entry.key in (".".join(key_path(key)) for key in self._overrides):
                raise self.mistake(entry, "the sweep varies this key, so --set can't fix it")
            if not (isinstance(entry.value, list) and entry.value) and not (sweep.search and is_range(entry.value)):
                wanted = ", or a range, as in {low: 1e-4, high: 1e-2, log: yes}" if sweep.search else ""
                raise self.mistake(entry, f"give a list of values, as in [1, 2]{wanted}")
        settings = sweep.search.trials if sweep.search else math.prod(len(e.value) for e in self.varied)
        if (runs := settings * len(sweep.base) * len(sweep.seeds)) > MAX_SWEEP_RUNS:
            raise WarError(
                f"{self.document.source} makes {runs:,} runs, and the limit is {MAX_SWEEP_RUNS:,}. "
                "Use fewer values or seeds, or split it."
            )

    def _base(self, index: int) -> tuple[str, Document]:
        base = self.sweep.base[index]
        at: KeyPath = ("base", index) if isinstance(self.document.data["base"], list) else ("base",)
        beside = typed_path(base.config, self.document.folder)
        is_path = isfile(beside) or Path(base.config).name != base.config or beside.suffix
        try:
            document = open_document(beside if is_path else base.config)
        except WarError as error:
            raise WarError(f"{self.document.place(at)}: {error}") from None
        for entry in (*_entries(self.sweep.set, ("set",)), *_entries(base.set, (*at, "set"))):
            self._put(document, entry)
        for key, value in self._overrides.items():
            if key_path(key) == ("seed",):
                raise WarError("A sweep chooses each run's seed. Give the first with --seed.")
            override(document, key, value)
        return base.name or Path(document.source).stem, document

    def _put(self, document: Document, entry: GivenKey) -> None:
        if entry.key == "seed":
            raise self.mistake(entry, "list a sweep's seeds at its top level, as in `seeds: [1, 2, 3]`")
        document.set(entry.key, copy.deepcopy(entry.value), self.document.place(entry.path), self.document.folder)

    def _lineup(self, lineup: str) -> list[str]:
        try:
            names = [parse(name, self.document.folder) for name in names_at(lineup, self.document.folder)]
            for name in names:
                if name.is_cheap_to_check:
                    load_parsed(name)
        except WarError as error:
            raise WarError(f"{self.document.place(('measure', 'against'))}: {error}") from None
        return [str(name) for name in names]


def is_range(value: Any) -> bool:
    """Whether a value in a search's space is a range, not a section."""
    return isinstance(value, dict) and not value.keys().isdisjoint(Range.model_fields)


def _entries(section: Mapping[str, Any], at: KeyPath, prefix: str = "") -> Iterator[GivenKey]:
    """The keys of a section, whether they are dotted or nested. A pool of opponents is set as a whole."""
    for name, value in section.items():
        key = ".".join(key_path(prefix + name))
        is_pool = key == FREE_SECTION and "set" in at
        if isinstance(value, dict) and not is_pool and not is_range(value):
            yield from _entries(value, (*at, name), f"{key}.")
        else:
            yield GivenKey(key, list(value) if isinstance(value, tuple | range) else value, (*at, name))


def _value_at(config: Config, key: str, folder: Path) -> Any:
    value: Any = config.resolved()
    path = key_path(key)
    if path[0] == FREE_SECTION and len(path) > 1:
        path = (FREE_SECTION, str(parse(path[1], folder)))
    for part in path:
        if part not in value:
            return _UNREAD
        value = value[part]
    return value


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "-".join(f"{Path(key).name}-{_as_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "x".join(map(_as_text, value))
    return str(value).lower().removesuffix(".0")


def _folder_name(text: str, values: Mapping[str, Any]) -> str:
    """`text` as a portable file name. Where that loses anything, a digest keeps names apart."""
    name = re.sub(r"[^\w.=-]+", "-", text).strip(".-")
    name = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
    pools = [pool for pool in values.values() if isinstance(pool, dict)]
    if name and name == text and all(Path(key).name == key for pool in pools for key in pool):
        return name
    return f"{name}_{hashlib.sha256(ascii((text, values)).encode()).hexdigest()[:6]}"
