"""A run's metrics as TensorBoard events.

Each start of a run begins a new file, which has TensorBoard purge all earlier steps and then gives every row so far.
So no file is ever read, and it doesn't matter where a killed process left its own.

`SummaryWriter` would put a thread around the same `RecordWriter`, and that thread prints a traceback on a full disk. It
would also name the files by the clock and the host, and TensorBoard reads them in the order of their names.
"""

import io
import re
import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from war_env._util.files import cannot_write, write_atomically
from war_training.runs.metrics import Row

_FIRST_FILE = "tensorboard/events.out.tfevents.war"
EVENTS_FILE = re.compile(rf"{re.escape(_FIRST_FILE)}(?:\.(\d{{6}}))?")  # Later files have a number.


def start(folder: Path, rows: list[Row]) -> Path:
    """Begin a file that brings the log to just these rows, and return it. They are dated back by their `seconds`."""
    now = time.time()
    purge = Event(wall_time=now, step=0, session_log=SessionLog(status=SessionLog.START))
    # TensorBoard purges only from the second START on, and an earlier file may have none.
    events = [Event(wall_time=now, file_version="brain.Event:2"), purge, purge]
    for row in rows:
        age = rows[-1]["seconds"] - row["seconds"]
        events.append(_event(row, now - age))

    file = _next_file(folder)
    write_atomically(file, _records(events))
    return file


def append(file: Path, row: Row) -> None:
    """Add a row to the file that `start` returned."""
    try:
        with file.open("ab") as stream:
            stream.write(_records([_event(row, time.time())]))
    except OSError as error:
        raise cannot_write(file, error) from error


def _next_file(folder: Path) -> Path:
    matches = [EVENTS_FILE.fullmatch(path.relative_to(folder).as_posix()) for path in folder.glob(f"{_FIRST_FILE}*")]
    numbers = [int(match[1] or 0) for match in matches if match]
    if not numbers:
        return folder / _FIRST_FILE
    return folder / f"{_FIRST_FILE}.{max(numbers) + 1:06}"


def _event(row: Row, wall_time: float) -> Event:
    values = [Summary.Value(tag=key, simple_value=value) for key, value in row.items() if key != "steps"]
    return Event(wall_time=wall_time, step=int(row["steps"]), summary=Summary(value=values))


def _records(events: list[Event]) -> bytes:
    stream = io.BytesIO()
    writer = RecordWriter(stream)
    for event in events:
        writer.write(event.SerializeToString())
    return stream.getvalue()
