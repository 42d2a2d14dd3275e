"""A run's metrics as TensorBoard events.

A running TensorBoard keeps the file open and reads on from where it stopped, so the file only grows in place.
"""

import io
import struct
import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from war_env._util.files import cannot_write, write_atomically
from war_training.runs.metrics import Row

EVENTS_FILE = "tensorboard/events.out.tfevents.war"
# In a record, its length, their checksum and a field's tag come before the event's time.
_TIME = struct.Struct("<13xd")


def start(folder: Path, rows: list[Row]) -> None:
    """Bring the log to just these rows, so that a resumed run repeats and misses none. Old rows keep their times."""
    old, new = _content(folder), bytearray()
    for event in (Event(file_version="brain.Event:2"), *map(_event, rows)):
        record = _record(event, *_TIME.unpack_from(old, len(new))) if len(old) >= len(new) + _TIME.size else b""
        is_logged = record and record.startswith(old[len(new) : len(new) + len(record)])
        new += record if is_logged else _record(event, time.time())
    bring_to(folder, bytes(new))


def append(folder: Path, row: Row) -> None:
    """Add a row."""
    _add(folder, _record(_event(row), time.time()))


def bring_to(folder: Path, content: bytes) -> None:
    """Make `content` the log: by adding to it, unless it holds something else."""
    old = _content(folder)
    if old and content.startswith(old):
        _add(folder, content[len(old) :])
    else:
        write_atomically(folder / EVENTS_FILE, content)


def _content(folder: Path) -> bytes:
    try:
        return (folder / EVENTS_FILE).read_bytes()
    except OSError:
        return b""


def _add(folder: Path, records: bytes) -> None:
    try:
        with (folder / EVENTS_FILE).open("ab") as file:
            file.write(records)
    except OSError as error:
        raise cannot_write(folder / EVENTS_FILE, error) from error


def _event(row: Row) -> Event:
    values = [Summary.Value(tag=key, simple_value=value) for key, value in row.items() if key != "steps"]
    return Event(step=int(row["steps"]), summary=Summary(value=values))


def _record(event: Event, wall_time: float) -> bytes:
    event.wall_time, data = wall_time, io.BytesIO()
    RecordWriter(data).write(event.SerializeToString())
    return data.getvalue()
