"""Work on the cores of this machine."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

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
