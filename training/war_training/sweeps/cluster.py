"""Running a sweep's jobs on a Dask cluster."""

import logging
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from war_env import WarError
from war_env._util import progress
from war_env._util.processes import failure_text
from war_training.sweeps import transfer
from war_training.sweeps.jobs import Job

_CONNECT_SECONDS = 15
_POLL_SECONDS = 5
_SPARE_JOBS = 4
_ENCRYPTED = ("tls://", "wss://")
_CLIENT_LOG = logging.getLogger("distributed.client")


def _has_no_traceback(record: logging.LogRecord) -> bool:
    """Dask logs pages of tracebacks about a lost scheduler, which the sweep reports in a line."""
    return not record.exc_info


def _train(request: transfer.Request) -> transfer.Reply:
    from distributed import get_worker

    # Dask clears this folder after a worker that was killed.
    return transfer.carry_out(request, get_worker().local_directory)


class ClusterPool:
    """The workers of a Dask scheduler. Dask gives the jobs of one that is lost to the others."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, str | None]]:
        """Each job as it ends, with why it failed, if it did."""
        if not self._client:
            self._client = self._connect()
        from distributed import wait

        unsent = deque(jobs)
        sent: dict[Any, Job] = {}  # by Dask's future
        had_workers = True
        while unsent or sent:
            slots = self._slots()
            if had_workers and not slots:
                progress.note(f"Waiting for workers. Start one with `dask worker {self._address}`.")
            had_workers = slots > 0

            # Requests can be large, so only a few more go out than can run.
            while unsent and len(sent) < slots + _SPARE_JOBS:
                job = unsent.popleft()
                try:
                    sent[self._submit(job)] = job
                except OSError as error:
                    yield job, f"Cannot send {error.filename}: {error.strerror}."

            if sent:
                with suppress(TimeoutError, CancelledError):
                    wait(list(sent), _POLL_SECONDS, "FIRST_COMPLETED")
            finished = [future for future in sent if future.done()]
            for future in finished:
                job = sent.pop(future)
                yield job, self._bring_back(job, future)

    def close(self) -> None:
        """Leave the cluster, which keeps running."""
        if self._client:
            self._client.close()
        _CLIENT_LOG.removeFilter(_has_no_traceback)

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise WarError('--scheduler needs Dask. Install it with `pip install "war-env[cluster]"`.') from None
        _CLIENT_LOG.addFilter(_has_no_traceback)
        try:
            return Client(self._address, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
            if self._address.startswith(_ENCRYPTED) and not isinstance(error, OSError):
                raise WarError(
                    f"{self._address} needs TLS, and Dask has no usable certificates for it ({error}). Set the files "
                    "under distributed.comm.tls in Dask's configuration, or use a tcp:// address."
                ) from None
            raise WarError(
                f"No Dask scheduler answers at {self._address} ({error}). Start one with "
                "`dask scheduler`, and give the address that it prints, such as tcp://127.0.0.1:8786."
            ) from None

    def _slots(self) -> int:
        """How many jobs the workers can run at once."""
        with suppress(OSError, CancelledError):
            if self._client.status == "running":
                return sum(self._client.nthreads().values())
        raise WarError(
            f"The Dask scheduler at {self._address} was lost. The finished runs are saved: start it again, "
            "and run the sweep again."
        )

    def _submit(self, job: Job) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_train, transfer.outgoing(job), pure=False)

    def _bring_back(self, job: Job, future: Any) -> str | None:
        """Write the run of a finished job into its folder. Returns why it failed, if it did."""
        try:
            reply: transfer.Reply = future.result()
            transfer.write_back(job, reply)
        except (Exception, CancelledError) as error:
            return failure_text(error)
        finally:
            future.release()
        return reply.error
