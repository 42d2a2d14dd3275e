"""The compiled loops that deal, step and observe bidding games.

Indices are cast to `np.uint64` where speed matters, since numba tests each signed one for being negative.
"""

from functools import cache
from typing import Any

import numpy as np

from war_env._util.arrays import Array
from war_env._util.compiling import jitable, kernel
from war_env._util.rng import branch, shuffle, uniform
from war_env.bidding.bits import all_if_equal, lowest, nonzero, only, spread
from war_env.bidding.mixes import total_in_hand
from war_env.bidding.observation import (
    Switch,
    clear_hidden_rounds,
    seat_after,
    write_hidden_round,
    write_history,
    write_position,
)
from war_env.bidding.rules import (
    full_hand,
    next_carry,
    playable,
    points_reward,
    taking_seat,
    turn_up,
    win_reward,
    win_share,
    winning_bid,
)
from war_env.bidding.spec import MAX_CARDS

# An episode's random stream: the shuffle draws first, then each seat's bids by round.
_FIRST_BID_DRAW = MAX_CARDS


@cache
def game_record(players: int) -> np.dtype[Any]:
    """The state of one game. With two seats it fills one cache line.

    Kernels compile for each record, so in them the number of seats is a constant and the loops over them unroll.
    """
    fields = [
        ("key", np.uint64),
        ("episode", np.uint32),
        ("deck", np.int16),
        ("prize", np.int8),
        ("carry", np.int8),
        ("played", np.int8),
        ("over", np.bool_),
        ("hands", np.int16, (players,)),
        ("scores", np.int8, (players,)),
        ("order", np.int8, (MAX_CARDS,)),  # the prizes by round, those to come included
        ("bids", np.int8, (MAX_CARDS, players)),  # by round and seat; stale from `played` on
    ]
    return np.dtype(fields, align=True)


@jitable
def _begin(rules: Any, game: Any) -> None:
    for seat in range(len(game["hands"])):
        game["hands"][seat] = full_hand(rules.cards)
        game["scores"][seat] = 0
    game["played"] = game["carry"] = 0
    game["over"] = False
    game["prize"] = game["order"][0]
    game["deck"] = turn_up(rules, full_hand(rules.cards), game["prize"])


@jitable
def _deal(rules: Any, game: Any) -> None:
    game["episode"] += 1
    for slot in range(MAX_CARDS):
        game["order"][slot] = rules.order[slot]
    if rules.shuffles:
        shuffle(game["order"], rules.cards, branch(game["key"], game["episode"]))
    _begin(rules, game)


@jitable
def _play_round(rules: Any, players: int, game: Any, actions: Array, reward: Array, illegal: Array) -> None:
    bids = game["bids"][np.uint64(game["played"])]
    for seat in range(players):
        card = playable(game["hands"][seat], actions[seat] + 1)
        illegal[seat] = card != actions[seat] + 1
        game["hands"][seat] ^= only(card)
        bids[seat] = card

    winner = winning_bid(rules, players, bids)
    stake = game["prize"] + game["carry"]
    all_gains = stake if winner > 0 else 0
    for seat in range(players):
        gain = stake & all_if_equal(bids[seat], winner)
        game["scores"][seat] += gain
        reward[seat] = points_reward(players, gain, all_gains) if rules.points else 0.0

    game["played"] += 1
    if game["played"] < rules.cards:
        game["carry"] = next_carry(rules, stake, winner > 0)
        game["prize"] = game["order"][np.uint64(game["played"])]
        game["deck"] = turn_up(rules, game["deck"], game["prize"])
        return

    game["over"] = True
    game["prize"] = game["carry"] = 0
    if not rules.points:
        for seat in range(players):
            reward[seat] = win_reward(players, win_share(game["scores"], players, seat))


@jitable
def _observe(rules: Any, cards: int, hidden: Switch, history: Switch, game: Any, out: Array, mask: Array) -> None:
    players = len(game["hands"])
    position = game["hands"], game["scores"], game["deck"], game["prize"], game["carry"]
    write_position(out, rules, players, cards, hidden, position)
    for seat in range(players):
        if seat < len(mask):
            spread(mask, seat * cards, game["hands"][seat], cards)
    if hidden is not None:
        clear_hidden_rounds(out, rules, players)
        for past in range(game["played"]):
            prize = game["order"][np.uint64(past)]
            bids = game["bids"][np.uint64(past)]
            write_hidden_round(out, rules, players, past, prize, bids, taking_seat(rules, players, bids))
    if history is not None:
        for seat in range(len(out)):
            write_history(out[seat], rules, seat, game["played"], game["order"], game["bids"])


@kernel
def deal(spec: Array, games: Array, rows: Array, order: Array) -> None:
    """Deal the chosen `rows`: by the rules, or with the prizes in `order` unless that is empty."""
    for row in range(len(games)):
        if rows[row]:
            _deal(spec[0], games[row])
            if len(order):
                for turn in range(len(order)):
                    games[row]["order"][turn] = order[turn]
                _begin(spec[0], games[row])


