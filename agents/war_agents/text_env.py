"""`TextWar-v0`: the Gymnasium env, with a prompt for its observation and a reply for its action."""

import string
from typing import Any

from gymnasium import spaces

from war_agents.solvers.grading import bid_costs, is_quick_to_grade, prepare_to_grade
from war_agents.text.replies import parse_bid
from war_agents.text.wording import last_words, prompts
from war_env import BiddingBatch, Positions, WarError
from war_env._util.errors import one_of
from war_env.bidding.bits import to_cards
from war_env.bidding.rules import return_range
from war_env.envs.base import no_game
from war_env.envs.single_agent import Opponents, WarEnv

_LONGEST_PROMPT = 8192  # characters


class _AnyText(spaces.Text):
    """Every string is in it. Its length and letters are only those of its samples."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class TextWarEnv(WarEnv):
    """One game against agents, in words. docs/reference/environments.md describes it."""

    _OPTIONS = (*WarEnv._OPTIONS, "reward")  # noqa: SLF001
    _games: BiddingBatch

    def __init__(self, game: str, opponent: Opponents, reward: str = "outcome", **options: Any) -> None:
        if game == "classic":
            raise WarError("Classic War has no bids, so there is nothing to ask. Choose the game tactic or blitz.")
        if "illegal" in options or "history" in options:
            raise WarError("The options illegal and history don't apply to a game of text. Leave them out.")
        self.reward = one_of("reward", reward, ("outcome", "cost"))
        super().__init__(game, opponent, **options)
        self.observation_space: Any = spaces.Text(_LONGEST_PROMPT, charset=string.printable)
        self.action_space = _AnyText(16, charset=string.digits + "[]")

        spec = self._games.spec
        self._grades = self.reward == "cost" or is_quick_to_grade(spec)
        if self._grades:
            prepare_to_grade(spec)
        least, most = return_range(spec)
        self._penalty = 2 * (most - least)

    def reset(  # type: ignore[override]
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Deal a new game, as the other envs do. Returns the first prompt."""
        _, info = super().reset(seed=seed, options=options)
        del info["illegal_bid"]
        return prompts(self.positions())[0], info

    def step(self, action: str | None) -> tuple[str, float, bool, bool, dict[str, Any]]:  # type: ignore[override]
        """Play the bid of a reply, or the lowest card if it has no legal one."""
        if self._cycles is None:
            raise no_game()
        if not isinstance(action, str | None):
            raise WarError(f"An action of this env is the text of a reply, such as 'I bid [3]', not {action!r:.80}.")
        before = self.positions()
        hand = to_cards(before.hands[0, 0])
        bid = parse_bid(action, before.spec.cards)
        card = bid if bid in hand else hand[0]
        grade = {"cost": float(bid_costs(before)[0, card - 1])} if self._grades else {}

        _, reward, terminated, truncated, info = super().step(card - 1)
        if self.reward == "cost":
            reward = 0.0 - grade["cost"]
        if card != bid:
            reward -= self._penalty
        del info["illegal_bid"]
        info |= {"bid": bid or 0, "invalid_reply": card != bid, **grade}
        words = last_words if terminated else prompts
        return words(self.positions())[0], reward, terminated, truncated, info

    def positions(self) -> Positions:
        """The one position that the latest prompt describes."""
        return self._games.positions(0, history=True)
