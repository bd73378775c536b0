"""What the benchmarks share."""

import ctypes
import os
import platform
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import field_studies

__all__ = ["field_studies", "gradient_microseconds", "machine", "run"]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    errors: str


def machine():
    return f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}"


def run(*arguments, statuses=(0,), **environment):
    """A whole Python process, from start to exit."""
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)], stdout=output, stderr=errors, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0), errors.seek(0)
        result = Run(
            seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, output.read(), errors.read()
        )
    if process.returncode not in statuses:
        raise RuntimeError(f"{arguments} failed:\n{result.output}{result.errors}")
    return result


def gradient_microseconds(study_file, calls=200, threads=1):
    """Of the whole log density, in a learned geometry, as the sampler calls it. The best of 5, as for the peers."""
    import numpy as np

    import koshima as ks
    from koshima.learning.design import Design
    from koshima.learning.geometry import learn_geometry
    from koshima.learning.posterior import Density, Posterior, callbacks

    study = ks.read_study(study_file)
    posterior = Posterior(Design(study.data, study.model))
    plain = Density(posterior, posterior.plain_geometry())
    positions = np.random.default_rng(1).normal(0, 0.3, (20, posterior.size))
    density = Density(posterior, learn_geometry(plain, positions))
    arrays = density.translate(positions[0], plain), np.zeros(posterior.size), np.zeros(1)
    pointers = [array.ctypes.data_as(ctypes.POINTER(ctypes.c_double)) for array in arrays]
    call, address = callbacks()[0].ctypes, density.packed.address
    with density.on_threads(threads):
        seconds = min(timeit.repeat(lambda: call(posterior.size, *pointers, address), number=calls, repeat=5))
    return seconds / calls * 1e6
