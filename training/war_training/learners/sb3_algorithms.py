"""Stable-Baselines3's other algorithms, through one adapter. The keys under `sb3` and their defaults are SB3's own.

None of them takes masks. In training and in play alike, a spent card is replaced by the lowest in hand.
"""

import inspect
import math
import pkgutil
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, create_model

from war_agents.networks.policy import PolicyAgent
from war_agents.networks.policy_inputs import INPUTS
from war_env import Agent, WarError
from war_env._util.arrays import Array
from war_env._util.limits import MAX_STEPS, MAX_TRAINING_ENVS
from war_env._util.machine import memory
from war_training.config.keys import CommonKeys, Layers
from war_training.config.scalars import REAL, WHOLE, Proportion, Rate, Weight, real
from war_training.learners.base import Learner, PackedLearner

_LINEAR = "lin_"  # RL Zoo's mark for a value that falls linearly to 0
_LOGGED = ("loss", "value_loss", "approx_kl", "clip_fraction", "kl_divergence_loss")
_REPLAYED = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")
_WARM_STATISTICS = 1e6  # the samples that the statistics of `init` count as


def _scheduled(value: Any, most: float) -> float | str:
    """A constant such as 0.01, or a schedule such as lin_0.01."""
    text = str(value).strip().lower()
    start = real(text.removeprefix(_LINEAR))
    if not 0 < start <= most:
        raise ValueError(f"{start:g} is not above 0 and at most {most:g}")
    return f"{_LINEAR}{start}" if text.startswith(_LINEAR) else start


Count = Annotated[int, Field(ge=1, le=1_000_000), WHOLE]
Schedule = Annotated[float | str, BeforeValidator(lambda value: _scheduled(value, 1))]
Clipping = Annotated[float | str, BeforeValidator(lambda value: _scheduled(value, 1e9))]
Activation = Annotated[Literal["relu", "tanh"], BeforeValidator(lambda name: str(name).rpartition(".")[2].lower())]


# The arguments that a config may give, with the checks that SB3 lacks. Any other is refused, since it could run code,
# write outside the run, keep state that no checkpoint holds, or make a network that no agent file holds.
_CHECKS: dict[str, Any] = {
    "learning_rate": Schedule,
    "learning_starts": Annotated[int, Field(ge=0, le=MAX_STEPS), WHOLE],
    "gradient_steps": Annotated[int, Field(ge=-1, le=1_000_000), WHOLE],
    "target_kl": Annotated[float, Field(gt=0, le=1e9), REAL],
    "activation_fn": Activation,
    "n_lstm_layers": Annotated[int, Field(ge=1, le=4), WHOLE],
    **dict.fromkeys(("lstm_hidden_size", "n_quantiles"), Annotated[int, Field(ge=1, le=1024), WHOLE]),
    **dict.fromkeys(("buffer_size", "target_update_interval"), Annotated[int, Field(ge=1, le=MAX_STEPS), WHOLE]),
    **dict.fromkeys(("n_steps", "batch_size", "n_epochs", "train_freq", "sub_sampling_factor"), Count),
    **dict.fromkeys(("cg_max_steps", "line_search_max_iter", "n_critic_updates"), Count),
    **dict.fromkeys(("gamma", "gae_lambda", "exploration_initial_eps", "exploration_final_eps"), Proportion),
    **dict.fromkeys(("tau", "exploration_fraction", "rms_prop_eps", "line_search_shrinking_factor"), Rate),
    **dict.fromkeys(("ent_coef", "vf_coef", "max_grad_norm", "cg_damping"), Weight),
    **dict.fromkeys(("clip_range", "clip_range_vf"), Clipping),
    **dict.fromkeys(("normalize_advantage", "use_rms_prop", "ortho_init", "shared_lstm", "enable_critic_lstm"), bool),
}


class _ZooKeys(Learner.Settings):
    n_envs: Annotated[int, Field(ge=1, le=MAX_TRAINING_ENVS), WHOLE] = 16
    """The games that are played at once."""
    normalize: bool = False
    """Whether to train behind VecNormalize."""


class _NetArch(Learner.Settings):
    net_arch: Layers | None = None
    """The hidden layers. By default, network.layers."""


def _fields_of(sb3_class: type, first: Sequence[str]) -> dict[str, Any]:
    """The check and default of each argument of `sb3_class` that a config may give, starting with those in `first`."""
    parameters = inspect.signature(sb3_class).parameters
    fields: dict[str, Any] = {}
    for name in (*first, *parameters):
        if name in _CHECKS:
            default = parameters[name].default
            if inspect.isclass(default):
                default = default.__name__
            check = _CHECKS[name] | None if default is None else _CHECKS[name]
            fields[name] = (check, TypeAdapter(check).validate_python(default))
    return fields


