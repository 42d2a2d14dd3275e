"""What an opponent wins from the Tactic experts if it knows their mixes and looks one round ahead on their critic."""

import numpy as np

import war_agents
from recording import report
from war_agents.bots.adaptive.several_rivals import bid_values
from war_agents.solvers.one_round.grouping import by_hand_size
from war_agents.solvers.one_round.ranks import mixes_by_card, mixes_by_rank
from war_env.bidding.positions import from_seat, hand_size


def reply(positions):
    """Bids the card that gets most against copies of `expert`."""
    expert, cards = war_agents.load("expert"), positions.spec.cards
    by_rank = np.zeros((len(positions), cards))
    for rows, group in by_hand_size(positions):
        views, size = [from_seat(group, seat) for seat in range(group.spec.players)], hand_size(group.hands)
        mixes = np.stack([mixes_by_rank(view, expert(view))[:, :size] for view in views], axis=1)
        by_rank[rows, bid_values(group, mixes).argmax(axis=1) if size > 1 else 0] = 1
    return mixes_by_card(positions, by_rank)


def returns():
    """The reply's mean return with three and with four seats."""
    for players in (3, 4):
        (match,) = war_agents.evaluate(reply, "expert", 20_000, players=players)["results"]
        yield (
            f"expert in tactic players={players}",
            {"return": match["mean_return"], "interval": match["return_interval"]},
        )


if __name__ == "__main__":
    report("lookahead_reply", returns())
