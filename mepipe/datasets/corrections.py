"""Corrections by clip id: ours for known errors in releases, and the user's. No data file is ever edited."""

from collections import defaultdict
from pathlib import Path

from mepipe.datasets.names import folded, loose
from mepipe.datasets.row import PARSERS, Row
from mepipe.datasets.selection import clip_key
from mepipe.datasets.sheets import Columns, one_table
from mepipe.errors import InputError

# Fresh copies of SAMM's sheet put these apexes outside their clips.
KNOWN_APEXES = {("samm", "028_4_1"): 1113, ("samm", "032_3_1"): 4930, ("samm", "032_3_2"): 5127}
FIELDS = ("label", "objective", *PARSERS)
COLUMNS = Columns(dict.fromkeys(("subject", "dataset", "exclude", *FIELDS), ()) | {"clip": ("filename",)}, ("clip",))


def correct_known_errors(rows: list[Row]) -> None:
    known = {(release, loose(clip)): apex for (release, clip), apex in KNOWN_APEXES.items()}
    for row in rows:
        apex = known.get((row.release, loose(row.clip))) if row.apex else None
        if apex and row.apex and not (row.onset or 0) < row.apex <= (row.offset or 0):
            row.note(f"corrected: apex {row.apex} to {apex}, a known error in the release")
            row.apex = apex


def correct_from_file(rows: list[Row], path: Path) -> None:
    """Each filled cell replaces that field of the named clip. `exclude` holds a reason to leave the clip out."""
    by_clip = defaultdict(list)
    for row in rows:
        by_clip[loose(row.clip)].append(row)
    problems = []
    for entry, cells in one_table(path, COLUMNS).rows():
        found = [
            row
            for row in by_clip[loose(entry.clip)]
            if (not entry.subject or clip_key("", entry.subject, "") == clip_key("", row.subject, ""))
            and folded(entry.dataset) in ("", folded(row.dataset))
        ]
        if len(found) != 1:
            entry.fault(f"{len(found)} clips are named {entry.clip}; give the subject and clip as in data/samples.csv")
        problems += [f"{entry.where}: {fault}." for fault in entry.faults]
        if entry.faults:
            continue
        row = found[0]
        for name in filter(cells.get, FIELDS):
            row.note(f"corrected: {name} {getattr(row, name)} to {cells[name]}, by {path.name}")
            row.faults = tuple(fault for fault in row.faults if not fault.startswith(f"{name} '"))
            if name in ("onset_s", "apex_s", "offset_s"):
                setattr(row, name.removesuffix("_s"), None)
            row.fill({name: cells[name]})
        if folded(cells.get("exclude", "")) not in ("", "no", "false", "0"):
            row.dropped = f"excluded by {path.name}: {cells['exclude']}"
    if problems:
        raise InputError("\n".join(problems))
