"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from math import prod

import fastexcel
import polars as pl
from xlsxwriter.utility import xl_cell_to_rowcol

from verifuse.errors import VerifuseError
from verifuse.phrases import listed
from verifuse.tables.address import Address
from verifuse.tables.layout import SAMPLE_ROWS, Grid, find_header, lay_out, no_header
from verifuse.tables.limits import MAX_SHEET_CELLS
from verifuse.tables.names import find_name
from verifuse.tables.table import Note, Table, stack
from verifuse.tables.text import refuse_unpacked

SHOWN_DIGITS = 15  # a spreadsheet shows no more, and the rest is rounding noise
_DIMENSION = re.compile(r'<dimension ref="\w+:([A-Z]{1,3}\d+)"')


def read_workbook(data: bytes, address: Address) -> Table:
    try:
        if data.startswith(b"PK"):
            _refuse_huge(zipfile.ZipFile(io.BytesIO(data)), address)
        book = fastexcel.read_excel(data)
        sheets, notes = _read_sheets(book, address)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error):
        raise VerifuseError(
            f"{address.target} is not a workbook that can be read. If it is a zip archive, unpack it; "
            "if it has a password or is damaged, save it again without one."
        ) from None
    if not sheets:
        raise no_header(address)
    return _one_table(sheets, address).noting(*notes)


def _refuse_huge(archive: zipfile.ZipFile, address: Address) -> None:
    """A sheet is read as a full rectangle, so one stray cell in a far corner would use up the memory."""
    refuse_unpacked(sum(part.file_size for part in archive.infolist()), address)
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        with archive.open(name) as sheet:
            corner = _DIMENSION.search(sheet.read(4096).decode("latin-1"))
        if corner and prod(n + 1 for n in xl_cell_to_rowcol(corner[1])) > MAX_SHEET_CELLS:
            raise VerifuseError(
                f"{address.target} has a sheet that reaches {corner[1]}, past the limit of {MAX_SHEET_CELLS:,} cells. "
                "Copy its table into a new workbook, or save it as CSV."
            )


def _read_sheets(book: fastexcel.ExcelReader, address: Address) -> tuple[dict[str, Table], list[Note]]:
    names = book.sheet_names
    if wanted := address.hints.get("sheet"):
        if (found := find_name(wanted, names, address.target)) is None:
            raise VerifuseError(f"{address.target} has no sheet {wanted!r}. Its sheets are {listed(names)}.")
        names = [found]
    sheets, notes = {}, []
    for name in names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string", whitespace_as_null=True)
        texts = sheet.to_polars()
        if sheet.visible != "visible" and not wanted:
            notes.append(Note(address.target, name, None, "set aside, since it is hidden"))
        elif any(column.count() for column in texts):
            numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
            cells = pl.DataFrame([_as_shown(text, numbers[text.name]) for text in texts])
            header = find_header(cells.head(SAMPLE_ROWS).rows(), address)
            sheets[name] = lay_out(Grid(cells, header, name), address)
    return sheets, notes


def _as_shown(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel's text cuts numbers at nine decimals, and gives every date a time and every time a date."""
    numbers = numbers.round_sig_figs(SHOWN_DIGITS)
    cut = text.str.contains(r"^-?\d+(\.\d{1,9})?$") & (text.cast(pl.Float64, strict=False) != numbers)
    cut &= numbers != numbers.round()
    text = numbers.cast(pl.String).zip_with(cut.fill_null(False), text).alias(text.name)
    text = text.str.replace(r"^1899-12-3[01] (\d\d:\d\d:\d\d)", "$1")
    if text.str.contains(r"^\d{4}-\d\d-\d\d \d\d:").sum() == text.str.contains(r"^\d{4}-\d\d-\d\d 00:00:00$").sum():
        return text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    return text


def _one_table(sheets: dict[str, Table], address: Address) -> Table:
    """One table from the sheets that share most of their columns. A sheet with one column holds remarks."""
    tables = {name: table for name, table in sheets.items() if table.frame.width > 1} or sheets
    first, *others = tables.values()
    for table in others:
        shared = sum(table.find(name) is not None for name in first.frame.columns)
        if 2 * shared <= min(first.frame.width, table.frame.width):
            raise VerifuseError(
                f"{address.target} holds different tables, in the sheets {listed(tables)}. "
                f"To choose one, {address.advice('sheet=NAME')}."
            )
    remarks = (name for name in sheets if name not in tables)
    notes = (Note(address.target, name, None, "set aside, since it holds no table") for name in remarks)
    return stack([first, *others]).noting(*notes)
