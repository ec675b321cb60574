"""Video to stored features, beside the plain script."""

import sys
from pathlib import Path

from benchmarks.common import ratio, real_data, run, scratch, show, workspace
from mepipe.files import read_rows, write_rows

STAGES = ("ingest", "align", "tim", "flow", "residual")


def main() -> None:
    source, rows = real_data("pedfe"), []
    clips = [row | {"path": source / row["path"]} for row in read_rows(source / "clips.csv")]
    for chosen in (clips[::12], clips):
        with scratch() as folder:
            write_rows(folder / "clips.csv", list(clips[0]), chosen)
            option = f"--dataset=manifest={folder / 'clips.csv'}"
            costs = [
                run(space, "mepipe", stage) for space in [workspace(folder / "stages", option)] for stage in STAGES
            ]
            through_dvc = run(workspace(folder / "dvc", option), "dvc", "repro", "flow", "residual")
            plain = run(
                folder, sys.executable, Path(__file__).with_name("plain.py"), folder, *(row["path"] for row in chosen)
            )
        for name, parts in {
            "plain script": [plain],
            "mepipe, stage by stage": costs,
            "dvc repro": [through_dvc],
        }.items():
            seconds = sum(cost.seconds for cost in parts)
            rows.append(
                [len(chosen), name, round(seconds, 1), ratio(plain.seconds, seconds), max(c.megabytes for c in parts)]
            )
    show(
        "PEDFE video to stored features, on all cores",
        ["Clips", "Way", "Seconds", "Speed", "Largest process (MB)"],
        rows,
    )
    show("By stage", list(STAGES), [[round(cost.seconds, 1) for cost in costs]])
