"""How each kind of agent bids. A mix here is over the cards in hand, lowest first."""

from functools import reduce
from itertools import chain, count, product, takewhile

import numpy as np
from onnx.reference import ReferenceEvaluator
from scipy.optimize import linprog
from scipy.special import expit, softmax

from reader import inputs
from reader.files import read_tensors
from reader.games import Rules, mask

ACTIVATIONS = {"relu": lambda x: np.maximum(x, 0), "tanh": np.tanh, "none": lambda x: x}


def read_agent(data):
    return described(*read_tensors(data))


def described(header, tensors):
    kinds = {
        "policy": Policy,
        "value": Value,
        "actor-critic": ActorCritic,
        "table": Table if "depends_on" in header["settings"] else MergedTable,
        "onnx": Onnx,
        "response": Table,
        "mixture": Mixture,
        "hidden-policy": HiddenPolicy,
    }
    kind = kinds[header["kind"]]
    return kind(Rules(**header["rules"]), header["settings"], tensors)


def solved(matrix):
    """The value of a matrix game, and the mix of rows that guarantees it."""
    n = len(matrix)
    bounds, worst_cases = [(0, 1)] * n + [(None, None)], np.column_stack([-matrix.T, np.ones(n)])
    *mix, value = linprog([0] * n + [-1], worst_cases, np.zeros(n), [[1] * n + [0]], [1], bounds).x
    return value, np.array(mix)


def reward(before, after, seat):
    gains = np.subtract(after.scores, before.scores) * (not before.is_for_the_win)
    return gains[seat] - np.delete(gains, seat).mean()


class Agent:
    def __init__(self, rules, settings, tensors):
        self.rules, self.settings, self.tensors = rules, settings, tensors

    def layers(self, name):
        numbers = takewhile(lambda number: f"{name}.{number}.bias" in self.tensors, count())
        return [(self.tensors[f"{name}.{number}.weight"], self.tensors[f"{name}.{number}.bias"]) for number in numbers]

    def run(self, name, x):
        x, layers = np.array(x, float), self.layers(name)
        activations = self.settings.get("activations") or ["relu"] * (len(layers) - 1) + ["none"]
        for (weight, bias), activation in zip(layers, activations, strict=True):
            x = ACTIVATIONS[activation](x @ weight + bias)
        return x


