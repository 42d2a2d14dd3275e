"""Finding the `VecNormalize` statistics that a user's model was trained with, and refusing any others."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from war_env import WarError
from war_env._util import progress
from war_training.sb3.internals import is_unfinished, last_observations
from war_training.sb3.observations import are_unscaled, leading_flags

_TOLERANCE = 0.02  # of a normalised input
# The fraction of a model's steps that its statistics must have seen. New statistics have seen next to none.
_LEAST_SEEN = 0.5
_LEAST_SEEN_IF_FROZEN = 0.01


def statistics_of(name: str, attributes: Mapping[str, Any], source: VecNormalize | Path | None) -> VecNormalize | None:
    """The statistics that a model's observations were normalised with, or None if they weren't.

    Args:
        name: The model's.
        attributes: The model's.
        source: The `VecNormalize` of its env, or the file of one that lies with its zip file, if there is either.
    """
    given, original = last_observations(attributes)
    if given is not None and are_unscaled(given, attributes["action_space"].n):
        return None
    if original is None and not isinstance(source, VecNormalize):
        return None

    if source is None:
        # A Q-learner keeps an original observation with or without VecNormalize, so that alone shows nothing.
        if given is None and "buffer_size" in attributes:
            progress.note(
                f"{name} was loaded with a plain env, so it is taken to have been trained without VecNormalize."
            )
            return None
        raise WarError(
            f"{name} was trained behind VecNormalize, and may play otherwise without its statistics. Save those as "
            "vecnormalize.pkl beside the model's zip file, or load the model with them as its env. If only rewards "
            "were normalised, load it with no env."
        )

    statistics = _read_statistics(source) if isinstance(source, Path) else source
    if statistics.norm_obs:
        _require_own(name, attributes, statistics, source)
    return statistics


def _require_own(
    name: str, attributes: Mapping[str, Any], statistics: VecNormalize, source: VecNormalize | Path
) -> None:
    """Refuse statistics that are new, or that are another model's."""
    moments: Any = statistics.obs_rms
    steps = attributes["num_timesteps"]
    least_seen = _LEAST_SEEN if statistics.training else _LEAST_SEEN_IF_FROZEN
    if statistics.observation_space != attributes["observation_space"] or moments.count < least_seen * steps:
        raise _not_its_own(name, source)
    if not isinstance(source, Path) or _could_give_last_inputs(name, attributes, statistics):
        return

    # RL Zoo keeps only a run's last statistics, for its earlier models too.
    is_from_rl_zoo = Path(name.removeprefix("sb3:")).stem.startswith(("best_model", "rl_model"))
    if not (is_from_rl_zoo and moments.count > 1.05 * steps):
        raise _not_its_own(name, source)
    progress.note(f"{source} is from later in training than {name}, which may therefore play otherwise.")


def _could_give_last_inputs(name: str, attributes: Mapping[str, Any], statistics: VecNormalize) -> bool:
    """Whether each flag among the model's last inputs, if it has kept them, is a 0 or a 1 as `statistics` scale it."""
    given, _ = last_observations(attributes)
    if given is None:
        return True

    from_zero = statistics.normalize_obs(np.zeros_like(given))
    from_one = statistics.normalize_obs(np.ones_like(given))
    gaps = np.minimum(np.abs(from_zero - given), np.abs(from_one - given)) / (1 + np.abs(given))

    tolerance = _TOLERANCE
    if is_unfinished(attributes) or name.removesuffix(".zip").endswith("_steps"):
        # A callback saved it, when its statistics had seen one step more than its last inputs.
        moments: Any = statistics.obs_rms
        tolerance += 10 * len(given) / moments.count
    return bool(leading_flags(gaps, attributes["action_space"].n).max() <= tolerance)


def _not_its_own(name: str, source: VecNormalize | Path) -> WarError:
    return WarError(
        f"The statistics of {source if isinstance(source, Path) else 'its env'} are not those that {name} was "
        "trained with. Use the VecNormalize from its training: save each model with it, in a folder of their own."
    )


def _read_statistics(path: Path) -> VecNormalize:
    try:
        statistics = pickle.loads(path.read_bytes())
    except Exception as error:
        raise WarError(f"The statistics in {path} can't be read: {error!r}. Save them again.") from error
    if not isinstance(statistics, VecNormalize):
        raise WarError(f"{path} holds no VecNormalize. Put there the statistics that the model was trained with.")
    return statistics
