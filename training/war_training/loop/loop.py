"""The learning loop: play a batch of games, value the bids, and climb a regularised policy gradient.

With π the policy, μ the mix that was played, a the bid that was made, and M the magnet, each position's gain is

    Σ π(b) Q(b)  +  π(a) / μ(a) × A  +  entropy × H(π)  −  pull × KL(π ‖ M)  +  barrier × Σ log π(b)

Q is the critic's value of each bid, and A is the traced return less Q(a). Without the lookahead, Q is the position's
value for every bid, so the first term is a constant, and A is the generalised advantage estimate (Schulman et al.,
2016). The second term is clipped as in PPO (Schulman et al., 2017). The pull is that of magnetic mirror descent
(Sokota et al., 2023). R-NaD (Perolat et al., 2022) has two more parts: `_pull_rewards` and `neurd_gain`.

Nothing in `_update` reads a tensor's value or copies from the host, unless the encoder or a seat does. On a GPU it then
runs as one CUDA graph.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from war_env import FunctionalGame, State
from war_env._util.threads import in_order
from war_env.bidding.rules import return_range
from war_env.bidding.spec import fixed_order
from war_training.loop.critic import Critic, outcome_inputs, outcome_size, settled_returns
from war_training.loop.encoders import Encoder, Round, at_seats
from war_training.loop.seats import NetworkSeat, Seat
from war_training.nn.cuda_graph import Replayed
from war_training.nn.exporting import relu_network
from war_training.nn.optimisers import optimizer_for

T = TypeVar("T")
R = TypeVar("R")

METRICS = ("mean_return", "entropy", "value_loss", "approx_kl", "clip_fraction")
_TINY = 1e-20


@dataclass(frozen=True)
class Recipe:
    """What stays the same through a run."""

    envs: int
    layers: list[int]
    critic_layers: list[int]
    optimizer: str
    momentum: float  # the policy's. Momentum makes self-play circle.
    trace: float  # λ
    own_tables: int = 0  # The learner has every seat of so many tables, and the first seat of the others.
    lookahead: bool = False  # whether to value every bid
    exploration: float = 0.0  # the fraction of random bids
    warm_up: int = 0  # rounds in which the games against rivals don't teach the policy
    epochs: int = 1
    minibatches: int = 1
    clip_range: float = float("inf")
    normalize_advantage: bool = False
    starts_orthogonal: bool = False  # as PPO usually does. With the lookahead, torch's smaller weights learn faster.
    magnet_floor: float = _TINY  # added to the magnet's probabilities
    pull_in_rewards: bool = False
    neurd_limit: float | None = None  # With one, NeuRD takes the place of the policy gradient.
    reward_unit: float = 1.0
    two_batches: bool = False  # of `envs` each in every update, for two cores of a CPU


class Schedule(NamedTuple):
    """What may change from update to update."""

    learning_rate: float
    entropy: float = 0.0
    pull: float = 0.0
    barrier: float = 0.0
    average_rate: float = 0.0


class Batch(NamedTuple):
    """Bids that were made. Each field has the axes `(rounds, envs)`, and then any that its comment names."""

    seen: Tensor  # the critic's inputs, which start with the policy's
    legal: Tensor  # (cards)
    log_magnet: Tensor  # (cards)
    bid_values: Tensor  # (cards): Q
    action: Tensor  # (1)
    log_chance: Tensor  # log π(a), when it was made
    importance: Tensor  # π(a) / μ(a)
    outcome: Tensor  # (1, outcome size)
    value: Tensor  # Q(a)
    mean_value: Tensor  # Σ π(b) Q(b)
    reward: Tensor
    teaches: Tensor  # 1, or 0 in the warm-up
    is_open: Tensor  # False once the lookahead has seen that the result is certain


class Loop:
    """A policy, its slow average and a critic, with the games that they learn from.

    Attributes:
        magnet: What the policy is pulled toward: at first its average. None is uniform play.
    """

    def __init__(self, encoder: Encoder, recipe: Recipe, device: torch.device) -> None:
        spec = encoder.spec
        self.spec = spec
        self.game = FunctionalGame(spec)
        self.encoder = encoder
        self.recipe = recipe
        self.device = device
        self.tables = recipe.envs - recipe.own_tables * (spec.players - 1)
        self._env_tables, self._env_seats = self._places()

        # With open bids, a seat's own inputs show all that its rivals' do.
        self.seats_seen = spec.players if spec.hidden_bids else 1
        outcomes = outcome_size(spec) if recipe.lookahead else 0
        bounds = return_range(spec) if recipe.lookahead and spec.objective == "win" else None
        self.policy = relu_network(encoder.size, *recipe.layers, spec.cards).to(device)
        self.critic = Critic(self.seats_seen * encoder.size, outcomes, recipe.critic_layers, bounds).to(device)
        if recipe.starts_orthogonal:
            for network in (self.policy[:-1], self.critic.position, self.critic.rest[:-1]):
                network.apply(_start_orthogonal)
        self.average = copy.deepcopy(self.policy).requires_grad_(False)

        self.rivals: list[Seat] = []
        self.magnet: Seat | None = NetworkSeat(self.average, encoder)

        # A CUDA graph keeps reading the same tensors, so whatever changes between updates is copied into these.
        self._schedule = torch.zeros(len(Schedule._fields), device=device)
        self._rival_chances = torch.ones(1, device=device)
        self._metrics = torch.zeros(len(METRICS), device=device)
        self._prizes = torch.tensor(fixed_order(spec) or spec.prizes, device=device)
        self._replayed = Replayed(self._update)

        groups = [
            {"params": list(self.policy.parameters()), "betas": (recipe.momentum, 0.99)},
            {"params": list(self.critic.parameters()), "betas": (0.9, 0.99)},
        ]
        self.optimizer = optimizer_for(recipe.optimizer, groups, device)

    def seat_rivals(self, rivals: list[Seat]) -> None:
        """Each seat that isn't the learner's draws one of these for each game. Call it before the first update."""
        if self.tables > self.recipe.own_tables:
            self.rivals = rivals
        self._rival_chances = torch.ones(len(rivals), device=self.device)

    @property
    def stays_on_device(self) -> bool:
        """Whether an update can be captured as a CUDA graph."""
        parts: list[Encoder | Seat] = [self.encoder, *self._frozen_seats()]
        return self.recipe.optimizer != "soap" and all(part.stays_on_device for part in parts)

    def update(self, schedule: Schedule, rival_chances: Sequence[float] = (1.0,)) -> dict[str, float]:
        """Play one game at each table, and learn from it. Returns the `METRICS`."""
        self._schedule.copy_(torch.tensor(schedule))
        self._rival_chances.copy_(torch.tensor(rival_chances))
        for group in self.optimizer.param_groups:
            group["lr"] = self._schedule[0] if self.stays_on_device else schedule.learning_rate
        if self.device.type == "cuda" and self.stays_on_device:
            with torch.cuda.device(self.device):
                self._replayed()
        else:
            self._update()
        return dict(zip(METRICS, self._metrics.tolist(), strict=True))

    def _update(self) -> None:
        batches = self._side_by_side(self.play, self._generators())
        lessons = [(batch, traced_returns(batch, self.recipe.trace)) for batch in batches]
        for rows in self._minibatches():
            self.optimizer.zero_grad()
            metrics = self._side_by_side(partial(self._add_gradient, rows=rows), lessons)
            self.optimizer.step()

        with torch.no_grad():
            *_, average_rate = self._schedule
            for average, current in zip(self.average.parameters(), self.policy.parameters(), strict=True):
                average.lerp_(current, average_rate)
            self._metrics.copy_(torch.stack(metrics).mean(0))

    def _add_gradient(self, lesson: tuple[Batch, Tensor], rows: Tensor) -> Tensor:
        """Add the gradient of the loss on some `rows` of a batch's bids and their returns. Returns the `METRICS`."""
        recipe = self.recipe
        _, entropy_weight, pull, barrier, _ = self._schedule
        batch, all_returns = lesson
        bids = Batch(*(field.flatten(0, 1).index_select(0, rows) for field in batch))
        returns = all_returns.flatten()[rows]

        log_mixes = self.encoder.log_mixes(self.policy(bids.seen[:, : self.encoder.size]), bids.legal)
        mixes = log_mixes.exp()
        by_values = (mixes * bids.bid_values).sum(1)

        advantage = returns - bids.value
        if recipe.normalize_advantage:
            advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
        log_ratio = log_mixes.gather(1, bids.action)[:, 0] - bids.log_chance
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - recipe.clip_range, 1 + recipe.clip_range)
        by_returns = bids.importance * torch.minimum(ratio * advantage, clipped * advantage)

        entropy = -(mixes * log_mixes).sum(1)
        divergence = -entropy - (mixes * bids.log_magnet).sum(1)
        mixing = (bids.legal * log_mixes).sum(1)
        if recipe.neurd_limit is None:
            regulariser = entropy_weight * entropy - pull * divergence + barrier * mixing
            gain = bids.teaches * (by_values + by_returns) + regulariser
        else:
            surprise = bids.importance * advantage / bids.log_chance.exp()  # A / μ(a)
            values = bids.teaches[:, None] * bids.bid_values.scatter_add(1, bids.action, surprise[:, None])
            values = values - pull * (log_mixes - bids.log_magnet)
            gain = neurd_gain(log_mixes, values, bids.legal, recipe.neurd_limit)
            gain = gain + entropy_weight * entropy + barrier * mixing

        squared_error = (self.critic(bids.seen, bids.outcome)[:, 0] - returns).square()
        loss = bids.is_open * (squared_error / 2 - gain)
        loss.mean().backward()

        mean_return = batch.reward.sum(0).mean() * recipe.reward_unit
        value_loss = (bids.is_open * squared_error).mean()
        approx_kl = (ratio - 1 - log_ratio).mean()
        clip_fraction = (ratio != clipped).float().mean()
        return torch.stack([mean_return, entropy.mean(), value_loss, approx_kl, clip_fraction]).detach()

    @torch.no_grad()
    def play(self, generator: torch.Generator | None = None) -> Batch:
        """Play a game at each table. The last round has no choice, so its reward counts with the round before."""
        spec = self.spec
        recipe = self.recipe
        tables = self._env_tables
        own_seats = self._env_seats[:, 0]
        faces_rivals = tables >= recipe.own_tables
        rivals_seats = (self.tables - recipe.own_tables) * (spec.players - 1)
        drawn_rivals = draw(self._rival_chances.expand(rivals_seats, -1), generator)

        state = self.game.start(self._deal(generator))
        is_open = torch.ones_like(faces_rivals)
        rounds = []
        for turn in range(spec.cards - 1):
            now = Round(spec, state)
            seen = at_seats(now.inputs(self.encoder), tables[:, None], self._env_seats[:, : self.seats_seen]).flatten(1)
            legal = at_seats(now.legal, tables, own_seats)
            log_mixes = self.encoder.log_mixes(self.policy(seen[:, : self.encoder.size]), legal)
            mixes = log_mixes.exp()
            uniform = legal / (spec.cards - turn)
            played = mixes.lerp(uniform, recipe.exploration)
            action = draw(played, generator)[:, None]

            actions = self._rivals_actions(now, drawn_rivals, generator)
            actions[tables, own_seats] = action[:, 0]
            if recipe.lookahead:
                bid_values, outcome, stays_open = self._look_ahead(state, turn, actions, seen, legal)
            else:
                outcome = seen.new_empty(len(seen), 1, 0)
                bid_values = self.critic(seen, outcome).expand_as(mixes)
                stays_open = is_open

            magnets_mixes = self.magnet.mixes(now, tables, own_seats) if self.magnet else uniform
            log_magnet = (magnets_mixes + recipe.magnet_floor).log()
            state, rewards = self._step(state, actions, turn)
            if recipe.pull_in_rewards:
                rewards = rewards + self._pull_rewards((mixes * (log_mixes - log_magnet)).sum(1))
            bid = Batch(
                seen=seen,
                legal=legal,
                log_magnet=log_magnet,
                bid_values=bid_values,
                action=action,
                log_chance=log_mixes.gather(1, action)[:, 0],
                importance=(mixes.gather(1, action) / played.gather(1, action))[:, 0],
                outcome=outcome,
                value=bid_values.gather(1, action)[:, 0],
                mean_value=(mixes * bid_values).sum(1),
                reward=rewards[tables, own_seats],
                teaches=1 - (faces_rivals & (turn < recipe.warm_up)).float(),
                is_open=is_open,
            )
            rounds.append(bid)
            is_open = stays_open
        return Batch(*(torch.stack(field) for field in zip(*rounds, strict=True)))

    def _look_ahead(
        self, state: State, turn: int, actions: Tensor, seen: Tensor, legal: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Step each of an env's bids against those that its rivals have drawn, and ask the critic what follows.

        Returns:
            The `(envs, cards)` values. Then, for the bid that was made, the critic's inputs for its outcome, and
            whether the game stays open.
        """
        spec = self.spec
        tables = self._env_tables
        seats = self._env_seats
        hand = legal.float().topk(spec.cards - turn).indices  # (envs, bids)
        is_own = torch.arange(spec.players, device=self.device) == seats[:, :1, None]
        tried = torch.where(is_own, hand[..., None], actions[tables, None])  # (envs, bids, seats)
        copies = State(*(field[tables, None].expand(*hand.shape, *field.shape[1:]) for field in state))

        after, _ = self.game.step(copies, tried)
        outcomes = outcome_inputs(spec, after, turn, seats)
        settled = settled_returns(spec, after, turn, seats)
        if turn < spec.cards - 2:
            values = torch.where(settled.isnan(), self.critic(seen, outcomes), settled)
        else:
            values = (self._step(copies, tried, turn)[1] * is_own).sum(-1)

        made = (hand == actions[tables, seats[:, 0], None]).float().argmax(1, keepdim=True)
        by_card = torch.zeros_like(legal, dtype=values.dtype).scatter(1, hand, values)
        return by_card, outcomes.take_along_dim(made[..., None], dim=1), settled.gather(1, made)[:, 0].isnan()

    def _step(self, state: State, actions: Tensor, turn: int) -> tuple[State, Tensor]:
        """Play round `turn`, and the last round too if that is all that is left."""
        state, rewards = self.game.step(state, actions)
        if turn == self.spec.cards - 2:
            state, last_rewards = self.game.step(state, actions)  # A spent card stands for the lowest in hand.
            rewards = rewards + last_rewards
        return state, rewards / self.recipe.reward_unit

    def _pull_rewards(self, divergences: Tensor) -> Tensor:
        """`(tables, seats)`: each env pays the pull times its divergence from the magnet, and its rivals share that."""
        _, _, pull, _, _ = self._schedule
        paid = divergences.new_zeros(self.tables, self.spec.players)
        paid[self._env_tables, self._env_seats[:, 0]] = pull * divergences
        paid_by_rivals = paid.sum(1, keepdim=True) - paid
        return paid_by_rivals / (self.spec.players - 1) - paid

    def _minibatches(self) -> list[Tensor]:
        """The rows of each gradient step."""
        recipe = self.recipe
        count = recipe.envs * (self.spec.cards - 1)
        shuffles = torch.rand(recipe.epochs, count, device=self.device).argsort(1)
        return [rows for shuffle in shuffles for rows in shuffle.tensor_split(min(recipe.minibatches, count))]

    def _generators(self) -> list[torch.Generator | None]:
        """One for each batch. A lone batch draws from the device's own."""
        if not self.recipe.two_batches:
            return [None]
        return [torch.Generator().manual_seed(seed) for seed in torch.randint(2**62, (2,)).tolist()]

    def _side_by_side(self, function: Callable[[T], R], jobs: list[T]) -> list[R]:
        """Two batches get a thread each. Their gradients' sum is the same in either order, so the run repeats."""
        if len(jobs) == 1 or not all(seat.thread_safe for seat in self._frozen_seats()):
            return [function(job) for job in jobs]

        def on_one_core(job: T) -> R:
            torch.set_num_threads(1)  # Its BLAS has a setting for each thread, and this is a new one.
            return function(job)

        return list(in_order(on_one_core, jobs))

    def _deal(self, generator: torch.Generator | None) -> Tensor:
        if fixed_order(self.spec):
            return self._prizes.expand(self.tables, -1)
        noise = torch.rand(self.tables, self.spec.cards, generator=generator, device=self.device)
        return self._prizes[noise.argsort(1)]

    def _places(self) -> tuple[Tensor, Tensor]:
        """Each env's table, and `(envs, players)` seats: its own, and then its rivals' in the table's order.

        The first seat of every table comes first, and then each other seat of the learner's own tables.
        """
        players = self.spec.players
        counts = [self.tables] + [self.recipe.own_tables] * (players - 1)
        tables = torch.cat([torch.arange(count, device=self.device) for count in counts])
        own_seats = torch.cat([tables.new_full((count,), seat) for seat, count in enumerate(counts)])
        return tables, (own_seats[:, None] + torch.arange(players, device=self.device)) % players

    def _frozen_seats(self) -> list[Seat]:
        return [self.magnet, *self.rivals] if self.magnet else self.rivals

    def _rivals_actions(self, now: Round, drawn_rivals: Tensor, generator: torch.Generator | None) -> Tensor:
        """`(tables, seats)`, with 0 in the learner's seats. `drawn_rivals` says who has each of the others."""
        actions = torch.zeros_like(now.state.hands, dtype=torch.int64)
        if len(drawn_rivals) == 0:
            return actions
        places = torch.arange(len(drawn_rivals), device=self.device)
        tables = self.recipe.own_tables + places // (self.spec.players - 1)
        seats = 1 + places % (self.spec.players - 1)

        mixes = torch.zeros(len(places), self.spec.cards, device=self.device)
        for index, rival in enumerate(self.rivals):
            is_seated = drawn_rivals == index
            if self.stays_on_device:  # A CUDA graph can't pick rows by a mask, so each rival is asked in every seat.
                mixes = torch.where(is_seated[:, None], rival.mixes(now, tables, seats), mixes)
            elif is_seated.any():
                mixes[is_seated] = rival.mixes(now, tables[is_seated], seats[is_seated])
        actions[tables, seats] = draw(mixes, generator)
        return actions


def _start_orthogonal(layer: nn.Module) -> None:
    """A hidden layer's first weights, as in Stable-Baselines3."""
    if isinstance(layer, nn.Linear):
        weight = nn.init.orthogonal_(torch.empty(layer.weight.shape), gain=2**0.5)  # Every device gets the same ones.
        layer.load_state_dict({"weight": weight, "bias": torch.zeros(layer.out_features)})


def neurd_gain(log_mixes: Tensor, values: Tensor, legal: Tensor, limit: float) -> Tensor:
    """`(n,)`, from `(n, cards)` arrays: a gain whose gradient moves each logit by its bid's regret.

    This is NeuRD (Hennes et al., 2020). A policy gradient multiplies that by the bid's probability, so a rare bid is
    slow to come back. No logit is pushed beyond `limit` from the mean of the hand's.
    """
    regrets = values - (log_mixes.exp() * values).sum(1, keepdim=True)
    logits = log_mixes - (legal * log_mixes).sum(1, keepdim=True) / legal.sum(1, keepdim=True)
    may_move = legal & (logits * regrets.sign() < limit)
    return (logits * torch.where(may_move, regrets, 0).detach()).sum(1)


def traced_returns(batch: Batch, trace: float) -> Tensor:
    """`(rounds, envs)`: each bid's reward, plus the next position's value, plus λ times the surprise that followed.

    This is Retrace (Munos et al., 2016). Without random bids and the lookahead, it is the λ-return.
    """
    returns = []
    later = torch.zeros_like(batch.reward[0])
    for turn in reversed(range(len(batch.reward))):
        returns.append(batch.reward[turn] + later)
        surprise = returns[-1] - batch.value[turn]
        later = batch.mean_value[turn] + trace * batch.importance[turn].clamp_max(1) * surprise
    return torch.stack(returns[::-1])


def draw(chances: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """An index along the last axis, in proportion to `chances`."""
    waits = -torch.rand(chances.shape, generator=generator, device=chances.device).clamp_min(_TINY).log()
    return (chances / waits).argmax(-1)
