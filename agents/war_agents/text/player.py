"""The agent that bids by a model's replies."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from war_agents.solvers.mixture import Mixture
from war_agents.text.wording import prompts
from war_env import Agent, Positions, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env.bidding.agent import name_of

Reply = Callable[[list[str]], Sequence[str]]

_MANY = 500  # prompts in a batch
_MARKUP = r"[\s*_`$\\]*+"
_ANSWER = re.compile(rf"\[{_MARKUP}([-+]?\d++(?:\.\d++)?){_MARKUP}\](?!\(http)")  # A link's text is no answer.


def from_text(reply: Reply) -> Agent:
    """The agent that sends its `prompts` to `reply`, and bids the last number in square brackets of each answer.

    An answer with no legal bid is asked for once more, with the reason. After that it plays its lowest card, which a
    match's result counts in `invalid_replies`. It never asks for a forced move.

    Args:
        reply: From a list of prompts to a list of as many answers.

    Example:
        ```python
        agent = war_agents.from_text(lambda prompts: [f"I bid [{prompt.split()[-1]}]." for prompt in prompts])
        ```
    """
    if not callable(reply):
        raise WarError(f"from_text takes a function from a list of prompts to a list of answers, not {reply!r:.80}.")
    return TextPlayer(reply)


def invalid_replies(agent: Agent) -> int | None:
    """How often a player of text, or those in a mixture, got no legal bid so far. None for any other agent."""
    if counts := [each for each in map(invalid_replies, agent.members if isinstance(agent, Mixture) else ()) if each]:
        return sum(counts)
    return getattr(agent, "invalid_replies", None)


class TextPlayer:
    """See `from_text`."""

    depends_on = "history"
    _has_warned = False

    def __init__(self, reply: Reply) -> None:
        self.reply, self.name, self.invalid_replies = reply, name_of(reply), 0  # type: ignore[arg-type]

    def __call__(self, positions: Positions) -> Array:
        legal, rows = positions.legal, np.flatnonzero(positions.legal.sum(axis=1) > 1)
        cards, asking = legal.argmax(axis=1), dict(zip(rows, prompts(positions[rows]), strict=True))
        if len(asking) >= _MANY and not self._has_warned:
            self._has_warned = True
            progress.note(f"{self.name} gets {len(asking):,} prompts for one round. To send fewer, lower --games.")
        for _ in ("the first time", "once more"):
            asked, asking = asking, {}
            for (row, prompt), answer in zip(asked.items(), self._answers(list(asked.values())), strict=True):
                if (bid := _bid_in(answer)) in (np.flatnonzero(legal[row]) + 1).tolist():
                    cards[row] = int(bid or 0) - 1
                else:
                    asking[row] = _with_reason(prompt, bid)
        if asking and not self.invalid_replies:
            progress.note(f"{self.name} gave no legal bid when asked twice. Each time, its lowest card is played.")
        self.invalid_replies += len(asking)
        return np.asarray(np.eye(positions.spec.cards)[cards] * legal)

    def _answers(self, asked: list[str]) -> list[str]:
        """None, which hosted models give when they decline, counts as an answer with no bid."""
        given = self.reply(asked.copy()) if asked else []
        answers = list(given) if isinstance(given, Iterable) and not isinstance(given, str | dict) else []
        if len(answers) != len(asked) or not all(isinstance(answer, str | None) for answer in answers):
            raise WarError(
                f"{self.name} must return a list of {len(asked)} strings, one for each prompt, not {given!r:.80}."
            )
        return [answer or "" for answer in answers]


def _bid_in(answer: str) -> float | None:
    found = _ANSWER.findall(unicodedata.normalize("NFKC", answer))
    return float(found[-1]) if found else None


def _with_reason(prompt: str, bid: float | None) -> str:
    situation, _, request = prompt.rpartition("\n\n")
    fault = "had no bid in square brackets" if bid is None else f"bid {bid:g}, which is not one of your cards"
    return f"{situation}\n\nYour last answer {fault}. Try again.\n{request}"
