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
_UNREAD = object()  # the value of a key that a setting's learner doesn't read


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
    """A checked sweep.

    Attributes:
        document: The sweep's config as it was given, with the place of each key.
        sweep: Its checked keys.
        varied: The training keys of the grid or of the search's space, each with its values or its range.
        against: The measure's line-ups, by names that mean the same from any folder.
    """

    def __init__(self, config: SweepLike, overrides: Mapping[str, Any], seed: int | None) -> None:
        self.document = open_document(config, {} if seed is None else {"seed": seed}, SWEEPS)
        self.sweep = _checked_sweep(self.document)
        self._overrides = overrides

        if self.sweep.search:
            self.varied = list(_entries(self.sweep.search.space, ("search", "space")))
        else:
            self.varied = list(_entries(self.sweep.grid, ("grid",)))
        self._check_search()
        self._check_varied_keys()
        self._check_size()

        self._bases = [self._base(index) for index in range(len(self.sweep.base))]
        lineups = self.sweep.measure.against if self.sweep.measure else []
        self.against = [self._lineup(lineup) for lineup in lineups]

    def grid(self) -> list[Setting]:
        """Every combination of a base and the grid's values. Those that make the same config count once."""
        keys = [entry.key for entry in self.varied]
        choices = [entry.value for entry in self.varied]
        by_name: dict[str, Setting] = {}  # in lower case, since some file systems ignore case
        for base, *values in product(range(len(self._bases)), *choices):
            setting = self.setting(dict(zip(keys, values, strict=True)), base)
            namesake = by_name.setdefault(setting.name.lower(), setting)
            if namesake.config.resolved() != setting.config.resolved():
                raise WarError(
                    f"{self.document.place(('base',))}: two settings are both called {setting.name!r}. "
                    "Give each base its own `name`."
                )

        settings = list(by_name.values())
        for entry in self.varied:
            self.require_read(entry, settings)
        return settings

    def setting(self, values: Mapping[str, Any], base: int = 0) -> Setting:
        """The setting with `values` for the varied keys."""
        base_name, document = copy.deepcopy(self._bases[base])
        for entry in self.varied:
            if entry.key in values:
                self._put(document, entry._replace(value=values[entry.key]))
        config = checked_config(document)

        # The measure's opponents must fit this game. `random` stands in for those that are costly to load.
        for lineup in self.against:
            names = [name if parse(name).is_cheap_to_check else "random" for name in lineup]
            fill_seats(load_lineups([names])[0], config.game.spec)

        checked_values = {key: _value_at(config, key, self.document.folder) for key in values}
        read_values = {key: value for key, value in checked_values.items() if value is not _UNREAD}
        parts = [base_name, *(f"{key}={_as_text(value)}" for key, value in read_values.items())]
        return Setting(_folder_name("_".join(parts), read_values), read_values, config)

    def require_read(self, entry: GivenKey, settings: Sequence[Setting]) -> None:
        """Refuse to vary a key that changes none of `settings`."""
        if all(entry.key not in setting.values for setting in settings):
            raise self.mistake(entry, f"the learner {settings[0].config.learner} doesn't read it. Remove it")

    def mistake(self, entry: GivenKey, message: str) -> WarError:
        """The error for something wrong with `entry`."""
        return WarError(f"{self.document.place(entry.path)}: {entry.key}: {message}.")

    def _check_search(self) -> None:
        if not self.sweep.search:
            return
        place = self.document.place(("search",))
        if self.sweep.grid or len(self.sweep.base) > 1:
            raise WarError(f"{place}: a search takes one base and no grid. List choices in search.space.")
        if not (self.sweep.measure and self.varied):
            raise WarError(f"{place}: a search needs a space, and `measure: score` or `measure: exploitability`.")

    def _check_varied_keys(self) -> None:
        keys = [entry.key for entry in self.varied]
        for entry in self.varied:
            if keys.count(entry.key) > 1:
                raise self.mistake(entry, "the key is repeated. Keep one of them")
            if any(entry.key == ".".join(key_path(key)) for key in self._overrides):
                raise self.mistake(entry, "the sweep varies this key, so --set can't fix it")

            if isinstance(entry.value, list) and entry.value:
                continue
            advice = "give a list of values, as in [1, 2]"
            if not self.sweep.search:
                raise self.mistake(entry, advice)
            if not _is_range(entry.value):
                raise self.mistake(entry, advice + ", or a range, as in {low: 1e-4, high: 1e-2, log: yes}")

    def _check_size(self) -> None:
        sweep = self.sweep
        combinations = sweep.search.trials if sweep.search else math.prod(len(entry.value) for entry in self.varied)
        runs = combinations * len(sweep.base) * len(sweep.seeds)
        if runs > MAX_SWEEP_RUNS:
            raise WarError(
                f"{self.document.source} makes {runs:,} runs, and the limit is {MAX_SWEEP_RUNS:,}. "
                "Use fewer values or seeds, or split it."
            )

    def _base(self, index: int) -> tuple[str, Document]:
        """A base's name, and its config with every key that is set for all of its runs."""
        base = self.sweep.base[index]
        at: KeyPath = ("base", index) if isinstance(self.document.data["base"], list) else ("base",)
        file = typed_path(base.config, self.document.folder)
        is_bare_word = Path(base.config).name == base.config and not file.suffix
        may_be_a_preset = is_bare_word and not isfile(file)
        try:
            document = open_document(base.config if may_be_a_preset else file)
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


