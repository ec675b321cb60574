"""Tables as people save them: text with any common separator or encoding, and workbooks."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mepipe import limits
from mepipe.datasets.row import Row
from mepipe.errors import InputError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SHEET_SUFFIXES = (*WORKBOOK_SUFFIXES, ".csv", ".tsv")
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251", "gb18030", "cp932")
SEPARATORS = ",;\t|"
HEADER_WITHIN = 100  # rows
_INVISIBLE = re.compile("[\u200b\u200e\u200f\ufeff\x00-\x08\x0e-\x1f]")
_WHOLE = re.compile(r"\d+[.,]0{1,2}")

Grid = Iterator[list[str]]


class NoHeaderError(InputError):
    """The file is a table, but not the one looked for."""


@dataclass(frozen=True)
class Columns:
    """Our names for a table's columns, each with the other titles that it goes by."""

    titles: Mapping[str, Sequence[str]]
    required: Sequence[str]

    def locate(self, header: list[str]) -> dict[str, list[int]]:
        keys = [_title_key(cell) for cell in header]
        found = {}
        for name, others in self.titles.items():
            for title in map(_title_key, (name, *others)):
                if title in keys:
                    found[name] = [index for index, key in enumerate(keys) if key == title]
                    break
        return found


def _title_key(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold())


def _clean(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = str(cell)
    text = (text if text.isprintable() else _INVISIBLE.sub("", text)).strip()
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text  # Excel's way to keep zeros


def read_text(path: Path) -> str:
    import chardet  # unlike charset-normalizer, it never takes a short UTF-8 table for a code page

    content = path.read_bytes()
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS, prefer_superset=True)
    try:
        return content.decode(found["encoding"] or "")
    except (LookupError, UnicodeError):
        raise NoHeaderError(f"{path} is not a text table. Save it as CSV in UTF-8, or as .xlsx.") from None


def _text_grid(path: Path, text: str, separator: str) -> Grid:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield [_clean(cell) for cell in cells]
    except csv.Error as error:
        raise NoHeaderError(f"{path}, line {reader.line_num}: {error}. Is a quotation mark left open?") from None


def _workbook_grids(path: Path) -> Iterator[tuple[str, Grid]]:
    from python_calamine import CalamineError, CalamineWorkbook

    from mepipe.datasets.workbook_size import check_workbook_size

    check_workbook_size(path)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = [
                (name, book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False))
                for name in book.sheet_names
            ]
    except BaseException as error:
        # On some damaged files the library panics, with an exception that it does not export.
        if not isinstance(error, CalamineError | OSError) and type(error).__name__ != "PanicException":
            raise
        raise NoHeaderError(f"{path} cannot be read as a workbook ({error}). Save it again.") from None
    for name, rows in sheets:
        yield name, ([_clean(cell) for cell in row] for row in rows)


def grids(path: Path) -> Iterator[tuple[str, Grid]]:
    """Each way to see the file as rows of cells: a workbook's sheets by name, or a text under each separator."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the path of the table itself.")
    if path.stat().st_size > limits.SHEET_BYTES:
        raise InputError(f"{path} passes the limit of {limits.SHEET_BYTES:,} bytes for a table. Split it.")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        yield from _workbook_grids(path)
        return
    text = read_text(path)
    if text.count("\n") > limits.ROWS + HEADER_WITHIN:
        raise InputError(f"{path} passes the limit of {limits.ROWS:,} rows. Split it.")
    for separator in SEPARATORS:
        if separator == "," or separator in text:
            yield "", _text_grid(path, text, separator)


def place(path: Path, sheet: str, number: int) -> str:
    return f"{path}, sheet {sheet}, row {number}" if sheet else f"{path}, row {number}"


@dataclass
class Table:
    path: Path
    sheet: str
    header: list[str]
    columns: dict[str, list[int]]
    body: Iterator[tuple[int, list[str]]]

    def rows(self) -> Iterator[tuple[Row, dict[str, str]]]:
        """Each row that is not empty, with its cells under our names."""
        last_title = max(index for index, title in enumerate(self.header) if title)
        for number, cells in self.body:
            named = {name: cells[at[0]] if at[0] < len(cells) else "" for name, at in self.columns.items()}
            is_comment = not any(cells[1:]) and "".join(cells).startswith("#")
            if not any(named.values()) or cells == self.header or is_comment:
                continue
            for name in {"subject", "clip", "label"} & named.keys():
                if _WHOLE.fullmatch(named[name]):  # a number that a spreadsheet gave decimals
                    named[name] = re.split("[.,]", named[name])[0]
            row = Row(place(self.path, self.sheet, number)).fill(named)
            if not self.sheet and len(cells) > len(self.header) and any(cells[last_title + 1 :]):
                row.fault("the row has more cells than the header; put quotes round a cell that holds the separator")
            if not self.sheet and any("\n" in cell for cell in named.values()):
                raise InputError(f"{row.where}: a cell runs over several lines. Is a quotation mark left open?")
            yield row, named


def tables(path: Path, columns: Columns) -> list[Table]:
    """Every sheet in the file that has the required columns, wherever its header stands."""
    found, best = [], dict[str, list[int]]()
    for sheet, grid in grids(path):
        numbered = enumerate(grid, 1)
        for number, header in islice(numbered, HEADER_WITHIN):
            located = columns.locate(header)
            best = max(best, located, key=len)
            if all(name in located for name in columns.required):
                if twice := [name for name, at in located.items() if len(at) > 1]:
                    raise InputError(f"{place(path, sheet, number)}: two columns are titled {twice[0]}. Rename one.")
                found.append(Table(path, sheet, header, located, numbered))
                break
        if found and not sheet:
            break
    if not found:
        missing = ", ".join(name for name in columns.required if name not in best)
        raise NoHeaderError(
            f"{path} has no column titled {missing}. It needs a header row with {', '.join(columns.required)}."
        )
    return found


def one_table(path: Path, columns: Columns, sheet: str = "") -> Table:
    found = tables(path, columns)
    chosen = [table for table in found if not sheet or table.sheet.casefold() == sheet.casefold()]
    if len(chosen) != 1:
        names = ", ".join(table.sheet for table in found)
        raise InputError(f"{path} has these sheets of samples: {names}. Name one as the dataset's `subset`.")
    return chosen[0]
