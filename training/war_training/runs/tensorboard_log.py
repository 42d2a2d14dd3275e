"""A run's metrics as TensorBoard events."""

import io
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from war_env.files import cannot_write, write_atomically
from war_training.runs.run_folder import Row

EVENTS_FILE = "tensorboard/events.out.tfevents.war"


def start(folder: Path, rows: list[Row]) -> None:
    """Write the log afresh with the rows so far, so that a resumed run repeats and misses none."""
    write_atomically(folder / EVENTS_FILE, _encoded([Event(file_version="brain.Event:2"), *map(_event, rows)]))


def append(folder: Path, row: Row) -> None:
    """Add a row in place, since a running TensorBoard keeps the file open. It skips a cut record."""
    try:
        with (folder / EVENTS_FILE).open("ab") as file:
            file.write(_encoded([_event(row)]))
    except OSError as error:
        raise cannot_write(folder / EVENTS_FILE, error) from error


def _event(row: Row) -> Event:
    values = [Summary.Value(tag=key, simple_value=value) for key, value in row.items() if key != "steps"]
    return Event(wall_time=row["seconds"], step=int(row["steps"]), summary=Summary(value=values))


def _encoded(events: list[Event]) -> bytes:
    data = io.BytesIO()
    writer = RecordWriter(data)
    for event in events:
        writer.write(event.SerializeToString())
    return data.getvalue()
