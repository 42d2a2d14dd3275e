"""Wording a config's mistakes, with the nearest fix."""

import re
from typing import Any, TypeGuard, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from war_env._util.errors import unknown
from war_training.config.document import KeyPath

_ZOO_SCHEDULE = re.compile(r"lin_[\d.]")  # as in RL Zoo's lin_0.001
_FIXED = "It is fixed here. Remove it."
# What to write for the keys of Stable-Baselines3 and RL Zoo.
_FOR_EVERY_LEARNER = {
    **dict.fromkeys(
        ("n_timesteps", "total_timesteps", "timesteps", "steps"), "Write 'steps'. It stands at the top level."
    ),
    **dict.fromkeys(("env", "env_id", "env_kwargs"), "Write the game and its rules under 'game'."),
    **dict.fromkeys(("algo", "algorithm"), "Write 'learner'."),
    **dict.fromkeys(("eval_freq", "save_freq"), "Write 'checkpoints', the number of times to save and measure."),
    "device": "It stands at the top level.",
    "tensorboard_log": "Every run has a TensorBoard log in its folder. Remove it.",
}
_FOR_OURS = {
    **dict.fromkeys(("n_envs", "num_envs"), "Write 'ppo.envs'."),
    **dict.fromkeys(("policy", "policy_kwargs", "net_arch"), "Give the network's widths as 'network.layers'."),
    **dict.fromkeys(("vf_coef", "max_grad_norm", "activation_fn", "normalize"), _FIXED),
    "n_steps": "A rollout is one whole game in every env, so its size is set by 'ppo.envs'.",
    "batch_size": "Write 'ppo.minibatches', their number in each rollout; or 'nash_value.batch'.",
    "n_epochs": "Write 'ppo.epochs'.",
    "ent_coef": "Write 'ppo.entropy'.",
    "lr": "Write 'ppo.learning_rate'.",
    "gamma": "Rewards are never discounted. Remove it.",
}


def describe(model: type[BaseModel], error: ErrorDetails, path: KeyPath) -> str:
    """What is wrong, and the fix, for an error in checking the part of a config at `path` against `model`."""
    location = error["loc"]
    given = error["input"]
    context = error.get("ctx", {})
    key = _dotted(*path, *location) or "the config"
    if error["type"] == "extra_forbidden":
        return _unknown_key(model, location, path)
    if given is None:
        return f"the key {key!r} has no value. Give it one, or remove it."

    match error["type"]:
        case "missing":
            return f"the key {key!r} is missing. Add it."
        case "literal_error":
            return str(unknown(key, given, get_args(_type_at(model, location))))
        case "value_error" if _ZOO_SCHEDULE.match(str(given).lower()) and "not a number" in str(context["error"]):
            name = location[-1]
            start = given[len("lin_") :]
            neighbours = getattr(_type_at(model, location[:-1]), "model_fields", ())
            if f"final_{name}" not in neighbours:
                return f"{key} has no schedule. Write {name}: {start}."
            return f"{key}: for the schedule {given}, write {name}: {start} and final_{name}: 0."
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


def _unknown_key(model: type[BaseModel], location: KeyPath, path: KeyPath) -> str:
    """What to write in place of the key at `location`, which `model` doesn't have."""
    key = _dotted(*path, *location)
    name = str(location[-1])
    if places := [repr(_dotted(*path, known)) for known in _keys_of(model) if known.rpartition(".")[2] == name]:
        return f"the key {key!r} is in the wrong section. Did you mean {' or '.join(places)}?"

    if path in ((), ("sb3",)) and name in _FOR_EVERY_LEARNER:
        return f"Unknown key {key!r}. {_FOR_EVERY_LEARNER[name]}"
    if not path and name in _FOR_OURS:
        return f"Unknown key {key!r}. {_FOR_OURS[name]} SB3's other algorithms take SB3's own keys, under 'sb3'."
    return str(unknown("key", key, _type_at(model, location[:-1]).model_fields, name))


def _dotted(*parts: str | int) -> str:
    return ".".join(map(str, parts))


def _is_model(annotation: Any) -> TypeGuard[type[BaseModel]]:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def _keys_of(model: type[BaseModel], prefix: str = "") -> list[str]:
    """Every dotted key of `model`, and of the sections inside it."""
    keys = []
    for name, field in model.model_fields.items():
        keys.append(prefix + name)
        if _is_model(field.annotation):
            keys += _keys_of(field.annotation, f"{prefix}{name}.")
    return keys


def _type_at(model: type[BaseModel], location: KeyPath) -> Any:
    """The type of the value at `location` in `model`. For an optional `X | None`, that is `X`."""
    annotation: Any = model
    for part in location:
        if _is_model(annotation):
            annotation = annotation.model_fields[str(part)].annotation
        else:
            annotation = get_args(annotation)[-1]  # the type of a list's items, or of a dict's values
        if type(None) in get_args(annotation):
            annotation = get_args(annotation)[0]
    return annotation
