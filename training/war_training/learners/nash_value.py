"""Fitted Nash value iteration: a network for each hand size, fitted from the last rounds to the first.

A standing's target is the mean, over the next prize, of the value of the one-round matrix game on the
estimates of the network below. The solver's tables are never read.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from war_agents.bots.heuristics import HEURISTICS
from war_agents.networks.value import STORED_AS, FittedAgent, file_size, fitted_sizes
from war_agents.networks.value_inputs import encode, input_size
from war_agents.solvers.one_round.payoffs import backed_up
from war_agents.solvers.one_round.ranks import cards_by_rank
from war_agents.solvers.one_round.standings import Standings, Values, before_the_prize, is_open
from war_agents.solvers.two_seats.induction import fill_level, perfect_play, tabulated
from war_agents.solvers.two_seats.layout import mirrored_layout
from war_env import Agent, BiddingBatch, Spec, WarError
from war_env._util.arrays import Array
from war_env._util.limits import MAX_AGENT_FILE_BYTES
from war_env._util.rng import derived_seed
from war_env._util.threads import thread_count
from war_env.bidding.players import each_round, in_seats
from war_training.config.keys import CommonKeys
from war_training.config.scalars import REAL, WHOLE, WORD, Proportion, Rate
from war_training.learners.base import Learner, PackedLearner, checkpoints_passed

_MOST_STEPS_AT_ONCE = 64
_WARM_UP = 0.03  # of a hand size's steps
_LEAST_WEIGHT = 0.15  # with which an example is picked, where an even game has 1
_SMOOTH_BELOW = 0.01
_WEIGHT_DECAY = 0.01
_MOST_TABULATED = 100_000_000  # standings


class NashValueLearner(PackedLearner):
    """Each advance draws fresh standings for one hand size, and takes a few gradient steps on them."""

    name = "nash-value"
    section = "nash_value"
    step_unit = "gradient steps"
    reads_opponents = False
    can_grow_its_budget = False
    needs_open_bids = True
    seeks_equilibrium = True

    class Settings(Learner.Settings):
        """Fitted Nash value iteration."""

        batch: Annotated[int, Field(ge=1, le=16_384), WHOLE] = 1024
        """Examples in each gradient step. Each is a standing: the game between two rounds."""
        reuse: Annotated[int, Field(ge=1, le=64), WHOLE] = 1
        """How often each example is trained on. Raise it with 11 cards or more, where targets are slow."""
        learning_rate: Rate = 1e-2
        """The peak step size. It falls linearly to 0 for each hand size."""
        hold: Annotated[float, Field(ge=0, lt=1), REAL] = 0.0
        """The share of each hand size's steps before the step size begins to fall."""
        loss: Annotated[Literal["squared", "absolute"], WORD] = "squared"
        """The error that is minimised. `absolute` is squared below 0.01, so that it stays smooth."""
        centre: bool = False
        """Take each step as if every layer's inputs had a mean of 0, which learns faster."""
        optimism: Proportion = 0.002
        """Roughly the most value that the agent gives up in a round to do better against weak play."""

    @classmethod
    def check(cls, config: CommonKeys) -> None:
        """Refuse games and inputs that the method doesn't cover, and networks that no agent file may hold."""
        if config.game.players != 2 or config.network.inputs != "order":
            raise WarError(
                "the learner nash-value needs game.players: 2 and network.inputs: order. For more players, choose "
                "nash-policy."
            )
        size = file_size(config.game.spec, config.network.layers)
        if size > MAX_AGENT_FILE_BYTES:
            raise WarError(
                f"with these network.layers, the agent's file would have about {size:,} bytes, and it may have "
                f"{MAX_AGENT_FILE_BYTES:,}. Use fewer or narrower layers."
            )

    def __init__(self, config: CommonKeys) -> None:
        import torch

        from war_training.nn.optimisers import Soap

        super().__init__(config)
        self.spans = _steps_by_size(self.spec, config.steps)
        self.modules = torch.nn.ModuleDict({str(size): self._untrained(size) for size in self.spans}).to(self.device)
        self.optimizers = {
            size: Soap(self.modules[str(size)].parameters(), 0.0, weight_decay=_WEIGHT_DECAY) for size in self.spans
        }
        self._targets: dict[int, Values] = {}  # only the current hand size's
        self._prefetched: dict[range, Future[tuple[Array, Array, Array]]] = {}  # only the next block's examples

    def advance(self) -> dict[str, float]:
        """A block of gradient steps."""
        size = self._current_size()
        if size is None:  # The game is short enough to search in full.
            self.steps = self.config.steps
            return {}
        span = self.spans[size]
        block = self._block(self.steps, span)
        inputs, targets, picks = self._batches(size, block)

        squared_error = 0.0
        for step, rows in zip(block, picks, strict=True):
            self.optimizers[size].param_groups[0]["lr"] = self._learning_rate(step, span)
            squared_error += self._gradient_step(size, inputs[rows], targets[rows])
        self.steps = block.stop
        return {"hand_size": size, "value_error": (float(squared_error) / len(block)) ** 0.5}

    def start_from(self, agent: Agent) -> None:
        """Take the agent's networks. Each is then fitted again, in turn."""
        from war_training.nn.exporting import load_network

        assert isinstance(agent, FittedAgent)
        for size, network in agent.networks.items():
            load_network(self.modules[str(size)], network)

    def export(self) -> FittedAgent:
        """The agent, with the weights rounded as its file will hold them. Networks not yet fitted say 0."""
        from war_training.nn.exporting import as_network

        networks = {int(size): as_network(module, STORED_AS) for size, module in self.modules.items()}
        return FittedAgent(self.spec, networks, self.settings.optimism)

    def _parts(self) -> dict[str, Any]:
        parts: dict[str, Any] = {"networks": self.modules}
        if size := self._current_size():
            parts["soap"] = self.optimizers[size]
        return parts

    def _current_size(self) -> int | None:
        """The hand size whose network is being fitted, if any is."""
        for size, span in self.spans.items():
            if self.steps in span:
                return size
        return None

    def _untrained(self, size: int) -> Any:
        from war_training.nn.exporting import relu_network
        from war_training.nn.torch_state import reseed

        reseed(self.config.seed, size)
        return relu_network(input_size(size), *self.config.network.layers, 1)

    def _learning_rate(self, step: int, span: range) -> float:
        """Over each hand size's `span` of steps, it rises, holds, and falls to 0."""
        fraction_done = (step + 0.5 - span.start) / len(span)
        rising = fraction_done / _WARM_UP
        falling = (1 - fraction_done) / (1 - self.settings.hold)
        return float(self.settings.learning_rate * min(rising, 1, falling))

    def _gradient_step(self, size: int, inputs: Any, targets: Any) -> Any:
        """Update the network of one hand size. Returns its mean squared error, as a tensor."""
        from war_training.nn.optimisers import centred_step, with_input_means

        module = self.modules[str(size)]
        optimizer = self.optimizers[size]
        if self.settings.centre:
            outputs, input_means = with_input_means(module, inputs)
        else:
            outputs = module(inputs)
            input_means = {}
        estimates = outputs[:, 0]

        # The agent clips estimates to [-1, 1], so overshooting a certain result is no error.
        is_certain = targets.abs() > 1 - 1e-6
        overshoots = estimates * targets > 1
        squares = (estimates - targets).masked_fill(is_certain & overshoots, 0.0).square()
        losses = squares if self.settings.loss == "squared" else (squares + _SMOOTH_BELOW**2).sqrt()

        optimizer.zero_grad()
        losses.mean().backward()
        centred_step(optimizer, input_means)
        return squares.detach().mean()

    def _block(self, start: int, span: range) -> range:
        """The steps of the advance that begins at `start`."""
        steps_per_checkpoint = max(self.config.steps // self.config.checkpoints, 1)
        length = min(steps_per_checkpoint, _MOST_STEPS_AT_ONCE)
        return range(start, min(start + length, span.stop))

    def _batches(self, size: int, block: range) -> tuple[Any, ...]:
        """`_examples` for `block`, as tensors. Another core may then draw the next ones, while this takes the steps."""
        import torch

        if size not in self._targets:
            self._targets = {size: self._targets_for(size)}
        draw = partial(self._examples, size, self._targets[size])
        prefetched = self._prefetched.pop(block, None)
        examples = prefetched.result() if prefetched else draw(block)

        # Nothing stops the other core, so it gets only short jobs; and none during a checkpoint, when no clock runs.
        next_block = self._block(block.stop, self.spans[size])
        ends_at_checkpoint = checkpoints_passed(self.config, block.stop) > checkpoints_passed(self.config, block.start)
        if next_block and thread_count() > 1 and self._is_tabulated(size) and not ends_at_checkpoint:
            other_core = ThreadPoolExecutor(1, "war-examples")
            self._prefetched = {next_block: other_core.submit(draw, next_block)}
            other_core.shutdown(wait=False)
        return tuple(torch.as_tensor(array, device=self.device) for array in examples)

    def _examples(self, size: int, values: Values, block: range) -> tuple[Array, Array, Array]:
        """Inputs, targets, and `(step, batch)` picks among them. Close games come most: lopsided ones are easy."""
        count = max(len(block) * self.settings.batch // self.settings.reuse, 1)
        standings = _noisy_standings(self.spec, size, count, derived_seed(self.config.seed, block.start, 0))
        inputs, factors = encode(standings)  # A standing's value is its network's output times its factor.
        targets = (values(standings) / np.where(factors, factors, 1)).astype(np.float32)

        weights = np.maximum(1 - targets.astype(np.float64) ** 2, _LEAST_WEIGHT)
        rng = np.random.default_rng(derived_seed(self.config.seed, block.start, 1))
        picks = rng.choice(len(targets), (len(block), self.settings.batch), p=weights / weights.sum())
        return inputs, targets, picks

    def _is_tabulated(self, size: int) -> bool:
        """Whether it is cheaper to run the network below once on all its standings, and back that table up."""
        layout = mirrored_layout(self.spec)
        examples = len(self.spans[size]) * self.settings.batch // self.settings.reuse
        outcomes = examples * size**3  # Each example asks about every prize with every pair of bids.
        return layout.standings <= _MOST_TABULATED and outcomes >= layout.levels[size - 1].standings

    def _targets_for(self, size: int) -> Values:
        """The values of standings with `size` cards in hand, by the network below as it stands."""
        agent = self.export()
        if not self._is_tabulated(size):
            return partial(backed_up, values=agent.values)
        layout = mirrored_layout(self.spec)
        level = layout.levels[size]
        table_below = tabulated(layout.levels[size - 1], agent.values)
        table = fill_level(level, perfect_play(layout, size, table_below))
        return partial(level.look_up, table)


def _steps_by_size(spec: Spec, budget: int) -> dict[int, range]:
    """Each hand size's span of the steps, in the order of fitting."""
    sizes = fitted_sizes(spec)
    if not sizes:
        return {}
    # The first two rounds and the third from last have far fewer standings than the others.
    lighter = {sizes[0]: 0.4, spec.cards - 2: 0.5, spec.cards - 1: 0.15}
    weights = [lighter.get(size, 1.0) for size in sizes]
    ends = np.rint(np.cumsum([0, *weights]) / sum(weights) * budget).astype(int).tolist()
    return {size: range(start, stop) for size, (start, stop) in zip(sizes, pairwise(ends), strict=True)}


def _noisy_standings(spec: Spec, size: int, count: int, seed: int) -> Standings:
    """The undecided standings with `size` cards in hand, of `count` games.

    Each player aims at the rank that `stake` bids and misses by noise of its own width. Half the last bids are
    uniform, since the agent weighs every pair of bids, not just the likely ones.
    """
    rng = np.random.default_rng(seed)
    games = BiddingBatch(spec, count, seed)
    widths = rng.uniform(0.1, 0.5, (count, 2))
    for played, actions in enumerate(each_round(games, in_seats([HEURISTICS["stake"]]), spec.cards - size)):
        held = spec.cards - played
        hands = games.positions(0).hands
        lower_cards = (1 << actions[:, :1]) - 1
        aims = np.bitwise_count(hands[:, :1] & lower_cards)
        noisy_ranks = np.rint(aims + held * widths * rng.standard_normal((count, 2))).astype(np.int64)

        chance_of_uniform = 0.5 if held == size + 1 else 0.1
        is_uniform = rng.random((count, 2)) < chance_of_uniform
        ranks = np.where(is_uniform, rng.integers(0, held, (count, 2)), noisy_ranks.clip(0, held - 1))
        actions[:] = cards_by_rank(spec.cards)[hands, ranks]

    standings = before_the_prize(games.positions(0))
    undecided = np.flatnonzero(is_open(standings))
    return standings[undecided] if len(undecided) else standings
