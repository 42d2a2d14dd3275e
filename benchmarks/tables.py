"""The docs' tables. Each function yields a table's head and then its rows, and a page's mark names the function."""

from itertools import product
from statistics import fmean

from reading import number, rounded, span, times
from war_agents.bots.heuristics import HEURISTICS

TABLES = {}
# The agents of these presets stand in the tables as `expert`.
_BUNDLED = ("tactic-expert", "tactic-expert-3", "tactic-expert-4", "blitz-expert", "goofspiel-expert")
_CODE = ("gym.make_vec", "gym.make", "war train")
_GOOFSPIEL = "in tactic cards={} ties=discard prize_order=descending hidden_bids=True"
_ABLATIONS = {
    "preset": "Nothing",
    "no-pull": "No pull toward the average",
    "no-pull-or-average": "No pull, and the last weights saved in place of the average",
    "adam": "Adam in place of SOAP",
    "league": "25% of games against past versions",
}


def table(function):
    """Offer a function to the pages."""
    TABLES[function.__name__] = function
    return function


def agents_in(reader, game):
    """The agents that have scores in a game: the heuristics, and then the others from the most exploitable down."""

    def place(agent):
        if agent in HEURISTICS:
            return 0, list(HEURISTICS).index(agent)
        measured = reader.has("exploitability", f"{agent} in {game}", "value")
        return 1, -round(reader.get("exploitability", f"{agent} in {game}", "value"), 5) if measured else 0

    rows = (name.partition(" in ") for name in reader.names("scores"))
    return sorted((agent for agent, _, played in rows if played == game and agent not in _BUNDLED), key=place)


def _plain(reader, name, first, columns):
    """A recorded table as it is. `columns` has each cell's heading and format."""
    yield [first, *(heading for heading, _ in columns.values())]
    for row in reader.names(name):
        yield [row, *(reader.text(name, row, cell, form) for cell, (_, form) in columns.items())]


def _exploitability(reader, row, interval=False):
    if not reader.has("exploitability", row, "value"):
        return "not measured"
    value = max(reader.get("exploitability", row, "value"), 0.0)  # Rounding can leave a perfect agent's below 0.
    is_exact = reader.get("exploitability", row, "exact")
    form = ".3f" if value >= 0.02 or not is_exact else ".4f" if value >= 0.001 else ".5f"
    text = "≥ " * (not is_exact) + number(value, form)
    if reader.has("exploitability", row, "spread"):
        return f"{text} ±{reader.text('exploitability', row, 'spread', form)}"
    return text + (f" ({reader.text('exploitability', row, 'interval', '.3f')})" if interval and not is_exact else "")


def _training(reader, row):
    if not reader.has("training", row, "cpu_minutes"):
        return ""
    minutes = reader.get("training", row, "cpu_minutes")
    return number(minutes, ".1f" if minutes < 10 else ".0f")


def _scores(reader, row, opponents):
    against = reader.get("scores", row, "against")
    spreads = reader.get("scores", row, "spreads") if reader.has("scores", row, "spreads") else {}
    return [f"{against[each]:.3f}" + (f" ±{spreads[each]:.3f}" if spreads else "") for each in opponents]


def _mean_score(reader, row):
    spread = reader.text("scores", row, "spread", ".3f")
    return reader.text("scores", row, "mean", ".3f") + (spread and f" ±{spread}")


def _code(names):
    return [f"`{name}`" for name in names]


def _two_players(reader, game):
    yield ["agent", "exploitability", "training, CPU min", *_code(HEURISTICS)]
    labels = {
        "expert": f"**`expert`**, preset `{game}-expert`",
        "magnetic_learner": "`examples/magnetic_learner.py`",
    }
    for agent in agents_in(reader, game):
        row, preset = f"{agent} in {game}", f"{game}-expert" if agent == "expert" else agent
        label = labels.get(agent, f"`{agent}`" if agent in (*HEURISTICS, "nash") else f"preset `{agent}`")
        training = _training(reader, f"{preset} in {game}")
        yield [label, _exploitability(reader, row), training, *_scores(reader, row, HEURISTICS)]