class Policy(Agent):
    def mix(self, game):
        legal = list(range(game.n)) if self.settings["inputs"] == "order" else [card - 1 for card in game.hands[0]]
        logits = self.run("policy", self.features(game))
        if self.settings.get("masked", True):
            logits[np.setdiff1d(range(len(logits)), legal)] = -np.inf
        mix = (np.eye(len(logits))[logits.argmax()] if self.settings.get("greedy") else softmax(logits))[legal]
        mix[0] += 1 - mix.sum()
        return mix

    def features(self, game):
        layers = self.layers("lstm")
        states = [np.zeros((2, len(bias) // 4)) for _, bias in layers]
        for each_round in [*(earlier for earlier, _, _ in game.past), game]:
            x = self.seen(each_round)
            for (weight, bias), (hidden, cell) in zip(layers, states, strict=True):
                admit, forget, news, show = np.split(np.concatenate([x, hidden]) @ weight + bias, 4)
                cell[:] = expit(forget) * cell + expit(admit) * np.tanh(news)
                x = hidden[:] = expit(show) * np.tanh(cell)
        return x

    def seen(self, game):
        name = self.settings["inputs"]
        x = np.array(inputs.order(game) if name == "order" else inputs.faces(game, name == "history"), float)
        if "inputs.mean" not in self.tensors:
            return x
        mean, deviation, limit = (self.tensors[f"inputs.{part}"] for part in ("mean", "deviation", "limit"))
        return np.clip((x - mean) / deviation, -limit, limit)


class Onnx(Policy):
    def run(self, name, x):
        graph = ReferenceEvaluator(self.tensors[name.replace("policy", "graph")].tobytes())
        return graph.run(None, {graph.input_names[0]: np.array([x], np.float32)})[0][0].astype(float)

    def seen(self, game):
        return self.run("extractor", super().seen(game)) if "extractor" in self.tensors else super().seen(game)


class Value(Agent):
    def mix(self, game):
        return solved(self.matrix_with_optimism(game))[1]

    def matrix_with_optimism(self, game):
        matrix, aims = self.matrix(game), np.flatnonzero(game.stake_ranks())
        if game.is_for_the_win and game.lead - game.stake < -sum(game.deck):
            aims = [game.n - 1]
        distances = np.abs(np.subtract.outer(range(game.n), aims)).min(axis=1)
        return matrix + self.settings["optimism"] * (matrix.sum(axis=1) - distances / 2)[:, None] / game.n

    def matrix(self, game):
        following = map(game.bid, product(*game.hands))
        return np.reshape([reward(game, after, 0) + self.value(after) for after in following], (game.n, game.n))

    def value(self, game):
        if game.n == 0 or abs(game.lead) > game.left:
            return np.sign(game.lead)
        if game.n <= 2:
            matrices = [self.matrix(game.turn_up(prize)) for prize in game.next_prizes]
            return np.mean([matrix.item() if game.n == 1 else solved(matrix)[0] for matrix in matrices])
        unshared = set(game.hands[0]) ^ set(game.hands[1])
        side = np.sign(game.lead) or (0 if not unshared else 1 if max(unshared) in game.hands[0] else -1)
        (output,) = self.run(f"value{game.n}", inputs.for_value(game.from_seat(side < 0)))
        return np.clip(output, -1, 1) * side * (1 if game.is_for_the_win else game.left)


class ActorCritic(Agent):
    def mix(self, game):
        """None where it plays an equilibrium of `payoffs`."""
        if game.is_decided:
            return np.full(game.n, 1 / game.n)
        if game.n > self.settings["solved_cards"] and not self.refines(game):
            return softmax(self.run("policy", inputs.for_actor_critic(game))[: game.n])
        return None

    def refines(self, game):
        return self.settings.get("refines") and game.n**game.rules.players <= 10_000

    def payoffs(self, game):
        """The own payoffs, by each seat's rank. None where they depend on which equilibria a solver finds."""
        (least, most), seats = game.return_range, range(game.rules.players)
        if not self.refines(game):
            cells = [reward(game, after, 0) + self.value(after) for after in map(game.bid, product(*game.hands))]
        elif game.n > max(self.settings["solved_cards"], 2):
            cells = [least + (most - least) * share for share in self.predicted_shares(game)]
        elif game.n == 3:
            return None
        else:
            following = map(game.bid, product(*game.hands))
            gets = np.array(
                [[reward(game, g, s) + self.value(g.from_seat(s)) - least for s in seats] for g in following]
            )
            cells = least + (most - least) * gets[:, 0] / gets.sum(axis=1)
        return np.reshape(cells, [game.n] * game.rules.players)

    def predicted_shares(self, game):
        players, order = game.rules.players, inputs.sorted_seats(game, range(game.rules.players))
        views = [[bidder, *(seat for seat in order if seat != bidder)] for bidder in range(players)]
        outputs = [self.run("payoffs", inputs.for_actor_critic(game.seated(view))).clip(-30, 30) for view in views]
        for bids in product(*game.hands):
            after, logits = game.bid(bids), np.zeros(players)
            taker = after.past[-1][2]
            for view, terms, hand, bid in zip(views, outputs, game.hands, bids, strict=True):
                by_taker = terms.reshape(-1, players + 1, players)[hand.index(bid)]
                logits[view] += by_taker[0 if taker is None else 1 + view.index(taker)]
            is_out = game.is_for_the_win & (max(after.scores) - np.array(after.scores) > after.left)
            yield softmax(np.where(is_out, -np.inf, logits))[0]

    def value(self, game):
        players, (least, most) = game.rules.players, game.return_range
        if game.is_decided:
            end = game.turn_up(game.deck[0]).bid(tuple(hand[0] for hand in game.hands))
            share = (end.scores[0] == max(end.scores)) / end.scores.count(max(end.scores))
            return (players * share - 1) / (players - 1) if game.is_for_the_win else reward(game, end, 0)
        if game.is_for_the_win and max(game.scores) - game.scores[0] > game.left:
            return least
        return least + (most - least) * expit(self.run("critic", inputs.for_actor_critic(game))[0])


class HiddenPolicy(Agent):
    def mix(self, game):
        return softmax(self.run("policy", inputs.for_hidden_policy(game))[np.array(game.hands[0]) - 1])


class MergedTable(Agent):
    def mix(self, game):
        if game.is_decided:
            return np.full(game.n, 1 / game.n)
        key, place = key_and_place(game.standing)
        (row,) = np.flatnonzero(self.tensors[f"keys.{game.n}"] == key)
        if (game.rules.game, game.rules.prize_order) == ("tactic", "shuffled"):
            row = game.n * row + sum(prize < game.prize for prize in game.deck)
        weights = self.tensors[f"mixes.{game.n}"][row, place]
        return weights / weights.sum()


def key_and_place(game):
    cards, w, best = game.rules.cards, sum(game.rules.prizes).bit_length(), max(game.scores)
    floor = max(min(game.scores), best - game.left - 1) if game.is_for_the_win else best
    seats = zip(game.scores, game.hands, strict=True)
    codes = [max(score - floor, 0) * 2**cards + mask(game.compact(hand)) for score, hand in seats]
    key = mask(game.deck_flags()) << w | game.carry
    for code in sorted(codes):
        key = key << w + cards | code
    return key, sorted(codes).index(codes[0])


class Table(Agent):
    def mix(self, game):
        is_keyed = self.settings["depends_on"] != "history"
        has_ranks = "ranks.2" in self.tensors
        if game.n == 1 or (has_ranks and is_keyed and game.is_decided):
            return np.eye(game.n)[0]
        index = self.by_key(game) if is_keyed else self.by_history(game)
        if has_ranks:
            return np.eye(game.n)[self.tensors[f"ranks.{game.n}"][index]]
        weights = self.tensors[f"mixes.{game.n}"][index, 0]
        return weights / weights.sum()

    def by_key(self, game):
        cards, w, standing = game.rules.cards, sum(game.rules.prizes).bit_length(), game.standing
        key = mask(standing.deck_flags()) << w | game.carry
        for score, hand in zip(game.scores, game.hands, strict=True):
            flags = [card + 1 in hand for card in range(cards)]
            key = key << w + cards | score << cards | mask(game.compact(hand) if self.is_by_order else flags)
        (row,) = np.flatnonzero(self.tensors[f"keys.{game.n}"] == key)
        return number([(row, 1), prize_digit(game)])

    @property
    def is_by_order(self):
        return self.settings["depends_on"] == "order"

    def by_history(self, game):
        prizes, players = [prize_digit(earlier) for earlier, _, _ in game.past], game.rules.players
        by_seat = [[(g.hands[seat].index(bids[seat]), g.n) for g, bids, _ in game.past] for seat in range(players)]
        if not game.rules.hidden_bids:
            return number([*prizes, *chain(*by_seat), prize_digit(game)])
        takers = [(0 if taker is None else taker + 1, players + 1) for _, _, taker in game.past]
        return number([*by_seat[0], *takers, *prizes, prize_digit(game)])


def prize_digit(game):
    is_drawn = (game.rules.game, game.rules.prize_order) == ("tactic", "shuffled")
    return (sum(prize < game.prize for prize in game.deck), game.n) if is_drawn else (0, 1)


def number(digits):
    """Each digit comes with its base, and the first is the highest."""
    return reduce(lambda higher, digit: higher * digit[1] + digit[0], digits, 0)


class Mixture(Agent):
    def __init__(self, rules, settings, tensors):
        super().__init__(rules, settings, tensors)
        self.members = [
            described(header, {name.partition(".")[2]: x for name, x in tensors.items() if name.startswith(f"{i}.")})
            for i, header in enumerate(settings["members"])
        ]

    def mix(self, game):
        weights = first = np.array(self.settings["weights"])
        for earlier, bids, _ in game.past:
            weights = weights * [member.mix(earlier)[earlier.hands[0].index(bids[0])] for member in self.members]
        return np.average([member.mix(game) for member in self.members], 0, weights if weights.any() else first)
