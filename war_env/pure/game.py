"""Tactic and Blitz War as pure functions, written against the array API standard. `step` is the rules.

Nothing here branches on an array's value or changes an array, so JAX and torch can compile all of it.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from war_env._util.errors import WarError, switch, unknown, whole_number
from war_env._util.limits import MAX_ENVS
from war_env.bidding.observation import observation_size
from war_env.bidding.positions import Positions
from war_env.bidding.spec import RULE_OPTIONS, Spec, checked_spec
from war_env.pure import views
from war_env.pure.libraries import library_of, uniform
from war_env.pure.sampling import sample_states
from war_env.pure.state import State, Tensor, checked_actions, checked_prizes, checked_state


@dataclass(frozen=True)
class FunctionalGame:
    """A bidding game as pure functions of a `State`, in NumPy, JAX or torch. Build one with `war_env.functional`.

    Attributes:
        spec: The rules.
        history: Whether observations include the past rounds.
    """

    spec: Spec
    history: bool = False

    def __post_init__(self) -> None:
        checked_spec(self.spec)
        object.__setattr__(self, "history", switch("history", self.history))

    def start(self, prizes: Tensor) -> State:
        """The games before their first round, from `(..., cards)` prizes in their order, in that library and device."""
        library, prizes = checked_prizes(self.spec, prizes)
        xp = library.xp
        players = self.spec.players
        cards = self.spec.cards

        prize = xp.astype(prizes[..., 0], xp.int32)
        full = partial(library.full, prize)
        everything = (1 << cards) - 1
        return State(
            hands=full(everything, xp.int32, players),
            scores=full(0, xp.int32, players),
            deck=self._turn_up(full(everything, xp.int32), prize),
            prize=prize,
            carry=full(0, xp.int32),
            played=full(0, xp.int32),
            prizes=prizes,
            bids=full(0, xp.int8, cards, players),
            takers=full(-1, xp.int8, cards),
        )

    def step(self, state: State, actions: Tensor) -> tuple[State, Tensor]:
        """Play a round with `(..., players)` actions, and return the next state and `(..., players)` rewards.

        Action `i` bids card `i + 1`. A spent card becomes the lowest in hand. A finished game stays as it is,
        and pays 0. Rewards are float32, or float64 where that is the library's default.
        """
        library, actions = checked_actions(self.spec, state, actions)
        spec = self.spec
        xp = library.xp
        rounds = library.arange(spec.cards, actions.ndim)
        seats = library.arange(spec.players, actions.ndim)
        real = library.float_type()

        # Each seat spends the card that it chose, or its lowest if that one is gone. An empty hand bids 0.
        chosen = state.hands & (1 << actions)
        lowest = state.hands & -state.hands
        spent = xp.where(chosen > 0, chosen, lowest)
        hands = state.hands - spent
        bids = library.bit_length(spent, spec.cards)

        # Equal bids cancel, and the highest that stands alone takes the stake. If ties discard, only the top bid can.
        is_alone = xp.count_nonzero(bids[..., :, None] == bids[..., None, :], axis=-1) == 1
        contenders = xp.where(is_alone, bids, 0) if spec.ties == "carry" else bids
        takes = is_alone & (bids == xp.max(contenders, axis=-1, keepdims=True))
        taker = xp.max(xp.where(takes, seats, -1), axis=-1)
        stake = state.prize + state.carry
        gains = xp.where(takes, stake[..., None], 0)
        scores = state.scores + gains

        # A stake that nobody took carries over, unless ties discard or no round is left. The next prize is turned up.
        played = xp.where(state.played < spec.cards, state.played + 1, state.played)
        carry = xp.where((taker < 0) & (played < spec.cards) & (spec.ties == "carry"), stake, 0)
        is_next = rounds == played[..., None]
        prize = xp.sum(xp.astype(is_next, xp.int8) * state.prizes, axis=-1, dtype=xp.int32)
        deck = self._turn_up(state.deck, prize)

        # With `points`, each round pays its gains. With `win`, the last one shares 1 among those with most points.
        if spec.objective == "points":
            paid = xp.astype(gains, real)
        else:
            wins = xp.astype(scores == xp.max(scores, axis=-1, keepdims=True), real)
            paid = xp.where(state.played[..., None] == spec.cards - 1, wins / xp.sum(wins, axis=-1, keepdims=True), 0.0)
        # A seat's reward is what it is paid, less the mean of what the others are.
        rewards = paid - (xp.sum(paid, axis=-1, keepdims=True) - paid) / (spec.players - 1)

        is_now = rounds == state.played[..., None]
        past_bids = xp.where(is_now[..., None], xp.astype(bids, xp.int8)[..., None, :], state.bids)
        takers = xp.where(is_now, xp.astype(taker, xp.int8)[..., None], state.takers)
        return State(hands, scores, deck, prize, carry, played, state.prizes, past_bids, takers), rewards

    def _turn_up(self, deck: Tensor, prize: Tensor) -> Tensor:
        """`deck` without `prize`. Of Blitz's equal prizes, the last one leaves, so a deck shows only their number."""
        if self.spec.game == "blitz":
            return deck & (deck >> 1)
        return deck & ~((1 << prize) >> 1)

    def is_over(self, state: State) -> Tensor:
        """`(...)` bool: whether the last round has been played."""
        checked_state(self.spec, state)
        return state.played == self.spec.cards

    def deal(self, rng: Any, count: int | None = None) -> Tensor:
        """`(count, cards)` int32 prizes in the order that they will come, or `(cards,)` for one game.

        `rng` is a JAX key, a `torch.Generator` or a NumPy `Generator`. The prizes are in its library, on its device.
        torch can't compile a `Generator`, so there, deal outside the compiled function.
        """
        games = () if count is None else (whole_number("count", count, 0, MAX_ENVS),)
        noise = uniform(rng, (*games, self.spec.cards))
        library = library_of({"rng": noise})
        xp = library.xp
        rounds = library.arange(self.spec.cards, noise.ndim)
        zeros = 0 * xp.astype(noise, xp.int32)  # spread over JAX's devices as the keys are
        if self.spec.game == "blitz":
            return zeros + 1
        if self.spec.prize_order == "ascending":
            return zeros + 1 + rounds
        if self.spec.prize_order == "descending":
            return zeros + self.spec.cards - rounds

        # The ranks of the noise are a shuffle. Counting them is several times as fast as XLA's sort.
        this, other = noise[..., :, None], noise[..., None, :]
        is_above = (this > other) | ((this == other) & (rounds[..., :, None] > rounds[..., None, :]))
        return xp.astype(xp.count_nonzero(is_above, axis=-1), xp.int32) + 1

    @property
    def observation_size(self) -> int:
        """The length of a seat's observation."""
        return observation_size(self.spec, self.history)

    def observe(self, state: State) -> tuple[Tensor, Tensor]:
        """The environments' `(..., players, size)` float32 observations and `(..., players, cards)` int8 masks."""
        return views.observe(checked_state(self.spec, state), self.spec, self.history, state)

    def positions(self, state: State, seat: int) -> Positions:
        """What `seat` may see of each game, so that any agent can be asked. The leading axes become one.

        It copies to NumPy, so it can't be compiled.
        """
        checked_state(self.spec, state)
        return views.positions(self.spec, state, whole_number("seat", seat, 0, self.spec.players - 1))

    def sample_states(self, positions: Positions, rng: np.random.Generator) -> State:
        """For each position, a NumPy state that its seat, which becomes seat 0, can't tell from the true one.

        The unseen prizes are dealt afresh. With hidden bids, the rivals' past bids are drawn among those that fit all
        that the seat saw: uniformly with two seats, and nearly so with more.
        """
        return sample_states(self.spec, self.history, positions, rng)


def functional(game: str | Spec = "tactic", *, history: bool = False, **rules: Any) -> FunctionalGame:
    """Tactic or Blitz War as pure functions, for JAX, torch and search.

    Args:
        game: `"tactic"`, `"blitz"` or a `Spec`.
        history: Add the past rounds to the observations.
        **rules: `players`, `cards`, `ties`, `objective`, `prize_order` and `hidden_bids`.

    Example:
        ```python
        game = war_env.functional("tactic", players=3)
        state = game.start(game.deal(np.random.default_rng(0), 4096))
        observations, masks = game.observe(state)
        state, rewards = game.step(state, masks.argmax(-1))
        ```
    """
    for name in rules:
        if name not in RULE_OPTIONS:
            raise unknown("option", name, (*RULE_OPTIONS, "history"))
        if isinstance(game, Spec):
            raise WarError(f"A Spec has all the rules already. Give {name} to Spec.of, or give the game by its name.")
    return FunctionalGame(game if isinstance(game, Spec) else Spec.of(game, **rules), history)
