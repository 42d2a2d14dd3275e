"""How many games a job plays by default. A player of text may be paid for by the prompt, so it gets few."""

import math
from collections.abc import Iterable, Sequence

from war_agents.text.metering import PROMPTS_BY_DEFAULT, Meter, most_prompts
from war_env import Agent, Spec, WarError
from war_env._util import progress

GAMES_BY_DEFAULT = 10_000
_GIVE_THE_GAMES = "Give its size with --games. A game takes a prompt for each card but the last."


def meter_for(games: int | None) -> Meter:
    """The meter of a job whose user asked for so many `games`, or left that open."""
    return Meter(PROMPTS_BY_DEFAULT if games is None else math.inf, _GIVE_THE_GAMES)


def games_to_play(games: int | None, series: int, lineups: Iterable[Sequence[Agent]], spec: Spec, meter: Meter) -> int:
    """The games for each of these line-ups, in whole series. It says how many prompts they take, if any.

    Without `games`, the job's `meter` then allows just those, so a player of text that wasn't known is refused at once.
    """
    prompts_a_game = sum(most_prompts(agent, spec) for lineup in lineups for agent in lineup)
    if games is None and prompts_a_game:
        whole_series = (PROMPTS_BY_DEFAULT - meter.prompts) // (prompts_a_game * series)
        if not whole_series:
            raise WarError(
                f"Even its fewest games would take this job {prompts_a_game * series:,} prompts, and the default "
                f"allows {PROMPTS_BY_DEFAULT - meter.prompts}. {_GIVE_THE_GAMES}"
            )
    else:
        whole_series = math.ceil((games or GAMES_BY_DEFAULT) / series)

    count = whole_series * series
    if games is None:
        meter.limit = meter.prompts + prompts_a_game * count
    if prompts_a_game:
        progress.note(
            f"With --games {count}, this sends up to {prompts_a_game * count:,} prompts, and one more for each invalid "
            "answer."
        )
    return count
