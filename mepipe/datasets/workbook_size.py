"""Refusing workbooks that are small on disk and huge once opened.

A sheet is loaded as a full grid, so one stray cell in the far corner asks for hundreds of gigabytes.
"""

import re
import zipfile
import zlib
from pathlib import Path

from mepipe import limits
from mepipe.errors import InputError

_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]{0,200}?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]{0,200}(?<!/)>""")


def _grid_cells(sheet: bytes) -> int:
    columns, rows = b"", 0
    for cell in _CELL.finditer(sheet):
        if (len(cell[1]), cell[1]) > (len(columns), columns):
            columns = cell[1]
        rows = max(rows, int(cell[2]))
    return rows * sum((letter - 64) * 26**power for power, letter in enumerate(reversed(columns.upper())))


def check_workbook_size(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.SHEET_BYTES:
                raise InputError(f"{path} unpacks past the limit of {limits.SHEET_BYTES:,} bytes. Split it.")
            sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
            if sum(map(_grid_cells, sheets)) > limits.SHEET_CELLS:
                raise InputError(
                    f"{path} spans more than the limit of {limits.SHEET_CELLS:,} cells. "
                    "Delete stray cells far from the table, or save it as CSV."
                )
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a workbook ({error}). Save it again.") from None
