"""The interface between the runner and a way of learning. Ours and users' are the same."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, get_args, get_origin

from pydantic import ValidationInfo, field_validator

from war_agents.loading.agents import load
from war_agents.networks.graph_agent import GraphAgent
from war_env._util.arrays import Array
from war_env._util.rng import derived_seed
from war_env.bidding.agent import Agent, prepared
from war_training.config.keys import CommonKeys, Section
from war_training.config.scalars import real, whole

if TYPE_CHECKING:
    import torch


class Learner(ABC):
    """A way to learn. Subclass it, and name the class in a config as `learner: my_file.py:MyLearner`.

    The runner calls `advance` until `steps` reaches the config's budget. At each checkpoint it calls `export` and
    `save`. To resume, it builds the learner anew, sets `steps`, and calls `restore`.

    The global generators of torch, NumPy and `random` are seeded before the learner is built, and before each
    `advance`, from the config's seed and `steps`. So a run repeats exactly, killed or not, if `save` returns
    everything else that one `advance` hands on to the next. `examples/magnetic_learner.py` is a template.

    Attributes:
        config: The checked config, with its `steps`, `seed`, `network.inputs` and `network.layers`.
        spec: The rules.
        settings: The config's `options`, as an instance of the class's own `Settings`.
        steps: The budget spent so far.
        step_unit: What a step is, for the axes of reports.
    """

    class Settings(Section):
        """A learner's own keys, as a pydantic model. Subclass it, and give each key a type and a default."""

        @field_validator("*", mode="before")
        @classmethod
        def _numbers_as_typed(cls, value: Any, field: ValidationInfo) -> Any:
            return _as_typed(value, cls.model_fields[str(field.field_name)].annotation)

    step_unit: ClassVar[str] = "bids"
    # A config chooses one of ours by its `name`, and keeps its settings under `section`. Users' are under `options`.
    name: ClassVar[str] = ""
    section: ClassVar[str] = "options"
    other_sections: ClassVar[tuple[str, ...]] = ()  # of other learners, which it reads too
    reads_opponents: ClassVar[bool] = True
    can_grow_its_budget: ClassVar[bool] = True
    needs_open_bids: ClassVar[bool] = False
    seeks_equilibrium: ClassVar[bool] = False
    settings: Any

    def __init__(self, config: CommonKeys) -> None:
        self.config = config
        self.spec = config.game.spec
        self.steps = 0
        self.settings = self.Settings.model_validate(getattr(config, self.section))

    @abstractmethod
    def advance(self) -> Mapping[str, float]:
        """Learn for a moment, and add to `steps`. Returns that moment's metrics, by name."""

    @abstractmethod
    def export(self) -> Agent:
        """The agent as it stands: from `war_training.as_agent`, or any other that `war_agents.save` takes."""

    @abstractmethod
    def save(self) -> Mapping[str, Array]:
        """Everything beside `steps` that decides the rest of the run, as arrays by name. See `pack`."""

    @abstractmethod
    def restore(self, state: Mapping[str, Array]) -> None:
        """Go on from what `save` returned. See `unpack`."""

    def start_from(self, agent: Agent) -> None:
        """Take the weights of the config's `init`, whose architecture is that of `export`'s. See `load_weights`."""
        raise NotImplementedError("for `init`, give it a method start_from(self, agent) that calls self.load_weights")

    @classmethod  # noqa: B027 - most learners need no check
    def check(cls, config: CommonKeys) -> None:
        """Raise `WarError` for a config that this learner can't train. It is called before anything is written."""

    @cached_property  # A learner may have an attribute of this name.
    def device(self) -> "torch.device":
        """The config's `device`. Move your modules there, and make your tensors there."""
        import torch

        return torch.device(self.config.device)

    @property
    def seed(self) -> int:
        """A seed for the present `advance`, for games and generators that the learner makes in it."""
        return derived_seed(self.config.seed, self.steps)

    @cached_property
    def opponents(self) -> list[tuple[Agent, float]]:
        """The config's opponents, ready to play, each with its weight."""
        weights = self.config.opponents if self.reads_opponents else {"random": 1.0}
        return [(prepared(load(name), self.spec), weight) for name, weight in weights.items()]

    @staticmethod
    def pack(**parts: Any) -> dict[str, Array]:
        """The state of torch modules, optimisers, schedulers, tensors and NumPy arrays, for `save` to return.

        A part may also be a dict or a list, which holds any of those, arrays of other libraries such as JAX, numbers,
        tuples, and more dicts and lists. It comes back equal.
        What can't, such as a complex or sparse tensor, is refused by name.
        """
        from war_training.nn.packing import state_arrays

        arrays = {}
        for name, part in parts.items():
            for key, array in state_arrays(name, part).items():
                arrays[f"{name}.{key}"] = array
        return arrays

    @staticmethod
    def unpack(state: Mapping[str, Array], /, **parts: Any) -> None:
        """Put what `pack` made back into the same `parts`, in place.

        A JAX array or a tuple can't change, so the dict or list that holds it gets a new one: give the container that
        the learner keeps.

        Nothing is cast: an array, a tensor or a module's weights must have the dtype and shape that they were packed
        with, or they are refused by name.
        """
        from war_training.nn.packing import restore_state, under

        filled: set[int] = set()
        for name, part in parts.items():
            restore_state(name, part, under(name, state), filled)

    @staticmethod
    def load_weights(agent: Agent, *modules: Any) -> None:
        """Copy the weights of `agent` into each torch module, from inputs to logits, of the same architecture."""
        from war_training.nn.exporting import load_network
        from war_training.nn.graphs import load_graph

        for module in modules:
            if isinstance(agent, GraphAgent):
                load_graph(module, agent.network, agent.probed_features())
            else:
                load_network(module, agent.network)  # type: ignore[attr-defined]


class PackedLearner(Learner):
    """A learner whose whole state is some parts that `pack` takes."""

    @abstractmethod
    def _parts(self) -> dict[str, Any]: ...

    def save(self) -> dict[str, Array]:
        return self.pack(**self._parts())

    def restore(self, state: Mapping[str, Array]) -> None:
        self.unpack(state, **self._parts())


def checkpoints_passed(config: CommonKeys, steps: int) -> int:
    """How many of the run's evenly spaced checkpoints are due after `steps`."""
    return steps * config.checkpoints // config.steps


def _as_typed(value: Any, annotation: Any) -> Any:
    """`value` with text such as 1e6 read as the number that `annotation` asks for."""
    container = get_origin(annotation)
    if container in (list, tuple) and isinstance(value, list):
        return [_as_typed(item, get_args(annotation)[0]) for item in value]
    if container in (list, tuple, dict) or not isinstance(value, str):
        return value

    allowed = {annotation, *get_args(annotation)}  # one type, or the members of a union
    if str in allowed:
        return value
    if float in allowed:
        return real(value)
    if int in allowed:
        return whole(value)
    return value
