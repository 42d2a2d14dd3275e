"""A helper process's tie to the process that started it."""

import os
import threading
import time
from contextlib import suppress

import psutil

_WATCH_SECONDS = 0.1


def end_with(parent: int) -> None:
    """End this process as soon as the one with the id `parent` has ended, however that happens.

    It polls. A thread that waited on a piped stdin would deadlock Windows while NumPy or SciPy loads.
    """

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
