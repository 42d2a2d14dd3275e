"""The process that solves a game into the cache. It prints the share done, and ends when its parent does."""

import json
import os
import sys
import threading

from war_agents import progress
from war_agents.exact.equilibrium import equilibrium
from war_env.bidding.spec import Spec
from war_env.errors import WarError


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # The parent writes nothing, so this returns when its pipe closes.
    os._exit(1)


def main() -> None:
    """Solve the game whose options are the one argument, as JSON."""
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)  # Moves come first.
    try:
        with progress.watching(lambda _, share: print(f"{share:.4f}", flush=True)):
            equilibrium(Spec.of(**json.loads(sys.argv[1])))
    except WarError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
