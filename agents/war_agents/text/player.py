"""The agent that bids by a model's replies."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from war_agents.text import metering
from war_agents.text.replies import parse_bid
from war_agents.text.wording import asked_again, prompts
from war_env import Agent, Positions, Spec, WarError
from war_env._util import progress
from war_env._util.arrays import Array
from war_env.bidding.agent import name_of

Reply = Callable[[list[str]], Sequence[str]]
_Question = tuple[str, tuple[int, ...]]  # a prompt, and the hand that it shows, lowest card first
_TRIES = 2


def from_text(reply: Reply) -> Agent:
    """The agent that sends its `prompts` to `reply`, and bids what `parse_bid` reads in each answer.

    An answer with no legal bid is asked for once more, with that answer and the reason. After that it plays its lowest
    card, which results count in `invalid_replies`. It never asks for a forced move.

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


class TextPlayer:
    """See `from_text`."""

    depends_on = "history"

    def __init__(self, reply: Reply) -> None:
        self.reply = reply
        self.name = name_of(reply)  # type: ignore[arg-type]
        self.invalid_replies = 0

    def most_prompts(self, spec: Spec) -> int:
        """The moves of a game that have a choice."""
        return spec.cards - 1

    def __call__(self, positions: Positions) -> Array:
        legal = positions.legal
        rows = np.flatnonzero(legal.sum(axis=1) > 1)
        hands = [tuple((np.flatnonzero(legal[row]) + 1).tolist()) for row in rows]
        questions = list(zip(prompts(positions[rows]), hands, strict=True))

        memory = next((meter for meter in metering.running_meters() if meter.remembers), None)
        bids = legal.argmax(axis=1) + 1  # a forced move's
        if memory:
            bids[rows] = self._remembered_bids(questions, positions.spec.cards, memory)
        else:
            bids[rows] = self._bids(questions, positions.spec.cards)
        return np.asarray(np.eye(positions.spec.cards)[bids - 1] * legal)

    def _remembered_bids(self, questions: list[_Question], cards: int, meter: metering.Meter) -> list[int]:
        """Like `_bids`, but a prompt is sent once for all its copies, and no more once it has had one answer twice."""
        unsettled = []
        for prompt, hand in dict.fromkeys(questions):
            earlier = meter.bids.setdefault((self, prompt), [])
            if len(earlier) < 2 or len(set(earlier)) > 1:
                unsettled.append((prompt, hand))
        for (prompt, _), bid in zip(unsettled, self._bids(unsettled, cards), strict=True):
            meter.bids[self, prompt].append(bid)
        return [meter.bids[self, prompt][-1] for prompt, _ in questions]

    def _bids(self, questions: list[_Question], cards: int) -> list[int]:
        """A legal card for each question."""
        metering.count_prompts(self.name, len(questions))
        bids = [hand[0] for _, hand in questions]
        unanswered = {index: prompt for index, (prompt, _) in enumerate(questions)}
        exchanges: list[list[metering.Exchange]] = [[] for _ in questions]
        for _ in range(_TRIES):
            answers = self._answers(list(unanswered.values()))
            for index, answer in zip(list(unanswered), answers, strict=True):
                prompt, hand = questions[index]
                bid = parse_bid(answer, cards)
                exchanges[index].append(metering.Exchange(unanswered[index], answer, invalid=bid not in hand))
                if bid is not None and bid in hand:
                    bids[index] = bid
                    del unanswered[index]
                else:
                    unanswered[index] = asked_again(prompt, answer, bid)

        if unanswered and not self.invalid_replies:
            progress.note(f"{self.name} gave no legal bid when asked twice. Each time, its lowest card is played.")
        self.invalid_replies += len(unanswered)
        metering.count_invalid_replies(len(unanswered))
        for of_move, card in zip(exchanges, bids, strict=True):
            metering.report_move(of_move, card)
        return bids

    def _answers(self, asked: list[str]) -> list[str | None]:
        if not asked:
            return []
        given = self.reply(asked.copy())
        is_a_list = isinstance(given, Iterable) and not isinstance(given, str | dict)
        answers: list[str | None] = list(given) if is_a_list else []
        if len(answers) != len(asked) or not all(isinstance(answer, str | None) for answer in answers):
            raise WarError(
                f"{self.name} must return a list of {len(asked)} strings, one for each prompt, not {given!r:.80}."
            )
        return answers
