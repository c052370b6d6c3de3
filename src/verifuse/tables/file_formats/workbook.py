"""Excel and OpenDocument workbooks: which sheets make the table."""

import io
import zipfile
import zlib
from collections.abc import Mapping

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from verifuse.errors import VerifuseError
from verifuse.phrases import listed
from verifuse.tables.address import Address
from verifuse.tables.file_formats.sheet import read_sheet
from verifuse.tables.file_formats.sheet_markup import WorkbookMarkup
from verifuse.tables.layout import no_header
from verifuse.tables.names import find_name, fold
from verifuse.tables.table import Note, Table, stack

EVERY_SHEET = "*"
"""No sheet can have this name."""
KEY_SHARE = 0.8
"""A column may be a key if this share of each sheet's rows have a value of their own in it."""


def read_workbook(data: bytes, address: Address) -> Table:
    try:
        markup = WorkbookMarkup(data, address)
        sheets, notes = _read_sheets(CalamineWorkbook.from_filelike(io.BytesIO(data)), markup, address)
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # the library's Rust; it has no class to import
        if not is_panic and not isinstance(error, CalamineError | zipfile.BadZipFile | zlib.error):
            raise
        raise VerifuseError(
            f"{address.target} is not a workbook that can be read. If it is a zip archive, unpack it; "
            "if it has a password or is damaged, save it again without one."
        ) from None
    if not sheets:
        raise no_header(address)
    tables = {name: table for name, table in sheets.items() if table.frame.width > 1} or sheets
    notes += [
        Note(address.target, name, None, "set aside, since it holds no table") for name in sheets if name not in tables
    ]
    table = stack(list(tables.values()))
    if len(tables) > 1 and address.hints.get("sheet") != EVERY_SHEET:
        _refuse_different(tables, table, address)
    return table.noting(*notes)


def _read_sheets(
    book: CalamineWorkbook, markup: WorkbookMarkup, address: Address
) -> tuple[dict[str, Table], list[Note]]:
    listing = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in listing if sheet.visible == SheetVisibleEnum.Visible]
    notes = [
        Note(address.target, sheet.name, None, "set aside, since it is hidden")
        for sheet in listing
        if sheet.name not in names
    ]
    if (wanted := address.hints.get("sheet", EVERY_SHEET)) != EVERY_SHEET:
        if (found := find_name(wanted, book.sheet_names, address.target)) is None:
            raise VerifuseError(f"{address.target} has no sheet {wanted!r}. Its sheets are {listed(book.sheet_names)}.")
        names = [found]
        notes = []
    sheets = {name: read_sheet(book, markup, name, address) for name in names}
    return {name: table for name, table in sheets.items() if table is not None}, notes


def _refuse_different(sheets: Mapping[str, Table], stacked: Table, address: Address) -> None:
    """Sheets are parts of one table if one has all the columns, the others most of them, and no key is in two."""
    columns = [{fold(name) for name in table.frame.columns} for table in sheets.values()]
    widths = sorted(map(len, columns))
    if widths[-1] < len(set().union(*columns)) or 2 * widths[0] <= widths[-1]:
        fault = "holds different tables"
    elif repeated := _in_several_sheets(stacked, key := _likely_key(stacked)):
        fault = f"repeats values of {key!r}, such as {repeated!r}"
    else:
        return
    raise VerifuseError(
        f"{address.target} {fault}, in the sheets {listed(sheets)}. To choose one, {address.advice('sheet=NAME')}; "
        f"give it once for each sheet to make them sources; or add #sheet={EVERY_SHEET} to read them as one table."
    )


def _by_sheet(stacked: Table, name: str) -> pl.DataFrame:
    return pl.DataFrame({"sheet": stacked.places["sheet"], "value": stacked.frame[name]})


def _likely_key(stacked: Table) -> str:
    """The first column that tells the rows of each sheet apart; or else the first of all, as part of a longer key."""
    for name in stacked.frame.columns:
        shares = _by_sheet(stacked, name).group_by("sheet").agg(pl.col("value").drop_nulls().n_unique() / pl.len())
        if (shares["value"] >= KEY_SHARE).all():
            return name
    return stacked.frame.columns[0]


def _in_several_sheets(stacked: Table, name: str) -> str | None:
    values = _by_sheet(stacked, name).drop_nulls().unique(maintain_order=True)["value"]
    return next(iter(values.filter(values.is_duplicated())), None)
