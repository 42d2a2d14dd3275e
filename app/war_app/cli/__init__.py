"""The `war` command. Each command imports what it needs only when it runs, so that `--help` is quick."""

import errno
import os
import signal
import sys
import threading
from typing import Annotated

import typer

from war_app.cli import experiments, matches, playing, solver, training
from war_app.cli.output import Terminated

_GRACE_SECONDS = 5
app = typer.Typer(
    help="Train, measure and play agents for the card game War.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("train")(training.train)
app.command("eval")(matches.evaluate)
app.command("tournament")(matches.tournament)
app.command("simulate")(matches.simulate)
app.command("solve")(solver.solve)
app.command("exploit")(solver.exploit)
app.command("sweep")(experiments.sweep)
app.command("report")(experiments.report)
app.command("replay")(experiments.replay)
app.command("play")(playing.play)
app.command("serve")(playing.serve)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"war-env {version('war-env')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _terminate(*_: object) -> None:
    # An agent's bare `except` can swallow the exception, so the end is also forced.
    timer = threading.Timer(_GRACE_SECONDS, os._exit, [128 + signal.SIGTERM])
    timer.daemon = True
    Terminated.has_come = True
    timer.start()
    raise Terminated


def main() -> None:
    """Run the command. A user's mistake gets one message on stderr and exit status 2."""
    signal.signal(signal.SIGTERM, _terminate)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        try:
            app(prog_name="war")
        finally:
            sys.stdout.flush()
    except Terminated:
        sys.exit(128 + signal.SIGTERM)
    except (ValueError, MemoryError, OSError) as error:
        print(f"Error: {_message_for(error)}", file=sys.stderr)
        sys.exit(2)


def _message_for(error: Exception) -> str:
    from war_env import WarError

    if isinstance(error, WarError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer envs or a smaller game."
    if not isinstance(error, OSError) or error.errno is None:
        raise error
    if error.filename is None and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python would try to write the rest as it exits, and complain.
        return f"Cannot write the output: {error.strerror}. Free some space, or send it elsewhere."
    cause = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return f"{cause}. Mend that, and try again."
