"""Wording a config's mistakes, with the nearest fix."""

import re
from typing import Any, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from war_env._util.errors import unknown
from war_training.config.document import KeyPath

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


def _keys_of(model: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(prefix + name)
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            keys += _keys_of(field.annotation, f"{prefix}{name}.")
    return keys


def _section_at(model: Any, location: KeyPath) -> Any:
    for part in location:
        if isinstance(model, type) and issubclass(model, BaseModel):
            model = model.model_fields[str(part)].annotation
        else:
            model = get_args(model)[-1]
        model = next((kind for kind in get_args(model) if type(None) in get_args(model)), model)
    return model


def describe(model: type[BaseModel], error: ErrorDetails, path: KeyPath) -> str:
    """What is wrong, and the fix, for an error in checking the part of a config at `path` against `model`."""
    location, given, context = error["loc"], error["input"], error.get("ctx", {})
    key = ".".join(map(str, (*path, *location))) or "the config"
    if given is None and error["type"] != "extra_forbidden":
        return f"the key {key!r} has no value. Give it one, or remove it."
    match error["type"]:
        case "extra_forbidden":
            elsewhere = [other for other in _keys_of(model) if other.rpartition(".")[2] == location[-1]]
            if elsewhere:
                meant = ".".join(map(str, (*path, elsewhere[0])))
                return f"the key {key!r} is in the wrong section. Did you mean {meant!r}?"
            if path in ((), ("sb3",)) and (advice := _FOR_EVERY_LEARNER.get(str(location[-1]))):
                return f"Unknown key {key!r}. {advice}"
            if not path and (advice := _FOR_OURS.get(str(location[-1]))):
                return f"Unknown key {key!r}. {advice} SB3's other algorithms take SB3's own keys, under 'sb3'."
            return str(unknown("key", key, _section_at(model, location[:-1]).model_fields, str(location[-1])))
        case "missing":
            return f"the key {key!r} is missing. Add it."
        case "literal_error":
            return str(unknown(key, given, get_args(_section_at(model, location))))
        case "value_error" if re.match(r"lin_[\d.]", str(given).lower()) and "not a number" in str(context["error"]):
            name, start = location[-1], given[len("lin_") :]
            if f"final_{name}" not in getattr(_section_at(model, location[:-1]), "model_fields", ()):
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
