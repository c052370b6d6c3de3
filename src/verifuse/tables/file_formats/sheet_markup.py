"""What the workbook library leaves out, read from the XML: leading zeros, OpenDocument's merged cells, and sizes."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element

from verifuse.errors import VerifuseError
from verifuse.tables.address import Address
from verifuse.tables.limits import MAX_SHEET_CELLS
from verifuse.tables.markup import local_name, parse_xml
from verifuse.tables.text import refuse_unpacked

Merge: TypeAlias = tuple[int, int, int]
"""A merged cell's first row, first column and last row, from 0."""
Rows: TypeAlias = Sequence[Sequence[Any]]

_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"')
_CELL = re.compile(rb'<(?:\w+:)?c\b(?=[^>]* r="([A-Z]{1,3})(\d+)")[^>]* s="(\d+)"')
_UNCALCULATED = re.compile(rb'<c r="[A-Z]+(\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|([ -])|0')
_ODS_DETAIL = re.compile(rb'number-rows-spanned="(?!1")|"(?:float)"[^>]*><text:p>(?:0\d|TRUE|FALSE)')


@dataclass
class SheetDetails:
    shown: dict[tuple[int, int], str | bool] = field(default_factory=dict)
    """By row and column: the numbers that are shown as something else, as 71 is as `0071`."""
    merges: list[Merge] = field(default_factory=list)
    uncalculated: list[int] = field(default_factory=list)
    """The row of each formula that was saved without its result."""


class WorkbookMarkup:
    def __init__(self, data: bytes, address: Address) -> None:
        self.origin = address.target
        self.archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        self.parts = self.archive.namelist() if self.archive else []
        self.is_open_document = "content.xml" in self.parts
        if self.archive:
            refuse_unpacked(sum(part.file_size for part in self.archive.infolist()), address)
            _refuse_far_cells(self.archive, address)

    def details(self, sheet: str, rows: Rows) -> SheetDetails:
        if self.is_open_document:
            table = self._open_document_tables.get(sheet)
            return SheetDetails() if table is None else _open_document_details(table, rows)
        markup = self._read(self._sheet_parts.get(sheet, ""))
        details = SheetDetails(
            uncalculated=[int(row) - 1 for row in _UNCALCULATED.findall(markup)] if b"<f>" in markup else []
        )
        for letters, number, style in _CELL.findall(markup) if self._padded_styles else ():
            row = int(number) - 1
            position = _column_number(letters) - 1
            if (code := self._padded_styles.get(int(style))) and _is_count(rows, row, position):
                details.shown[row, position] = _padded(int(rows[row][position]), code)
        return details

    def _read(self, part: str) -> bytes:
        return self.archive.read(part) if self.archive and part in self.parts else b""

    def _elements(self, part: str, path: str) -> list[dict[str, str]]:
        """The attributes of each element at this path, by their local names."""
        markup = self._read(part)
        return [_attributes(element) for element in parse_xml(markup, self.origin).iterfind(path)] if markup else []

    @cached_property
    def _sheet_parts(self) -> dict[str | None, str]:
        targets = {link.get("Id"): link.get("Target", "") for link in self._elements("xl/_rels/workbook.xml.rels", "*")}
        return {
            sheet.get("name"): "xl/" + targets.get(sheet.get("id"), "").removeprefix("/xl/")
            for sheet in self._elements("xl/workbook.xml", "{*}sheets/*")
        }

    @cached_property
    def _padded_styles(self) -> dict[int, str]:
        """The number formats such as `00000` or `000-00-0000`, by style."""
        codes = {
            form.get("numFmtId"): form.get("formatCode", "") for form in self._elements("xl/styles.xml", "{*}numFmts/*")
        }
        styles = enumerate(
            codes.get(style.get("numFmtId"), "") for style in self._elements("xl/styles.xml", "{*}cellXfs/*")
        )
        return {number: code for number, code in styles if "00" in code and not _FORMAT_PART.sub("", code)}

    @cached_property
    def _open_document_tables(self) -> dict[str | None, Element]:
        markup = self._read("content.xml")
        tables = parse_xml(markup, self.origin).iterfind(".//{*}table") if _ODS_DETAIL.search(markup) else ()
        return {_attributes(table).get("name"): table for table in tables}


def _refuse_far_cells(archive: zipfile.ZipFile, address: Address) -> None:
    """A sheet is read as a full rectangle, so one stray cell in a far corner would use up the memory."""
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        with archive.open(name) as sheet:
            corner = _DIMENSION.search(sheet.read(4096))
        if corner and _column_number(corner[1]) * int(corner[2]) > MAX_SHEET_CELLS:
            raise VerifuseError(
                f"{address.target} has a sheet that reaches {(corner[1] + corner[2]).decode()}, past the limit of "
                f"{MAX_SHEET_CELLS:,} cells. Copy its table into a new workbook, or save it as CSV."
            )


def _open_document_details(table: Element, rows: Rows) -> SheetDetails:
    details = SheetDetails()
    for row_range, row in _repeated(table.iterfind(".//{*}table-row"), "number-rows-repeated", len(rows)):
        for positions, cell in _repeated(iter(row), "number-columns-repeated", len(rows[0])):
            if (height := int(_attributes(cell).get("number-rows-spanned", 1))) > 1:
                details.merges.append((row_range[0], positions[0], row_range[0] + height - 1))
            text = cell.findtext("{*}p") or ""
            if re.fullmatch(r"0\d[\d -]*|TRUE|FALSE", text) and _is_count(rows, row_range[0], positions[0]):
                shown = text == "TRUE" if text.isalpha() else text
                details.shown |= dict.fromkeys(product(row_range, positions), shown)
    return details


def _repeated(elements: Iterator[Element], attribute: str, limit: int) -> Iterator[tuple[range, Element]]:
    """Each row or cell with the positions that it stands for, since OpenDocument stores equal neighbours once."""
    start = 0
    for element in elements:
        if start >= limit:
            return
        end = start + max(1, int(_attributes(element).get(attribute, 1)))
        yield range(start, min(end, limit)), element
        start = end


def _attributes(element: Element) -> dict[str, str]:
    return {local_name(name): value for name, value in element.attrib.items()}


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _is_count(rows: Rows, row: int, position: int) -> bool:
    cell = rows[row][position] if row < len(rows) and position < len(rows[row]) else None
    return type(cell) in (int, float) and cell is not None and cell >= 0 and cell % 1 == 0


def _padded(number: int, code: str) -> str:
    """The number's digits in place of the format's zeros. The first zero takes those that are left over."""
    zeros = sum(part[0] == "0" for part in _FORMAT_PART.finditer(code))
    digits = str(number).zfill(zeros)
    first = len(digits) - zeros + 1
    places = iter([digits[:first], *digits[first:]])
    return _FORMAT_PART.sub(lambda part: next(places) if part[0] == "0" else "".join(part.groups("")), code)
