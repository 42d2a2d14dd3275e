"""How cost grows with envs, players, cards and games; and the time to start."""

import statistics
import subprocess
import sys
import time

import ours
from timing import in_new_process, one_core, print_header, print_row, rates


def nanoseconds(**size):
    """The cost of a round in the batched engine."""
    return f"{1e9 / rates(ours.engine(**size), repeats=3)[0]:,.0f}"


def seconds_to_run(*arguments):
    """The median time of a whole new Python process."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times):.2f}"


def main():
    """Print the tables."""
    sizes = [1, 16, 256, 4096, 65_536, 1_000_000]
    print_header("envs", *(f"{size:,}" for size in sizes))
    with one_core():
        print_row("ns a round, one core", *(nanoseconds(games=size) for size in sizes))
    print_row("ns a round, every core", *(nanoseconds(games=size) for size in sizes))
    for option, values in (("players", (2, 3, 4, 6, 8)), ("cards", (4, 7, 10, 13))):
        print_header(option, *map(str, values))
        with one_core():
            print_row("ns a round", *(nanoseconds(**{option: value}) for value in values))

    print_header("job", "games", "s, one core", "s, every core", "peak MB")
    for name, call in (("war eval", "evaluate('stake', 'random', {})"), ("war simulate", "simulate('classic', {})")):
        for games in (200_000, 2_000_000):
            code = f"import war_agents as w; w.{call.format(9)}; t = time.perf_counter(); w.{call.format(games)}"
            code += "; result = time.perf_counter() - t"
            one, every = in_new_process(code, WAR_THREADS="1"), in_new_process(code)
            print_row(name, f"{games:,}", f"{one['result']:.2f}", f"{every['result']:.2f}", f"{every['mb']:.0f}")

    game = "import war_env; e = war_env.parallel_env(); e.reset()\nwhile e.agents: e.step(dict.fromkeys(e.agents, 0))"
    print_header("a new process", "seconds")
    print_row("`war --help`", seconds_to_run("-m", "war_app", "--help"))
    print_row("`import war_env` and one game", seconds_to_run("-c", game))


if __name__ == "__main__":
    main()
