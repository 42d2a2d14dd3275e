"""`war play` and `war serve`."""

import io
import sys
from typing import Annotated

from typer import Option

from war_app.cli.options import Rules, with_rule_flags

_SLOWEST_PACE = 60


@with_rule_flags(game="tactic (the default), blitz or classic.")
def play(
    rules: Rules,
    against: Annotated[
        str | None,
        Option(
            metavar="AGENT",
            help="Easy, Medium, Expert, Perfect, Adaptive or any agent; A+B for several. Default: Expert, if bundled.",
        ),
    ] = None,
    mode: Annotated[str | None, Option(help="Classic War's mode: classic, quick or daily.")] = None,
    seed: Annotated[int | None, Option(help="Fixes the deal and the opponents' draws.")] = None,
    new: Annotated[bool, Option("--new", help="Deal afresh, in place of any unfinished game at that table.")] = False,
    review: Annotated[bool, Option("--review", help="End with the coach's review of each round.")] = False,
    pace: Annotated[
        float | None, Option(help="Seconds between battles in autoplay: 0.25, or 0 with piped input.")
    ] = None,
    forget: Annotated[bool, Option("--forget", help="First make opponents forget your earlier games.")] = False,
) -> None:
    """Play in the terminal, against agents or at classic War."""
    from rich.console import Console

    from war_app.play import memories
    from war_app.play.saves import Saves
    from war_app.terminal.game import Terminal
    from war_app.terminal.seating import Flags, take_seat
    from war_env import WarError
    from war_env._util.rng import checked_seed, seeded_globals

    flags = Flags.of(rules, mode, against, seed)
    if pace is not None and not 0 <= pace <= _SLOWEST_PACE:
        raise WarError(f"--pace must be from 0 to {_SLOWEST_PACE} seconds, not {pace}.")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    console = Console(markup=False, emoji=False, highlight=False)

    def say(note: str) -> None:
        console.print(note, style="yellow", soft_wrap=True)

    saves = Saves(say)
    if forget:
        memories.forget(saves.database)
        say("Your opponents have forgotten every game.")
    with seeded_globals(checked_seed(seed)):
        seating = take_seat(saves, flags, new, say)
        Terminal(console, saves, seating, pace).run(review)


def serve(
    against: Annotated[
        list[str] | None,
        Option(metavar="AGENT", help="Offer this agent as an opponent too. Repeat it, or use commas."),
    ] = None,
    port: Annotated[int, Option(help="The port; 0 takes any free one.")] = 8052,
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 lets your whole network in: there is no login.")
    ] = "127.0.0.1",
    open_browser: Annotated[bool, Option("--open/--no-open", help="Open the page in your browser.")] = True,
) -> None:
    """Play all three games in a browser, with a coach."""
    from war_agents.loading.seating import lineups_in
    from war_app.web import server

    names = []
    for flag in against or ():
        for lineup in lineups_in(flag):
            names += lineup
    server.serve(names, host, port, open_browser)