@kernel
def play_rounds(spec: Array, games: Array, rows: Array, actions: Array, reward: Array, illegal: Array) -> None:
    """Play the same `(rounds, players)` actions in the chosen `rows`. `reward` and `illegal` are scratch space."""
    for row in range(len(games)):
        if rows[row]:
            for turn in range(len(actions)):
                _play_round(spec[0], len(games[row]["hands"]), games[row], actions[turn], reward, illegal)


@kernel
def first_refused(spec: Array, games: Array, actions: Array, refuse_spent: bool) -> int:
    """The flat index of the first action that can't be taken, or -1. A finished game takes any."""
    players = spec[0].players
    cards = spec[0].cards

    # This loop has no exit, so it runs as vector instructions. Without its sign, a negative action is a huge one.
    largest = np.uint64(0)
    for index in range(np.uint64(actions.size)):
        given = np.uint64(actions.flat[index])
        largest = given if given > largest else largest
    if largest < np.uint64(cards) and not refuse_spent:
        return -1

    for row in range(len(games)):
        for seat in range(players):
            action = actions[row, seat]
            refused = not 0 <= action < cards or (refuse_spent and not games[row]["hands"][seat] >> action & 1)
            if refused and not games[row]["over"]:
                return row * players + seat  # type: ignore[no-any-return]
    return -1


@kernel
def advance(
    start: int,
    stop: int,
    spec: Array,
    ten_cards: Switch,
    hidden: Switch,
    history: Switch,
    games: Array,
    deal_at_once: bool,
    actions: Array,
    observation: Array,
    mask: Array,
    reward: Array,
    done: Array,
    illegal: Array,
) -> None:
    """Play a round in each running game, deal each finished one again, and observe them all.

    With no `actions`, it only observes. `ten_cards` makes the usual hand's size a constant, which is a tenth faster.
    """
    rules = spec[0]
    cards = rules.cards if ten_cards is None else 10
    for row in range(np.uint64(start), np.uint64(stop)):
        game = games[row]
        players = len(game["hands"])
        if len(actions):
            was_over = game["over"]
            if was_over:
                for seat in range(players):
                    reward[row, seat] = 0.0
                    illegal[row, seat] = False
            else:
                _play_round(rules, players, game, actions[row], reward[row], illegal[row])
            done[row] = game["over"] and not was_over
            if was_over or (game["over"] and deal_at_once):
                _deal(rules, game)
        _observe(rules, cards, hidden, history, game, observation[row], mask[row])


@kernel
def copy_positions(games: Array, rows: Array, seat: int, by_seat: Array, centre: Array) -> int:
    """Copy the positions of `rows`, and return how many of those games are over.

    `by_seat` gets the hands and the scores, with `seat` first. `centre` gets the decks, the prizes and the carries.
    """
    over = 0
    for index in range(np.uint64(len(rows))):
        game = games[np.uint64(rows[index])]
        players = len(game["hands"])
        for place in range(players):
            owner = np.uint64(seat_after(seat, place, players))
            by_seat[0, index, place] = game["hands"][owner]
            by_seat[1, index, place] = game["scores"][owner]
        centre[0, index] = game["deck"]
        centre[1, index] = game["prize"]
        centre[2, index] = game["carry"]
        over += game["over"]
    return over


@kernel
def sample(games: Array, rows: Array, seat: int, mixes: Array, actions: Array) -> int:
    """Draw the action of `seat` in each of `rows` from its mix, with the game's random stream.

    Returns the first index at which the mix is not a legal one, or -1.
    """
    for index in range(np.uint64(len(rows))):
        game = games[np.uint64(rows[index])]
        hand = game["hands"][np.uint64(seat)]
        mix = mixes[index]
        support = nonzero(mix)
        total = total_in_hand(mix, support, hand)
        if not total:
            return np.int64(index)  # type: ignore[return-value]

        cards = support & hand
        if cards & (cards - 1):  # There are two cards or more to draw from.
            draw = uniform(branch(game["key"], game["episode"]), _FIRST_BID_DRAW + seat * MAX_CARDS + game["played"])
            scale = 1 / total
            cumulative = 0.0
            passed = 0
            # The bid is the first card whose cumulative probability is above the draw, or else the last card. Those
            # before it are collected without a branch, which the processor would often guess wrong.
            while cards & (cards - 1):
                cumulative += mix[np.uint64(lowest(cards) - 1)] * scale
                passed |= cards & -cards & -np.int64(cumulative <= draw)
                cards &= cards - 1
            cards = support & hand & ~passed
        actions[index] = lowest(cards) - 1
    return -1


@kernel
def win_shares(games: Array, shares: Array) -> None:
    """Write each seat's share of the win, as the scores stand."""
    for row in range(len(games)):
        for seat in range(shares.shape[1]):
            shares[row, seat] = win_share(games[row]["scores"], shares.shape[1], seat)


@kernel
def copy_info(games: Array, seat: int, score: Array, bids: Array) -> None:
    """Copy the score of `seat`, and the last round's bids: zeros before the first."""
    for row in range(np.uint64(len(games))):
        game = games[row]
        played = game["played"]
        score[row] = game["scores"][np.uint64(seat)]
        for other in range(len(game["hands"])):
            bids[row, other] = game["bids"][np.uint64(played - 1), other] if played else 0
