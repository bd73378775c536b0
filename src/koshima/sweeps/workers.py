"""Where tasks run: threads here, or a Dask cluster, behind one `Executor`."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from koshima.errors import InputError
from koshima.threads import thread_count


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
