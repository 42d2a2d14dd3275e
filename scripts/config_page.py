"""The reference of config keys and presets, from the configs' models and the presets' first comments."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from markdown_parts import table
from war_training import load_config
from war_training.config.keys import CommonKeys, Game, Network
from war_training.config.loading import PRESETS, preset_names
from war_training.learners.registry import SHIPPED
from war_training.sweeps.schema import Base, Measure, Search, SeedCount, Sweep

_START = """<!-- `make reference` writes this page from the configs' models and the presets. Edit those. -->

# Config keys and presets

[The guide](../guide/3-train.md) shows a config at work, and [Runs](runs.md#writing-a-config) says how values may be
written. A learner reads only its own section, and yours reads `options`. `configs/config.schema.json` has each key's
range. [Results](../methods/results.md) has the presets' scores, exploitability and time."""
_SB3 = """### `sb3`

For Stable-Baselines3's [other algorithms](runs.md#stable-baselines3s-other-algorithms). The keys are the algorithm's
own arguments, with its own defaults, and any that isn't listed is refused."""
_SWEEPS = """## A sweep's keys

[Sweeps](../how-to/sweeps.md) shows them at work. A base, or the measure, may also be given as just its name."""


def page() -> str:
    """The whole page."""
    parts = [_START, "## Presets", _presets(), "## A run's keys", _keys(CommonKeys)]
    sections: dict[str, type[BaseModel]] = {"game": Game, "network": Network}
    sections |= {learner.section: learner.Settings for learner in SHIPPED.values() if learner.section != "sb3"}
    for name, model in sections.items():
        parts += [f"### `{name}`", str(model.__doc__), _keys(model, prefix=f"{name}.")]
    parts += [_SB3, _sb3_keys(), _SWEEPS, _keys(Sweep, SeedCount)]
    for name, model in {"base": Base, "measure": Measure, "search": Search}.items():
        parts += [f"### `{name}`", str(model.__doc__), _keys(model, prefix=f"{name}.")]

    shipped = [[f"`{name}`", _first_comment(PRESETS / "sweeps", name)] for name in preset_names(PRESETS / "sweeps")]
    parts += ["## Shipped sweeps", table(["sweep", "what it is"], shipped)]
    return "\n\n".join(parts) + "\n"


def _presets() -> str:
    rows = [[f"`{name}`", f"`{load_config(name).learner}`", _first_comment(PRESETS, name)] for name in preset_names()]
    return table(["preset", "learner", "what it is"], rows)


def _first_comment(folder: Path, name: str) -> str:
    return (folder / f"{name}.yaml").read_text("utf-8").splitlines()[0].removeprefix("# ")


def _keys(*models: type[BaseModel], prefix: str = "") -> str:
    """A table of the keys that have a description. The others are sections, with tables of their own."""
    rows = []
    for key, field in chain.from_iterable(model.model_fields.items() for model in models):
        if field.description:
            choices = [f"`{choice}`" for choice in get_args(field.annotation) if isinstance(choice, str)]
            meaning = f"{field.description} One of {', '.join(choices)}." if choices else field.description
            rows.append([f"`{prefix}{key}`", _default(field), meaning])
    return table(["key", "default", "meaning"], rows)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if value in (None, [], {}) else f"`{_as_typed(value)}`"


def _as_typed(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_typed(inner)}" for key, inner in value.items())
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def _sb3_keys() -> str:
    rows = []
    for name, learner in SHIPPED.items():
        if learner.section == "sb3":
            policy_kwargs = learner.Settings.model_fields["policy_kwargs"].annotation
            rows.append(
                [f"`{name}`", ", ".join(_with_defaults(learner.Settings)), ", ".join(_with_defaults(policy_kwargs))]
            )
    return table(["learner", "keys, with their defaults", "under `policy_kwargs`"], rows)


def _with_defaults(model: Any) -> Iterator[str]:
    for key, field in model.model_fields.items():
        if key != "policy_kwargs":
            yield f"`{key}`" if field.default is None else f"`{key}` ({_as_typed(field.default)})"
