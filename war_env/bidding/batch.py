"""A batch of Tactic or Blitz games."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from war_env._util.arrays import Array, as_array
from war_env._util.compiling import bound
from war_env._util.errors import WarError, one_of, switch, whole_number
from war_env._util.rng import Seed
from war_env._util.threads import over_rows
from war_env.bidding import kernels
from war_env.bidding.agent import Agent, answer_of, dependency_of, illegal_mix, prepared, with_memory
from war_env.bidding.bits import to_cards, to_flags
from war_env.bidding.deals import Deal, checked_deal
from war_env.bidding.fields import replace_unchecked, unchecked
from war_env.bidding.observation import as_switch, observation_size
from war_env.bidding.positions import Positions, as_shown
from war_env.bidding.rules import full_hand, prizes_in
from war_env.bidding.spec import MAX_PLAYERS, Spec, checked_spec, fixed_order, packed
from war_env.bidding.view import BiddingView, past_rounds
from war_env.engine import Batch, Step

# For a step that only observes.
_NO_ACTIONS = np.empty((0, 0), np.int64)
_NO_OUTCOME = (np.empty((0, 0)), np.empty(0, bool), np.empty((0, 0), bool))  # reward, done and illegal
_AGENTS_REMEMBERED = 64


class BiddingBatch(Batch):
    """Tactic or Blitz games. Action `i` bids card `i + 1`.

    Attributes:
        spec: The rules.
    """

    def __init__(
        self,
        spec: Spec,
        games: int,
        seed: Seed = None,
        *,
        illegal: str = "lowest",
        history: bool = False,
        autoreset: str = "next_step",
    ) -> None:
        self.spec = checked_spec(spec)
        super().__init__(games, kernels.game_record(spec.players), autoreset)
        self._options_code = np.uint32(zlib.crc32(str(replace(spec, objective="win")).encode()))
        self._prepared: dict[int, Agent] = {}
        self.players = spec.players
        self.actions = spec.cards
        self.observation_size = observation_size(spec, switch("history", history))
        self._refuses_spent = one_of("illegal", illegal, ("lowest", "raise")) == "raise"
        self._rules = packed(spec)
        self._all_rows = np.arange(len(self))
        # What `kernels.advance` takes as `spec`, `ten_cards`, `hidden` and `history`.
        self._variant = (
            self._rules,
            as_switch(spec.cards == 10),
            as_switch(spec.hidden_bids),
            as_switch(history and not spec.hidden_bids),
        )
        self.reseed(seed)
        self.reset()

    @property
    def scores(self) -> Array:
        """`(n, players)`: every seat's points."""
        return self._games["scores"].astype(np.int64)

    @property
    def shares(self) -> Array:
        """`(n, players)`: every seat's share of the win, were the game to end as it stands."""
        shares = np.empty((len(self), self.players))
        kernels.win_shares(self._games, shares)
        return shares

    def positions(self, seat: int, rows: Array | None = None, history: bool = False) -> Positions:
        """The positions as `seat` sees them, in every game or in those at the indices `rows`."""
        seat = whole_number("seat", seat, 0, self.players - 1)
        return self._positions(seat, self._indices(rows), bool(history))[0]

    def whole_positions(self) -> Positions:
        """Internal: every game from seat 0, with its past rounds and with hidden bids shown."""
        return self._positions(0, self._all_rows, history=True, whole=True)[0]

    def act(self, agent: Agent, seat: int, rows: Array | None = None) -> Array:
        """Sample `agent`'s action at `seat`, in every game or in those at the indices `rows`.

        The draw comes from each game's random stream. A finished game gets action 0, and the agent isn't asked.
        An agent that was made for other rules is refused. One with a memory plays each game as its first.
        """
        seat = whole_number("seat", seat, 0, self.players - 1)
        rows = self._indices(rows)
        if id(agent) not in self._prepared:
            if len(self._prepared) >= _AGENTS_REMEMBERED:
                self._prepared = {}
            self._prepared[id(agent)] = prepared(agent, self.spec)
        return self.draw_actions(agent, seat, rows)

    def draw_actions(self, agent: Agent, seat: int, rows: Array | None = None, memories: Array | None = None) -> Array:
        """Internal: `act`, for an agent that is prepared for these rules. `memories` has a row for every game."""
        rows = self._all_rows if rows is None else rows
        positions, over = self._positions(seat, rows, dependency_of(agent) == "history")
        if over or not len(rows):
            actions = np.zeros(len(rows), np.int64)
            if over < len(rows):
                running = ~self._games["over"].take(rows)
                actions[running] = self.draw_actions(agent, seat, rows[running], memories)
            return actions

        if memories is None:
            positions = with_memory(agent, positions)
        else:
            positions = replace_unchecked(positions, memory=memories[rows])
        mixes = answer_of(agent, positions)
        if not mixes.flags.carray:
            mixes = mixes.copy()

        actions = np.empty(len(rows), np.int64)
        illegal_row = kernels.sample(self._games, rows, seat, mixes, actions)
        if illegal_row >= 0:
            raise illegal_mix(agent, positions, mixes, illegal_row)
        return actions

    def info(self, seat: int) -> dict[str, Array]:
        """`score` `(n,)` of `seat`, and the last round's `bids` `(n, players)`, in which hidden ones are 0."""
        seat = whole_number("seat", seat, 0, self.players - 1)
        score = np.empty(len(self), np.int64)
        bids = np.empty((len(self), self.players), np.int64)
        kernels.copy_info(self._games, seat, score, bids)
        if self.spec.hidden_bids:
            bids *= np.arange(self.players) == seat
        return {"score": score, "bids": bids}

    def infos(self, row: int) -> list[dict[str, Any]]:
        """Each seat's `score` and the last round's `bids` in one game."""
        row = self._row(row)
        return [self._info_reader(row, seat, list)() for seat in range(self.players)]

    def _info_reader(self, row: int, seat: int, as_bids: Callable[[Any], Any]) -> Callable[[], dict[str, Any]]:
        # Slicing the record's bytes is several times faster than reading its fields, and single envs need that.
        record = self._games[row : row + 1].view(np.uint8).data
        fields = self._games.dtype.fields or {}
        played_at, scores_at, bids_at = (fields[name][1] for name in ("played", "scores", "bids"))
        players = self.players
        hidden = self.spec.hidden_bids

        def read() -> dict[str, Any]:
            end = bids_at + record[played_at] * players
            bids = record[end - players : end].tolist() if end > bids_at else [0] * players
            if hidden:
                bids = [card if other == seat else 0 for other, card in enumerate(bids)]
            return {"score": record[scores_at + seat], "bids": as_bids(bids)}

        return read

    def view(self, row: int = 0, seat: int | None = None) -> BiddingView:
        """One game as plain data: what `seat` is shown, or by default the whole table, hidden bids included."""
        if seat is not None:
            return self.view(row).seen_by(whole_number("seat", seat, 0, self.players - 1))
        game = self._games[self._row(row)]
        played = int(game["played"])
        order = fixed_order(self.spec)
        return BiddingView(
            spec=self.spec,
            hands=[to_cards(hand) for hand in game["hands"]],
            scores=game["scores"].tolist(),
            prize=int(game["prize"]),
            carry=int(game["carry"]),
            deck=list(order[played + 1 :]) if order else prizes_in(self.spec, game["deck"]),
            rounds=past_rounds(self.spec, game["order"][:played].tolist(), game["bids"][:played].tolist()),
        )

    def _state(self) -> dict[str, Array]:
        state = super()._state()
        # A state, as checkpoints store it, has room for the most seats on its last axes.
        for name, filler in (("hands", full_hand(self.spec.cards)), ("scores", 0), ("bids", 0)):
            padding = [(0, 0)] * (state[name].ndim - 1) + [(0, MAX_PLAYERS - self.players)]
            state[name] = np.pad(state[name], padding, constant_values=filler)
        return state

    def _part_of(self, state: Mapping[str, Array], name: str, like: Array) -> Array:
        if name not in ("hands", "scores", "bids"):
            return super()._part_of(state, name, like)
        padded = np.empty((*like.shape[:-1], MAX_PLAYERS), like.dtype)
        return super()._part_of(state, name, padded)[..., : self.players]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_prepared": {}}

    def _indices(self, rows: Array | None) -> Array:
        if rows is None:
            return self._all_rows
        rows = as_array("rows", rows)
        if rows.ndim != 1 or rows.dtype.kind not in "iu" or ((rows < 0) | (rows >= len(self))).any():
            raise WarError(f"rows must be a list of indices from 0 to {len(self) - 1}.")
        return np.ascontiguousarray(rows, np.int64)

    def _positions(self, seat: int, rows: Array, history: bool, whole: bool = False) -> tuple[Positions, int]:
        """What `seat` is shown in `rows`, and how many of those games are over. `whole` shows hidden bids too."""
        spec = self.spec
        by_seat = np.empty((2, len(rows), spec.players), np.int32)
        centre = np.empty((3, len(rows)), np.int32)
        over = kernels.copy_positions(self._games, rows, seat, by_seat, centre)
        positions = unchecked(Positions, spec, by_seat[0], by_seat[1], centre[0], centre[1], centre[2])
        if not (history or spec.hidden_bids):
            return positions, over

        games = self._games[rows]
        is_past = np.arange(spec.cards) < games["played"][:, None]
        prizes = games["order"][:, : spec.cards] * is_past
        bids = np.roll(games["bids"][:, : spec.cards], -seat, axis=2) * is_past[..., None]
        positions = replace_unchecked(positions, past_prizes=prizes, past_bids=bids)
        if not whole:
            positions = as_shown(positions)
        return positions, over

    def _central_state(self) -> Array:
        if not self.spec.hidden_bids:
            return super()._central_state()
        open_rules = replace(self.spec, hidden_bids=False)
        return replace_unchecked(self.whole_positions(), spec=open_rules).observation(history=True)

    def fixed_deal(self, options: Mapping[str, Any]) -> Deal | None:
        """Internal: the checked deal that `options` asks for, or None."""
        return checked_deal(self.spec, options)

    def _deal(self, rows: Array, deal: Deal | None, part: slice = slice(None)) -> None:
        games = self._games[part]
        kernels.deal(self._rules, games, rows, np.array(deal.prizes if deal else (), np.int64))
        if deal and deal.bids:
            actions = np.array(deal.bids, np.int64) - 1
            scratch = (np.empty(self.players), np.empty(self.players, np.bool_))
            kernels.play_rounds(self._rules, games, rows, actions, *scratch)

    def deal_row(self, row: int, deal: Deal) -> None:
        """Internal: deal one game again, with what `fixed_deal` returned."""
        self._deal(self._every_row, deal, slice(row, row + 1))

    def _check(self, actions: Array) -> None:
        refused = kernels.first_refused(self._rules, self._games, actions, self._refuses_spent)
        if refused >= 0:
            row, seat = divmod(refused, self.players)
            action = int(actions[row, seat])
            if not 0 <= action < self.actions:
                raise self._outside_the_space(action, row, seat)
            raise WarError(
                f"player_{seat} bid card {action + 1} (action {action}), which is spent. Its hand is "
                f"{self.view(row).hands[seat]}: follow the action mask, or set illegal='lowest'."
            )

    def _advance(self, actions: Array, step: Step) -> None:
        over_rows(kernels.advance, len(actions), *self._variant, self._games, self._deals_at_once, actions, *step)

    def _bound_to(self, actions: Array, step: Step) -> tuple[Callable[[], None], Callable[[], None]]:
        the_game = (0, 1, *self._variant, self._games, False)  # the only row, not dealt again at once
        advance = bound(kernels.advance, *the_game, actions, *step)
        observe = bound(kernels.advance, *the_game, _NO_ACTIONS, *step)
        if not self._refuses_spent:
            return advance, observe

        def check_and_advance() -> None:
            self._check(actions)
            advance()

        return check_and_advance, observe

    def _observe(self, observation: Array, mask: Array) -> None:
        arrays = (_NO_ACTIONS, observation, mask, *_NO_OUTCOME)
        over_rows(kernels.advance, len(self._games), *self._variant, self._games, False, *arrays)

    def _is_playable(self, games: Array, state: Mapping[str, Array]) -> bool:
        spec = self.spec
        open_rules = replace(spec, hidden_bids=False)
        try:
            Positions(open_rules, games["hands"], games["scores"], games["deck"], games["prize"], games["carry"])
        except WarError as error:
            raise WarError(f"The state's {error} Use one from a batch with the same options.") from None

        played = games["played"]
        order = games["order"][:, : spec.cards]
        turns = np.arange(spec.cards)
        is_a_deal = order == fixed_order(spec) if fixed_order(spec) else np.sort(order) == spec.prizes
        on_the_table = (order * (turns == played[:, None])).sum(axis=1)
        to_come = np.sort(order * (turns > played[:, None]))
        in_the_deck = np.sort(to_flags(games["deck"], spec.cards) * spec.prizes)
        past_bids = games["bids"][:, : spec.cards][turns < played[:, None]]
        empty_seats_hands = np.asarray(state["hands"])[:, self.players :]
        return bool(
            is_a_deal.all()
            and (np.bitwise_count(games["hands"][:, 0]) == spec.cards - played).all()
            and (games["over"] | (played < spec.cards)).all()
            and (on_the_table == games["prize"]).all()
            and (to_come == in_the_deck).all()
            and ((past_bids >= 1) & (past_bids <= spec.cards)).all()
            and (empty_seats_hands == full_hand(spec.cards)).all()
        )
