"""Running a sweep's jobs on this machine."""

import queue
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from war_env import WarError
from war_env._util import progress
from war_env._util.processes import Child, ChildEndedError
from war_env._util.threads import thread_count
from war_training.sweeps.jobs import Job

_THREAD_SETTINGS = ("WAR_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_ATTEMPTS = 2


class Worker:
    """A process for one job after another, started when it is needed.

    Training draws from torch's global generator, so two runs can't share a process at once.
    """

    def __init__(self, threads: int) -> None:
        self._environment = dict.fromkeys(_THREAD_SETTINGS, str(threads))
        self._child: Child | None = None
        self._lock = threading.Lock()  # `close` is called from another thread than `run`.
        self._closed = False

    def run(self, job: Job) -> str | None:
        """Do `job`. Returns why it failed, if it did. After a crash, it goes on once from its checkpoint."""
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._closed:
                    return "The sweep was stopped."
                if not self._child:
                    self._child = Child(self._environment)
                child = self._child

            try:
                child.call(job.run)
                return None
            except ChildEndedError as ending:
                status = ending.status
                self._child = None
                child.close()
            except WarError as error:
                return str(error)
        return f"Its process died twice, with status {status}. If memory ran out, use fewer workers."

    def close(self) -> None:
        """Stop for good, even in the middle of a job. That run keeps its last checkpoint."""
        with self._lock:
            self._closed = True
            child = self._child
        if child:
            child.close()


def divide_cores(cores: int, jobs: int, threads: int, workers: int | None) -> tuple[int, int]:
    """How many workers to use for runs of `threads` threads, and the cores that each then has."""
    if workers is None:
        workers = max(cores // threads, 1)
    count = min(workers, jobs)
    return count, max(cores // count, 1)


class LocalPool:
    """Worker processes that share this machine's cores, or `WAR_THREADS` of them."""

    def __init__(self, workers: int | None) -> None:
        self._workers_wanted = workers
        self._cores = thread_count()
        self._workers: list[Worker] = []

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, str | None]]:
        """Each job as it ends, with why it failed, if it did."""
        threads = max(job.config["threads"] for job in jobs)
        count, cores_per_worker = divide_cores(self._cores, len(jobs), threads, self._workers_wanted)
        if count > len(self._workers):
            self.close()
            self._workers = [Worker(cores_per_worker) for _ in range(count)]
            if count * threads > self._cores:
                progress.note(f"{count * threads} threads will fight for {self._cores} cores, which is slower.")

        idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for worker in self._workers:
            idle.put(worker)

        def run_one(job: Job) -> tuple[Job, str | None]:
            worker = idle.get()
            try:
                return job, worker.run(job)
            finally:
                idle.put(worker)

        # Each of these threads only waits for a worker's process.
        waiters = ThreadPoolExecutor(count, thread_name_prefix="war-sweep")
        try:
            for future in as_completed([waiters.submit(run_one, job) for job in jobs]):
                yield future.result()
        finally:
            waiters.shutdown(wait=False, cancel_futures=True)

    def close(self) -> None:
        """End the workers."""
        for worker in self._workers:
            worker.close()