@cache
def _settings_of(learner: type["Sb3Learner"]) -> type[Learner.Settings]:
    algorithm = pkgutil.resolve_name(learner.algorithm)
    policy_fields = _fields_of(algorithm.policy_aliases[learner.policy], ["activation_fn"])
    policy_kwargs = create_model("PolicyKwargs", __base__=_NetArch, **policy_fields)
    fields = _fields_of(algorithm, learner.first_keys)
    fields["policy_kwargs"] = (policy_kwargs, policy_kwargs())
    return create_model("Settings", __base__=_ZooKeys, __doc__=f"The arguments of {algorithm.__name__}.", **fields)


class _LazySettings:
    """Builds a learner's `Settings` when they are first read, since importing SB3 imports torch."""

    def __get__(self, _: object, learner: type["Sb3Learner"]) -> type[Learner.Settings]:
        return _settings_of(learner)


class Sb3Learner(PackedLearner):
    """Each advance plays whole games and makes whole updates, so that a save finds neither half done."""

    section = "sb3"
    algorithm: ClassVar[str]
    policy: ClassVar[str] = "MlpPolicy"
    # The keys' order is fixed: a sweep that varies `sb3` as a whole spells it out in its folders' names.
    first_keys: ClassVar[Sequence[str]] = ("gamma",)
    Settings = _LazySettings()

    @classmethod
    def check(cls, config: CommonKeys) -> None:
        """Refuse a buffer that can't fit in memory, a minibatch of one sample, and a run with no update in it."""
        settings = getattr(config, cls.section)
        _check_memory(settings, INPUTS[config.network.inputs].size(config.game.spec))
        if settings.get("normalize_advantage") and _smallest_minibatch(settings) == 1:
            raise WarError(
                "sb3.normalize_advantage needs more than one sample, and these keys leave a minibatch of one. Change "
                "sb3.n_steps, or the key that divides a rollout: sb3.batch_size or sb3.sub_sampling_factor."
            )
        _check_that_it_learns(settings, config)

    def __init__(self, config: CommonKeys) -> None:
        import torch
        from stable_baselines3.common.logger import Logger
        from stable_baselines3.common.vec_env import VecNormalize

        from war_training.sb3.vec_env import WarVecEnv

        super().__init__(config)
        arguments = {key: _as_argument(value) for key, value in self.settings.model_dump().items()}
        self.env = WarVecEnv(self.spec, arguments.pop("n_envs"), self.opponents, inputs=config.network.inputs)
        self.statistics = VecNormalize(self.env, gamma=arguments["gamma"]) if arguments.pop("normalize") else None

        network = arguments["policy_kwargs"]
        network["net_arch"] = network["net_arch"] or config.network.layers
        network["activation_fn"] = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}[network["activation_fn"]]

        algorithm = pkgutil.resolve_name(self.algorithm)
        try:
            self.model = algorithm(self.policy, self.statistics or self.env, device=self.device, **arguments)
        except (AssertionError, ValueError) as error:
            raise WarError(f"Stable-Baselines3 refuses the keys under sb3: {error}") from error
        self.model.set_logger(Logger(None, []))
        self.stride = _stride(self.settings.model_dump(), config)

    def advance(self) -> dict[str, float]:
        """Whole games in every env, and the updates on them."""
        from war_training.sb3.internals import follow_budget

        model = self.model
        self.env.seed(self.seed)
        model.action_space.seed(self.seed)
        follow_budget(model, self.steps, self.config.steps)
        model.logger.name_to_value.clear()
        model.learn(self.stride, log_interval=None, reset_num_timesteps=False)
        self.steps += self.stride

        logged = model.logger.name_to_value
        metrics = {name: float(logged[f"train/{name}"]) for name in _LOGGED if f"train/{name}" in logged}
        return {"mean_return": float(self.env.last_returns.mean())} | metrics

    def save(self) -> dict[str, Array]:
        """The weights, the optimiser's state, and any replay buffer and statistics."""
        state = super().save()
        for name, moments in self._moments().items():
            state |= {f"{name}.{part}": np.array(value) for part, value in vars(moments).items()}
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        super().restore(state)
        if buffer := getattr(self.model, "replay_buffer", None):
            laps, buffer.pos = divmod(self.steps // self.env.num_envs, buffer.buffer_size)
            buffer.full = laps > 0
        for name, moments in self._moments().items():
            vars(moments).update({part: state[f"{name}.{part}"][()] for part in vars(moments)})

    def start_from(self, agent: Agent) -> None:
        """Take the agent's policy or Q-network, and its statistics. A critic starts afresh."""
        from war_training.sb3.policies import load_trained

        assert isinstance(agent, PolicyAgent)
        load_trained(self.model.policy, agent, self.statistics, _WARM_STATISTICS)

    def export(self) -> PolicyAgent:
        """The policy as it stands. A Q-learner's takes its best action."""
        from war_training.sb3.policies import as_trained

        return as_trained(self.model.policy, self.spec, self.config.network.inputs, self.statistics)

    def _parts(self) -> dict[str, Any]:
        """The policy, its optimiser, and the part of any replay buffer that is filled."""
        parts = {"policy": self.model.policy, "optimizer": self.model.policy.optimizer}
        if buffer := getattr(self.model, "replay_buffer", None):
            filled = self.steps // self.env.num_envs
            parts |= {f"replay_{name}": getattr(buffer, name)[:filled] for name in _REPLAYED}
        return parts

    def _moments(self) -> dict[str, Any]:
        """VecNormalize's running means and variances, by name."""
        return {"obs_rms": self.statistics.obs_rms, "ret_rms": self.statistics.ret_rms} if self.statistics else {}


def _rollout(settings: Mapping[str, Any]) -> int:
    """The steps between two updates, over all the envs. A Q-learner's n_steps is something else: its returns' span."""
    return int(settings.get("train_freq", settings["n_steps"]) * settings["n_envs"])


def _stride(settings: Mapping[str, Any], config: CommonKeys) -> int:
    """The steps of one advance: whole rollouts, and whole games in every env."""
    return math.lcm(_rollout(settings), config.game.spec.cards * settings["n_envs"])


def _check_memory(settings: Mapping[str, Any], observation_size: int) -> None:
    if "buffer_size" in settings:  # It has two observations for a sample, and a checkpoint makes two more copies.
        key = "buffer_size"
        floats = 6 * observation_size * settings["buffer_size"]
    else:
        key = "n_steps"
        network = settings["policy_kwargs"]
        lstm_states = 4 * network.get("n_lstm_layers", 0) * network.get("lstm_hidden_size", 0)
        floats = (3 * observation_size + 2 * lstm_states) * _rollout(settings)
    if 4 * floats > memory():
        raise WarError(f"with this sb3.{key}, the buffer needs {4 * floats / 1e9:,.0f} GB of memory. Lower it.")


def _smallest_minibatch(settings: Mapping[str, Any]) -> int:
    """The fewest samples whose advantages are standardised together."""
    rollout = _rollout(settings)
    if "sub_sampling_factor" in settings:  # TRPO's batch_size is only its critic's.
        return len(range(0, rollout, settings["sub_sampling_factor"]))
    batch_size: int = settings.get("batch_size", rollout)
    return rollout % batch_size or batch_size


def _check_that_it_learns(settings: Mapping[str, Any], config: CommonKeys) -> None:
    for key in ("gradient_steps", "max_grad_norm"):
        if settings.get(key) == 0:
            raise WarError(f"with sb3.{key}: 0, the weights would never change. Raise it.")

    rollout = _rollout(settings)
    stride = _stride(settings, config)
    first_update = (settings.get("learning_starts", 0) // rollout + 1) * rollout
    last_step = math.ceil(config.steps / stride) * stride
    rate_has_run_out = str(settings["learning_rate"]).startswith(_LINEAR) and first_update >= config.steps
    if rate_has_run_out or first_update > last_step:
        key = "learning_starts" if "buffer_size" in settings else "n_steps"
        raise WarError(
            f"the first update would come after {first_update:,} steps, which leaves nothing of the budget to "
            f"learn in. Raise steps, or lower sb3.{key}."
        )


def _as_argument(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(_LINEAR):
        return lambda remaining: remaining * float(value.removeprefix(_LINEAR))
    return value


class A2cLearner(Sb3Learner):
    """Advantage actor-critic."""

    name = "a2c"
    algorithm = "stable_baselines3:A2C"


class TrpoLearner(Sb3Learner):
    """Trust region policy optimisation."""

    name = "trpo"
    algorithm = "sb3_contrib:TRPO"


class RecurrentPpoLearner(Sb3Learner):
    """PPO with an LSTM."""

    name = "recurrent-ppo"
    algorithm = "sb3_contrib:RecurrentPPO"
    policy = "MlpLstmPolicy"


class DqnLearner(Sb3Learner):
    """Deep Q-learning."""

    name = "dqn"
    algorithm = "stable_baselines3:DQN"
    first_keys = (
        "gamma", "buffer_size", "learning_starts", "batch_size", "tau", "train_freq", "gradient_steps", "n_steps",
        "target_update_interval", "exploration_initial_eps",
    )  # fmt: skip


class QrDqnLearner(DqnLearner):
    """Deep Q-learning with quantile regression."""

    name = "qr-dqn"
    algorithm = "sb3_contrib:QRDQN"
