"""Where tasks run: threads here, or a Dask cluster, behind one `Executor`."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from koshima.errors import InputError
from koshima.settings import check_range


class Stopped(Exception):
    """Raised inside work that is no longer wanted."""


def thread_count(threads: int | None) -> int:
    """By default, the cores that this process may use, which under SLURM is fewer than the machine has."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    check_range("threads", threads, 1, 4096)
    return threads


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
