"""The compiled loops that deal, step and observe games of classic War."""

from typing import Any

import numpy as np

from war_env._util.arrays import Array, Arrays
from war_env._util.compiling import jitable, kernel
from war_env._util.rng import branch, shuffle
from war_env.classic.rules import ACE, DECK, NOBODY, battle, ending_of

OBSERVATION_SIZE = 5
# A deal has no choices, so its ending is worked out when it is dealt. That is how a cycle is caught at
# its first repeat without a record of the positions. The ending is never observed before it comes.
GAME = np.dtype(
    [
        ("key", np.uint64),
        ("episode", np.int64),
        ("top", np.int64, 2),
        ("size", np.int64, 2),
        ("battles", np.int64),
        ("last_battle", np.int64),
        ("laid", np.int32),  # by each side in the latest battle
        ("taker", np.int8),  # of the latest battle
        ("winner", np.int8),
        ("top_rank", np.uint8),
        ("cycle", np.bool_),
        ("over", np.bool_),
    ],
    align=True,
)


@jitable
def _deal(game: Any, rings: Array, cards: Array, split: int, limit: int, scratch: Array) -> None:
    """Deal `cards`, the first `split` to seat 0; or a shuffled deck, if `cards` is empty."""
    game["episode"] += 1
    deck = rings[0]
    count = len(cards) or len(DECK)
    game["top_rank"] = ACE
    for place in range(count):
        deck[place] = cards[place] if len(cards) else DECK[place]
        game["top_rank"] = max(game["top_rank"], deck[place])
    if not len(cards):
        shuffle(deck, count, branch(game["key"], game["episode"]))
    for place in range(split, count):
        rings[1, place - split] = deck[place]

    game["top"][0] = game["top"][1] = 0
    game["size"][0] = split
    game["size"][1] = count - split
    game["battles"] = 0
    game["laid"] = 0
    game["taker"] = NOBODY
    game["over"] = False
    game["last_battle"], game["winner"], game["cycle"] = ending_of(rings, (0, 0, split, count - split), limit, scratch)


@jitable
def _observe(game: Any, rings: Array, limit: int, observation: Array, mask: Array) -> None:
    for seat in range(len(observation)):
        for place in range(2):
            side = seat ^ place  # the own side first
            shown = rings[side, (game["top"][side] - 1) & (rings.shape[1] - 1)] if game["battles"] else 0
            observation[seat, place] = game["size"][side] / (game["size"][0] + game["size"][1])
            observation[seat, 2 + place] = shown / game["top_rank"]
        observation[seat, 4] = game["battles"] / limit if limit else 0.0
        mask[seat, 0] = 1


@kernel
def deal(games: Array, rings: Array, rows: Array, cards: Array, split: int, limit: int, scratch: Array) -> None:
    """Deal the chosen `rows`."""
    for row in range(len(games)):
        if rows[row]:
            _deal(games[row], rings[row], cards, split, limit, scratch)


@kernel
def advance(
    games: Array, rings: Array, cards: Array, limit: int, scratch: Array, deal_at_once: bool, step: Arrays
) -> None:
    """Fight a battle in each running game, deal each finished one again, and observe them all."""
    observation, mask, reward, done = step
    for row in range(len(games)):
        game = games[row]
        top = game["top"]
        size = game["size"]
        was_over = game["over"]
        if not was_over:
            piles, game["taker"], game["laid"] = battle(rings[row], (top[0], top[1], size[0], size[1]))
            top[0], top[1], size[0], size[1] = piles
            game["battles"] += 1
            game["over"] = game["battles"] == game["last_battle"]
        done[row] = game["over"] and not was_over
        for seat in range(2):
            if done[row] and game["winner"] != NOBODY:
                reward[row, seat] = 1.0 if game["winner"] == seat else -1.0
            else:
                reward[row, seat] = 0.0
        if was_over or (game["over"] and deal_at_once):
            _deal(game, rings[row], cards, len(DECK) // 2, limit, scratch)
        _observe(game, rings[row], limit, observation[row], mask[row])


@kernel
def observe(games: Array, rings: Array, limit: int, observation: Array, mask: Array) -> None:
    """Write each game's observations and masks."""
    for row in range(len(games)):
        _observe(games[row], rings[row], limit, observation[row], mask[row])