def _checked_sweep(document: Document) -> Sweep:
    """The sweep in `document`, with a count of seeds written out as a list."""
    if "base" not in document.data and "steps" in document.data:
        raise WarError(
            f"{document.source} is the config of one run. A sweep's names it, as in `base: "
            f"{Path(document.source).name}`, and adds `seeds: 5` and a `grid` or a `search`."
        )
    if not isinstance(document.data.get("seeds"), list | tuple | range):
        given = {key: document.data[key] for key in SeedCount.model_fields if key in document.data}
        count = validated(SeedCount, replace(document, data=given))
        document.data["seeds"] = list(range(count.seed, count.seed + count.seeds))
    return validated(Sweep, document)


def _is_range(value: Any) -> bool:
    """Whether a value in a search's space is a range, not a section."""
    return isinstance(value, dict) and not value.keys().isdisjoint(Range.model_fields)


def _entries(section: Mapping[str, Any], at: KeyPath, prefix: str = "") -> Iterator[GivenKey]:
    """The keys of a section, whether they are dotted or nested. A pool of opponents is set as a whole."""
    for name, value in section.items():
        key = ".".join(key_path(prefix + name))
        is_pool = key == FREE_SECTION and "set" in at
        if isinstance(value, dict) and not is_pool and not _is_range(value):
            yield from _entries(value, (*at, name), f"{key}.")
        elif isinstance(value, tuple | range):
            yield GivenKey(key, list(value), (*at, name))
        else:
            yield GivenKey(key, value, (*at, name))


def _value_at(config: Config, key: str, folder: Path) -> Any:
    """The value of a dotted key in `config`, or `_UNREAD`. An opponent's path starts from `folder`."""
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
    """`value` as part of a folder's name. An opponent's path keeps only its last part."""
    if isinstance(value, dict):
        return "-".join(f"{Path(key).name}-{_as_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "x".join(map(_as_text, value))
    return str(value).lower().removesuffix(".0")


def _folder_name(text: str, values: Mapping[str, Any]) -> str:
    """`text` as a portable file name. Where that loses anything, a digest keeps names apart."""
    name = re.sub(r"[^\w.=-]+", "-", text).strip(".-")
    name = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
    pools = [value for value in values.values() if isinstance(value, dict)]
    has_cut_a_path = any(Path(opponent).name != opponent for pool in pools for opponent in pool)
    if name and name == text and not has_cut_a_path:
        return name
    digest = hashlib.sha256(ascii((text, values)).encode()).hexdigest()
    return f"{name}_{digest[:6]}"