def _mixed_tables(reader, players):
    columns = {
        f"{game.title()}: `{agent}`": f"{agent} in {game} players={players}"
        for game in ("tactic", "blitz")
        for agent in reversed(agents_in(reader, f"{game} players={players}"))
    }
    yield ["opponents", *columns]
    for opponents in reader.get("scores", f"random in tactic players={players}", "against"):
        yield [f"`{opponents}`", *(_scores(reader, row, [opponents])[0] for row in columns.values())]
    yield ["mean", *(_mean_score(reader, row) for row in columns.values())]


# Strength, and what agents cost


@table
def tactic(reader):
    return _two_players(reader, "tactic")


@table
def blitz(reader):
    return _two_players(reader, "blitz")


@table
def thirteen_cards(reader):
    row = "tactic-13 in tactic cards=13"
    yield ["preset", "exploitability", "training, CPU min", "score against `random`", "games"]
    (score,) = _scores(reader, row, ["random"])
    games = reader.text("scores", row, "games", ",")
    yield ["`tactic-13`", _exploitability(reader, row, interval=True), _training(reader, row), score, games]


@table
def small_games(reader):
    yield ["game", "`random`", "preset", "learner", "its exploitability", "training, CPU min"]
    for name, game, preset, learner in (
        ("Blitz, 3 seats", "blitz players=3", "blitz-self-play-3", "self-play"),
        ("Blitz, 4 seats", "blitz players=4", "blitz-self-play-4", "self-play"),
        ("5-card Tactic, 3 seats", "tactic players=3 cards=5", "tactic-3-small", "nash-policy"),
    ):
        row, baseline = f"{preset} in {game}", _exploitability(reader, f"random in {game}")
        yield [name, baseline, *_code((preset, learner)), _exploitability(reader, row), _training(reader, row)]


@table
def large_games(reader):
    def bound(name, row):
        value, interval = (reader.text(name, row, cell, ".3f") for cell in ("value", "interval"))
        return f"{value} ({interval})"

    yield [
        "what a response wins from `expert`",
        "Tactic, 3 seats",
        "Tactic, 4 seats",
        "13 hidden cards",
    ]
    tactic = [f"expert in tactic players={players}" for players in (3, 4)]
    hidden = f"expert {_GOOFSPIEL.format(13)}"
    for label, name, rows in (
        ("`war exploit`, by default", "exploitability", [*tactic, hidden]),
        ("The fitted response alone, with four times its budget", "longer_bounds", [*tactic, ""]),
        ("A stored response, fitted on a GPU with 24 million games", "stored_responses", ["", "", "expert"]),
    ):
        yield [label, *(bound(name, row) if reader.has(name, row, "value") else "" for row in rows)]


@table
def three_players(reader):
    return _mixed_tables(reader, 3)


@table
def four_players(reader):
    return _mixed_tables(reader, 4)


@table
def costs(reader):
    yield ["job", "time"]
    for players in (3, 4):
        row = f"tactic-expert-{players} in tactic players={players}"
        yield [f"Training `tactic-expert-{players}`", f"{_training(reader, row)} CPU min"]
    yield ["Training `tactic-3`", f"{_training(reader, 'tactic-3 in tactic players=3')} CPU min"]
    for name, cell, job, form, unit in (
        ("move_time", "ms_alone", "A single move of {}, in its slowest round", ".1f", "ms"),
        ("move_time", "us_batched", "A move of {}, in batches of 4,096 over whole games", ".3g", "µs"),
        ("exploit_time", "cpu_minutes", "The exact exploitability of {}", ".2g", "CPU min"),
    ):
        for row in (row for row in reader.names(name) if reader.has(name, row, cell)):
            agent, _, game, *rules = row.split()
            label = f"`{agent}` in {game.title()}" + "".join(f" with `{rule}`" for rule in rules[-1:])
            yield [job.format(label), f"{reader.text(name, row, cell, form)} {unit}"]


# Speed


@table
def speed(reader):
    def coded(name):
        start = next((start for start in _CODE if name.startswith(start)), None)
        return f"`{start}`{name.removeprefix(start)}" if start else name

    yield ["ours", "beside", "ours, a second", "theirs, a second", "ratio"]
    for row in reader.names("speed"):
        names = (coded(reader.get("speed", row, cell)) for cell in ("ours", "beside"))
        both = (rounded(reader.get("speed", row, cell)) for cell in ("our_rate", "their_rate"))
        yield [*names, *both, times(reader.get("speed", row, "ratio"))]


