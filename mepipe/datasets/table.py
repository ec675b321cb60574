"""The one sample table: reading every dataset into it, and giving each row its identity."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mepipe import limits
from mepipe.datasets.corrections import correct_from_file, correct_known_errors
from mepipe.datasets.kinds import KINDS, read_kind
from mepipe.datasets.names import folded, known_label, loose, one_spelling
from mepipe.datasets.release import Release
from mepipe.datasets.row import Row
from mepipe.datasets.settings import DatasetSettings
from mepipe.errors import InputError
from mepipe.features.record import STILL

COLUMNS = (
    *("sample", "dataset", "subject", "clip", "label", "status", "reason", "note", "original_label", "person"),
    *("release", "kind", "path", "byte", "onset", "apex", "offset", "frames", "fps"),
    *("onset_file", "apex_file", "offset_file", "split", "cropped", "event", "valence", "arousal", "content"),
)


def read_dataset(name: str, settings: DatasetSettings, locate: Callable[[str], Path]) -> list[Row]:
    """A dataset's rows, corrected."""

    def located(path: str) -> Path:
        if not (found := locate(path)).exists():
            raise InputError(f"Dataset {name}: {found} does not exist. Correct its path in params.yaml.")
        return found

    kind, rows = KINDS[settings.kind], []
    release = Release(located(settings.path), settings.subset, located(settings.sheet) if settings.sheet else None)
    for row in read_kind(settings.kind, release):
        row.dataset, row.fps = row.dataset or name, row.fps or kind.fps
        row.release = folded(row.dataset) if kind.is_table else settings.kind
        row.person = folded(settings.people) or kind.people or row.release
        rows.append(row)
        if len(rows) > limits.ROWS:
            raise InputError(f"Dataset {name} passes the limit of {limits.ROWS:,} rows. Split it.")
    if not any(row.where for row in rows):
        raise InputError(
            f"Dataset {name}: {release.root} holds no samples of kind {settings.kind}. "
            "docs/datasets.md shows the folders and columns that are expected."
        )
    correct_known_errors(rows)
    if settings.corrections:
        correct_from_file(rows, located(settings.corrections))
    return rows


def identify(rows: list[Row]) -> None:
    """Settle spellings, then name each row by its dataset, subject and clip."""
    datasets = one_spelling((row.dataset for row in rows), folded)
    labels = {text: known_label(text) or own for text, own in one_spelling((r.label for r in rows), folded).items()}
    by_dataset, by_id = defaultdict(list), defaultdict(list)
    for row in rows:
        by_dataset[datasets[row.dataset]].append(row)
    for dataset, members in by_dataset.items():
        subjects = one_spelling((row.subject for row in members), loose)
        for row in members:
            row.dataset, row.subject = dataset, subjects[row.subject]
            row.label = row.original_label = labels[row.label]
            row.person = f"{row.person}/{loose(row.subject)}" if row.subject else ""
            row.sample = "/".join(filter(None, (dataset, row.subject, row.clip)))
            if row.where:
                by_id[row.sample].append(row)
    for same in by_id.values():
        if len(same) > 1:
            _tell_apart(same)


def _tell_apart(rows: list[Row]) -> None:
    """Events in one video differ by onset. Rows that still share an id repeat or contradict each other."""
    by_start = defaultdict(list)
    for row in rows:
        by_start[row.onset if row.onset is not None else row.onset_s].append(row)
    for start, same in by_start.items():
        same.sort(key=lambda row: (row.path, row.label, row.offset or 0))
        agree = len({(r.path, r.content, r.label, r.apex, r.offset, r.apex_s, r.offset_s, r.split) for r in same}) == 1
        for copy, row in enumerate(same):
            row.sample += f"@{start}" if len(by_start) > 1 and start is not None else ""
            row.sample += f"#{copy + 1}" if copy else ""
            if not agree:
                row.fault(f"{len(same)} rows that differ name this clip (a duplicate id); delete or rename one")
            elif copy:
                row.dropped = "duplicate: the same row is listed twice"
                row.note(row.dropped)


def check_cells(rows: list[Row]) -> None:
    for row in rows:
        if not row.label and not row.dropped:
            row.fault("the label is empty; fill it in")
        if not row.subject and row.kind == STILL and not row.split:
            row.fault("it has neither a subject nor a split; fill in one")
        elif not row.subject and row.kind not in ("", STILL):
            row.fault("the subject is empty or has no column; fill it in")


def as_cells(row: Row, base: str) -> dict[str, Any]:
    """The row as `samples.csv` holds it. Paths inside the workspace `base` are relative to it."""
    cells = {name: getattr(row, name, None) for name in COLUMNS}
    cells["status"] = "used" if row.used else "excluded"
    cells["reason"] = row.dropped or "; ".join(row.faults)
    cells["note"] = "; ".join(row.notes)
    cells["cropped"] = int(row.cropped)
    cells["path"] = row.path.removeprefix(base)
    return cells
