"""How many games a job plays by default. A player of text may be paid for by the prompt, so it gets few."""

import math
from collections.abc import Iterable, Sequence

from war_agents.text.metering import PROMPTS_BY_DEFAULT, Meter, is_a_player_of_text, prompts_left
from war_env import Agent, Spec, WarError
from war_env._util import progress

GAMES_BY_DEFAULT = 10_000
GIVE_THE_GAMES = "Give its size with --games. A game takes a prompt for each card but the last."


def meter_for(games: int | None) -> Meter:
    """The meter of a job whose user asked for so many `games`, or left that open."""
    return Meter(PROMPTS_BY_DEFAULT if games is None else math.inf, GIVE_THE_GAMES)


def games_to_play(games: int | None, series: int, lineups: Iterable[Sequence[Agent]], spec: Spec) -> int:
    """The games for each of these line-ups, in whole series. It says how many prompts they take, if any."""
    text_seats = sum(is_a_player_of_text(agent) for lineup in lineups for agent in lineup)
    prompts_a_game = text_seats * (spec.cards - 1)
    if games is None and text_seats:
        whole_series = int(prompts_left()) // (prompts_a_game * series)
        if not whole_series:
            raise WarError(
                f"The least that this job could send to its players of text is {prompts_a_game * series:,} prompts, "
                f"and {PROMPTS_BY_DEFAULT} are allowed by default. {GIVE_THE_GAMES}"
            )
    else:
        whole_series = math.ceil((games or GAMES_BY_DEFAULT) / series)

    count = whole_series * series
    if text_seats:
        progress.note(
            f"This sends {prompts_a_game * count:,} prompts, and one more for each invalid answer, to play {count:,} "
            "games in each match. --games changes that."
        )
    return count
