"""`recommended` against the baselines under full LOSO, on all subjects and on the half that no design was tried on."""

import hashlib

from benchmarks.common import real_data, run, scratch, show, workspace
from mepipe.evaluation.summary import summarise
from mepipe.files import read_rows

MODELS = ("recommended", "flow-svm", "ststnet")


def development_subjects(rows: list[dict[str, str]]) -> set[tuple[str, str]]:
    """The half of each dataset's subjects on which designs may be tried. Never change it."""
    chosen = set()
    for dataset in {row["dataset"] for row in rows}:
        subjects = {row["subject"] for row in rows if row["dataset"] == dataset}
        order = sorted(subjects, key=lambda subject: hashlib.sha256(f"development/{subject}".encode()).hexdigest())
        chosen |= {(dataset, subject) for subject in order[: len(order) // 2]}
    return chosen


def main() -> None:
    sets = {
        "megc2019-flow": (f"--dataset=flow-images={real_data('megc2019-flow/index.csv')}", "--protocol=megc2019"),
        "PEDFE": (f"--dataset=manifest={real_data('pedfe/clips.csv')}",),
    }
    for name, options in sets.items():
        with scratch() as folder:
            space = workspace(folder / "space", *options, models=MODELS, train={"preset": "small", "seeds": [0, 1, 2]})
            run(space, "dvc", "repro", "evaluate")
            predictions = {model: read_rows(space / "reports" / "predictions" / f"{model}.csv") for model in MODELS}
        everyone = predictions[MODELS[0]]
        people, classes = (
            {r["sample"]: f"{r['dataset']}/{r['subject']}" for r in everyone},
            sorted({r["label"] for r in everyone}),
        )
        for part, left_out in {"all subjects": set(), "untouched half": development_subjects(everyone)}.items():
            kept = {
                m: [r for r in rows if (r["dataset"], r["subject"]) not in left_out] for m, rows in predictions.items()
            }
            results = summarise(kept, people, classes, 2000)
            rows = [
                [
                    model,
                    each["uf1"],
                    *each["intervals"]["uf1"],
                    each["uar"],
                    " ".join(f"{s:.3f}" for s in each["by_seed"]["uf1"]),
                ]
                for model, each in results["models"].items()
            ]
            show(f"{name}, {part}", ["Model", "UF1", "95% low", "95% high", "UAR", "UF1 by seed"], rows)
            rows = [[p["better"], p["worse"], p["gap"], *p["interval"], p["p_holm"]] for p in results["comparisons"]]
            show("Paired", ["Model", "Against", "Gap", "95% low", "95% high", "p (Holm)"], rows)
