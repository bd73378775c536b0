"""Where tasks run: threads here, or a Dask cluster, behind one `Executor`."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, ThreadPoolExecutor, wait
from contextlib import contextmanager

from koshima.errors import InputError
from koshima.settings import check_range

# Fills the results of some items, and now and then says how many of them are done.
Work = Callable[[slice, Callable[[float], None]], None]


class Stopped(Exception):
    """Raised inside work that is no longer wanted."""


def thread_count(threads: int | None) -> int:
    """By default, the cores that this process may use, which under SLURM is fewer than the machine has."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    check_range("threads", threads, 1, 4096)
    return threads


def share_out(work: Work, edges: Sequence[int], threads: int, report: Callable[[float], None]) -> None:
    """Do the items between each two edges on some thread. An error or Ctrl-C stops them all."""
    done, stop = [0.0] * (len(edges) - 1), threading.Event()

    def work_part(part: int) -> None:
        def note(finished: float) -> None:
            done[part] = finished
            if stop.is_set():
                raise Stopped

        note(0)
        work(slice(edges[part], edges[part + 1]), note)

    with ThreadPoolExecutor(threads) as pool:
        try:
            pending = {pool.submit(work_part, part) for part in range(len(done))}
            while pending:
                finished, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
                for each in finished:
                    each.result()
                report(sum(done) / edges[-1])
        finally:
            stop.set()


@contextmanager
def executor(threads: int | None, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """Gives the executor, and how many tasks to keep in its hands at once."""
    if scheduler is None:
        pool = ThreadPoolExecutor(thread_count(threads))
        try:
            yield pool, 2 * thread_count(threads)
        finally:
            pool.shutdown(cancel_futures=True)
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs Dask. Install it with: pip install "dask[distributed]"') from None
    try:
        client = Client(scheduler, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}. Check that it is running.") from None
    with client:
        # Workers may join later, so there is always work waiting for a few hundred.
        yield client.get_executor(pure=False), max(256, 2 * sum(client.nthreads().values()))