@table
def solve(reader):
    two, one = (reader.get("solve", "tactic", cell) for cell in ("two_cores", "one_core"))
    yield ["seconds on one core", "on two", "speed-up", "peak MB"]
    yield [f"{one:.1f}", f"{two:.1f}", times(one / two), reader.text("solve", "tactic", "mb", ".0f")]


@table
def first_use(reader):
    columns = {"new": ("seconds in a new install", ".1f"), "compiled": ("once compiled", ".1f")}
    return _plain(reader, "first_use", "job", columns | {"ratio": ("times as long", ".1f")})


def _relative_costs(reader, option, rows):
    yield [option, *(f"{int(value):,}" for value in reader.get("scaling_engine", next(iter(rows)), "cost"))]
    for row, label in rows.items():
        yield [label, *map(times, reader.get("scaling_engine", row, "cost").values())]


@table
def by_envs(reader):
    return _relative_costs(reader, "games in a batch", {"envs, one core": "one core", "envs, every core": "every core"})


@table
def by_cards(reader):
    return _relative_costs(reader, "cards", {"cards": "one core"})


@table
def jobs(reader):
    columns = {"seconds": ("seconds on every core", ".2f"), "speed_up": ("speed-up over one core", ".1f")}
    yield from _plain(reader, "scaling_jobs", "job", columns | {"mb": ("peak MB", ".0f")})
    for row in reader.names("scaling_start"):
        yield [row, reader.text("scaling_start", row, "seconds", ".2f"), "", ""]


# The pure functions


@table
def functional_speed(reader):
    yield ["in", "rounds or moves a second"]
    for row in reader.names("functional_speed"):
        yield [row, rounded(reader.get("functional_speed", row, "rate"))]


@table
def functional_sampling(reader):
    columns = {"microseconds": ("µs for a state", ",.0f"), "cards": ("the small game's cards", "d")}
    columns |= {"rounds": ("its rounds played", "d"), "distance": ("distance", ".3f")}
    return _plain(reader, "functional_sampling", "seats", columns | {"by_chance": ("an exact sampler's", ".3f")})


@table
def functional_search(reader):
    columns = {"score": ("its score", ".3f"), "interval": ("95% interval", ".3f"), "games": ("games", ",")}
    columns |= {"ms_a_game": ("ms for a game", ".0f"), "stake": ("`stake`", ".3f"), "most": ("most possible", ".3f")}
    return _plain(reader, "functional_search", "bids", columns)


# Solving, and lower bounds


@table
def calibration(reader):
    def cell(row):
        bound = reader.get("calibration", row, "bound")
        exact = reader.get("calibration", row, "exact")
        return f"{bound:.3f} of {exact:.3f}: {bound / exact:.0%} ({reader.get('calibration', row, 'cards')} cards)"

    kinds = ("weak", "nearly perfect", "history", "sampling")
    yield ["seats, bids", *kinds]
    for seats, bids in product("234", ("open", "hidden")):
        yield [f"{seats}, {bids}", *(cell(f"{seats} {bids} {kind}") for kind in kinds)]


@table
def large_calibration(reader):
    found = [reader.get("fitted_responses", seed, "value") for seed in reader.names("fitted_responses")]
    known = reader.get("stored_responses", "34ca081", "value")
    by_seed = ", ".join(f"{bound:.3f}" for bound in found)
    yield ["13 hidden cards", "a known response wins", "the default bound, by seed", "its mean share"]
    yield ["The `expert` of release 34ca081", f"{known:.3f}", by_seed, f"{fmean(found) / known:.0%}"]


@table
def bound_costs(reader):
    yield ["agent", "seconds", "MB", "seconds with `--quick`", "its share of the bound"]
    forms = {"seconds": ".0f", "mb": ".0f", "quick_seconds": ".0f", "quick_share": ".0%"}
    for row in reader.names("bound_costs"):
        agent, *_, last = row.split()
        label = f"`{agent}`" + (f" with `{last}`" if agent == "expert" else "")
        yield [label, *(reader.text("bound_costs", row, *cell) for cell in forms.items())]
    seeds = reader.names("fitted_responses")
    means = [fmean(reader.get("fitted_responses", seed, cell) for seed in seeds) for cell in ("seconds", "mb")]
    yield ["Release 34ca081's `expert` for 13 hidden cards", *(f"{mean:.0f}" for mean in means), "", ""]


