"""What a reply that knows the Tactic experts' mixes, and looks one round ahead on their critic, wins from them."""

import numpy as np

import war_agents
from timing import print_header, print_row
from war_agents.lookahead.one_round import by_hand_size
from war_agents.lookahead.ranks import mixes_by_card, mixes_by_rank
from war_agents.responses.several_rivals import bid_values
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


if __name__ == "__main__":
    print_header("players", "return", "95% interval")
    for players in (3, 4):
        (match,) = war_agents.evaluate(reply, "expert", 20_000, players=players)["results"]
        print_row(players, f"{match['mean_return']:.3f}", "{:.3f} to {:.3f}".format(*match["return_interval"]))
