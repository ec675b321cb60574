"""Running clips and folds in parallel: on this machine's cores, or on a Dask cluster with a shared disk."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from mepipe.console import progress, say
from mepipe.errors import InputError, require_between

TRIES = 3
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")

# glibc hands freed megabytes back to the system at once, and paging them in again takes 40% of a training step.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}


@dataclass(frozen=True)
class Compute:
    """Where work runs."""

    workers: int = 0  # 0: one per core
    device: Literal["auto", "cpu", "cuda"] = "auto"
    folds_together: int = 0  # 0: one on CPU, as many as fit on a GPU
    dask: str = ""  # a scheduler's address or file, or "local"

    def __post_init__(self) -> None:
        require_between(self, 0, 4096, "workers", "folds_together")


def use_one_thread_each() -> None:
    """Call before loading NumPy or OpenCV: jobs run side by side, and their sums must not depend on the cores."""
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))


def _numbered(function: Callable[..., Any], number: int, job: tuple) -> tuple[int, Any]:
    return number, function(*job)


@contextmanager
def _backend(compute: Compute, workers: int) -> Iterator[None]:
    from joblib import parallel_config

    os.environ.update(KEEP_FREED_MEMORY | dict(os.environ))  # for the workers
    if not compute.dask:
        with parallel_config("loky", n_jobs=workers, inner_max_num_threads=1, max_nbytes=None):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("compute.dask needs Dask. Install mepipe with its `cluster` extra.") from None
    if compute.dask == "local":
        place = {"n_workers": workers, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    else:
        place = {"address" if ":" in compute.dask else "scheduler_file": compute.dask}
    with Client(**place), parallel_config("dask", n_jobs=-1, wait_for_workers_timeout=3600):
        yield


def run_jobs(
    function: Callable[..., Any], jobs: Sequence[tuple], label: str, compute: Compute
) -> Iterator[tuple[int, Any]]:
    """Yield (job number, result) as jobs finish. Jobs that a dead worker took along are run again."""
    if not jobs:
        return
    from joblib import Parallel, cpu_count, delayed

    # joblib renews a worker that has grown, as one does by importing PyTorch. Nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    waiting = dict(enumerate(jobs))
    workers = compute.workers or cpu_count()
    for _ in range(TRIES):
        calls = [delayed(_numbered)(function, number, job) for number, job in waiting.items()]
        try:
            with _backend(compute, workers if len(jobs) > 1 else 1):
                results = Parallel(return_as="generator_unordered", batch_size=1)(calls)
                for number, result in progress(results, label, len(calls)):
                    del waiting[number]
                    yield number, result
            return
        except BrokenExecutor as error:
            say(f"{label}: a worker died ({str(error).splitlines()[0]})")
            workers = max(1, workers // 2) if workers > 2 else workers  # the usual cause is too little memory
    raise InputError(f"{label}: workers died {TRIES} times. Finished work is kept; lower compute.workers and rerun.")