@table
def solver_times(reader):
    return _plain(reader, "solver_times", "job", {"seconds": ("seconds", ".1f")})


@table
def reach(reader):
    cost = {"seconds": ("seconds", ".1f"), "mb": ("MB", ".0f"), "positions": ("merged positions", ",")}
    return _plain(reader, "reach", "job", cost | {"exploitability": ("the solution's exploitability", ".6f")})


@table
def goofspiel_solve(reader):
    columns = {"positions": ("positions", ","), "seconds": ("seconds on two cores", ".0f"), "mb": ("MB", ".0f")}
    return _plain(reader, "goofspiel_solve", "game", columns)


@table
def goofspiel_opening(reader):
    prizes = reader.names("goofspiel_opening")
    yield ["prize \\ bid", *prizes]
    for prize in prizes:
        mix = reader.get("goofspiel_opening", prize, "percent")
        yield [f"**{prize}**", *(f"{percent:.1f}" if percent else "" for percent in mix)]


# The adaptive agent


@table
def adaptive_single(reader):
    return _plain(reader, "adaptive_single", "budget", {"tactic": ("Tactic", ".3f"), "blitz": ("Blitz", ".3f")})


@table
def adaptive_series(reader):
    bots, cells = reader.names("adaptive_series"), ("nash", "adaptive", "first", "tenth")
    yield ["bot", "`nash`", "`adaptive`", "`adaptive` in the first game", "in the tenth"]
    for label, group in (*((f"`{bot}`", [bot]) for bot in bots), ("mean of the first four", bots[:4]), ("mean", bots)):
        yield [label, *(f"{fmean(reader.get('adaptive_series', bot, cell) for bot in group):.3f}" for cell in cells)]


@table
def adaptive_safe(reader):
    return _plain(reader, "adaptive_safe", "budget", {"blitz": ("Blitz", ".6f"), "tactic": ("5-card Tactic", ".6f")})


@table
def adaptive_speed(reader):
    yield ["seconds for 10,000 games against `stake`", "ms for a single move, in its slowest round"]
    yield [reader.text("adaptive_speed", "tactic", *cell) for cell in (("seconds", ".0f"), ("ms_alone", ".1f"))]


@table
def adaptive_seats(reader):
    def column(players):
        for opponents, score in reader.get("adaptive_seats", players, "against").items():
            yield [f"`{opponents}`", f"{score:.3f}"]
        for label, cell in (("mean of those", "mean"), ("copies of `expert`", "among_experts")):
            yield [label, reader.text("adaptive_seats", players, cell, ".3f")]

    yield ["two opponents", "score", "three opponents", "score"]
    for three, four in zip(column("3"), column("4"), strict=True):
        yield three + four


# Hidden bids


@table
def hidden_reach(reader):
    return _plain(reader, "hidden_reach", "game", {"seconds": ("seconds", ".3g"), "mb": ("MB", ".0f")})


@table
def hidden_solves(reader):
    columns = {"positions": ("information states", ","), "exploitability": ("exact exploitability", ".5f")}
    return _plain(reader, "hidden_solves", "game", columns | {"seconds": ("seconds", ".0f"), "mb": ("MB", ".0f")})


@table
def hidden_speed(reader):
    yield ["job", "ours", "OpenSpiel", "ratio"]
    own = reader.get("hidden_routines", "war_agents.exploit", "seconds")
    for routine, language in (("pyspiel.exploitability", "C++"), ("algorithms.exploitability", "Python")):
        theirs = reader.get("hidden_routines", routine, "seconds")
        job = f"Exploitability with 5 shuffled cards, beside its {language} routine"
        yield [job, f"{own:.2f} s", f"{theirs:.0f} s", f"{rounded(theirs / own)}×"]
    for tensor in reader.names("hidden_engine"):
        own, theirs, ratio = (reader.get("hidden_engine", tensor, cell) for cell in ("our_rate", "their_rate", "ratio"))
        job = f"Rounds a second with 10 cards, beside a Python loop that reads `{tensor}`"
        yield [job, rounded(own), rounded(theirs), times(ratio)]


