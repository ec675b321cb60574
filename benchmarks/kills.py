"""Runs killed at random moments, then resumed: do they end with the bytes of a clean run?"""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np

from benchmarks.common import ENVIRONMENT, run, scratch, show, workspace
from mepipe.store.hashing import digest_file

RUNS = 20


def outputs(space: Path) -> dict[Path, str]:
    files = (path for top in ("data", "reports") for path in (space / top).rglob("*") if path.is_file())
    return {path.relative_to(space): digest_file(path) for path in files if ".partial" not in str(path)}


def main() -> None:
    rng, rows, models = np.random.default_rng(0), [], ("flow-svm", "ststnet")
    with scratch() as folder:
        seconds = run(workspace(folder / "clean", models=models), "dvc", "repro").seconds
        for number in range(RUNS):
            space, moment = workspace(folder / f"killed{number}", models=models), rng.uniform(0.5, seconds)
            quiet = subprocess.DEVNULL
            process = subprocess.Popen(
                ["dvc", "repro"], cwd=space, env=ENVIRONMENT, stdout=quiet, stderr=quiet, start_new_session=True
            )
            time.sleep(moment)
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            run(space, "dvc", "repro")
            rows.append([round(moment, 1), "yes" if outputs(space) == outputs(folder / "clean") else "NO"])
    show(f"Killed during a run of {seconds:.0f} s", ["At second", "Same bytes"], sorted(rows))