@table
def goofspiel_presets(reader):
    opponents = ("random", "match", "one-up", "lowest", "hoard")
    yield ["agent", "exploitability", "training, CPU min", *_code(opponents), "mean over the seven heuristics"]
    for cards in (5, 13):
        row = f"goofspiel-{cards} {_GOOFSPIEL.format(cards)}"
        scores = [*_scores(reader, row, opponents), _mean_score(reader, row)]
        yield [f"`goofspiel-{cards}`", _exploitability(reader, row, interval=True), _training(reader, row), *scores]
    row = f"expert {_GOOFSPIEL.format(13)}"
    elsewhere = "[below](#the-large-games)"
    yield ["`expert`, 13 cards", elsewhere, "", *_scores(reader, row, opponents), _mean_score(reader, row)]


# Language models


@table
def text_cost(reader):
    yield [
        "against `nash` in Tactic",
        "mean cost",
        "the return needs this many times the games",
        "coverage with 20 games",
    ]
    for row in reader.names("text_cost"):
        cost, saving, coverage = (reader.get("text_cost", row, cell) for cell in ("cost", "saving", "coverage"))
        yield [row, rounded(cost, 3), rounded(saving), f"{coverage:.1%}"]


@table
def text_example(reader):
    yield ["the model", "invalid replies", "cost in a game", "exact exploitability of its chances"]
    for name in reader.names("text_example"):
        invalid, replies = (reader.text("text_example", name, cell, "d") for cell in ("invalid", "replies"))
        figures = [reader.text("text_example", name, cell, ".3f") for cell in ("cost", "exploitability")]
        yield [name, f"{invalid} of {replies}", *figures]


# The rest


@table
def any_network(reader):
    columns = {"1": ("one position", ".1f"), "64": ("a batch of 64", ".1f"), "4096": ("of 4,096", ".1f")}
    return _plain(reader, "any_network", "network", columns | {"difference": ("the mixes differ by", ".0e")})


@table
def classic(reader):
    yield ["mode", "first seat wins", "second seat wins", "draws", "cycles", "mean battles", "median", "most"]
    forms = {"draws": ".1%", "cycles": ",", "mean_battles": ".1f", "median_battles": ",.0f", "most_battles": ","}
    for mode in reader.names("classic"):
        wins = (f"{share:.1%}" for share in reader.get("classic", mode, "wins"))
        yield [f"`{mode}`", *wins, *(reader.text("classic", mode, *cell) for cell in forms.items())]


@table
def study(reader):
    def with_interval(figures, form):
        mean, *interval = figures
        return f"{mean:{form}} ({span(interval, form)})" if " to " in span(interval, form) else f"{mean:{form}}"

    yield ["learner", "steps", "CPU seconds", "score against `random`", "exact exploitability"]
    for name in sorted(reader.names("study"), key=lambda name: reader.get("study", name, "exploitability")[0]):
        steps, score, gain = (reader.get("study", name, cell) for cell in ("steps", "score", "exploitability"))
        label = "`magnetic`, the template in `examples/`" if name == "magnetic" else f"`{name}`"
        figures = with_interval(score, ".2f"), with_interval(gain, ".2f" if 0.01 < gain[0] < 0.99 else ".4f")
        yield [label, rounded(steps), reader.text("study", name, "cpu_seconds", ".0f"), *figures]


@table
def baselines(reader):
    yield ["method", "exact exploitability", "least to most", "steps", "CPU seconds"]
    names = reader.names("baseline_results")
    for name in sorted(names, key=lambda name: reader.get("baseline_results", name, "exploitability")):
        figures = [reader.text("baseline_results", name, cell, ".3f") for cell in ("exploitability", "range")]
        steps = rounded(reader.get("baseline_results", name, "steps"))
        yield [name, *figures, steps, reader.text("baseline_results", name, "cpu_seconds", ".0f")]


@table
def baseline_tuning(reader):
    columns = {"best": ("the best trial", ".3f"), "median": ("the median trial", ".3f")}
    yield from _plain(reader, "baseline_tuning", "preset", columns)


@table
def ablation(reader):
    yield ["change to `blitz-self-play`", "exact exploitability"]
    for name, change in _ABLATIONS.items():
        yield [change, number(reader.get("ablation", name, "exploitability"), ".2f")]


@table
def move_latency(reader):
    columns = {"median": ("median, ms", ".0f"), "p99": ("99th percentile, ms", ".0f")}
    return _plain(reader, "move_latency", "opponents", columns)
