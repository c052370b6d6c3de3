import datetime as dt
import io
import zipfile

import polars as pl
import pytest
import xlsxwriter

from verifuse import VerifuseError
from verifuse.tables import from_text, read


@pytest.fixture
def workbook(tmp_path):
    """Sheets by name. A cell is a value, or a value with its number format; `merge` holds ranges of the first sheet."""

    def workbook(merge=(), **sheets):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for cells in merge:
                    sheet.merge_range(cells, "")
                for number, row in enumerate(rows):
                    for position, cell in enumerate(row):
                        value, code = cell if isinstance(cell, tuple) else (cell, None)
                        sheet.write(number, position, value, code and book.add_format({"num_format": code}))
        return str(tmp_path / "a.xlsx")

    return workbook


def open_document(*rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="one">{body}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return content.getvalue()


def cell(shown, kind="string", more=""):
    return f'<table:table-cell office:value-type="{kind}" {more}><text:p>{shown}</text:p></table:table-cell>'


@pytest.mark.parametrize(
    ("given", "texts"),
    [
        (["0071", 71], ["0071", "71"]),
        ([41800000.01, 2449500000000, 40.123456789012], ["41800000.01", "2449500000000", "40.123456789012"]),
        ([0.1 + 0.2, 1e-7, 1e30, (0.15, "0%")], ["0.3", "0.0000001", "1e+30", "0.15"]),
        ([(1234, "00000"), (123456, "00000"), (7, '"INV-"000')], ["01234", "123456", "INV-007"]),
        ([(12345678, r"000\-00\-0000"), (2.5, "00"), (3, "0.00")], ["012-34-5678", "2.5", "3"]),
        ([dt.date(2024, 1, 31), True], ["2024-01-31", "true"]),
        ([(45000.5, "d/m/yy h:mm"), (45001, "d/m/yy h:mm")], ["2023-03-15 12:00:00", "2023-03-16 00:00:00"]),
        ([(14 / 24, "hh:mm"), (83.45 / 86400, "mm:ss.00")], ["14:00:00", "00:01:23.450"]),
        ([(1.5625, "[h]:mm"), (1 / 3, "[h]:mm"), (-0.0625, "[h]:mm")], ["37:30", "8:00", "-1:30"]),
    ],
)
def test_a_cell_keeps_its_value(workbook, given, texts):
    assert read(workbook(one=[["x"], *([value] for value in given)])).frame["x"].to_list() == texts


def test_no_amount_gains_noise(workbook):
    amounts = [f"{41_800_000 + n * 37_001}.{n % 9}7" for n in range(200)]
    assert read(workbook(one=[["x"], *([float(text)] for text in amounts)])).frame["x"].to_list() == amounts


def test_a_column_of_one_type_remembers_it(workbook):
    rows = [["id", "n", "x", "on"], ["007", 1, 1.5, dt.date(2024, 1, 31)], [8, 2, 2, None], ["Total", 3, 3.5, None]]
    table = read(workbook(one=rows))
    assert table.types == {"n": pl.Int64, "x": pl.Float64, "on": pl.Date}
    assert from_text(table.frame["x"], table.types["x"]).to_list() == [1.5, 2]


def test_a_merged_cell_fills_its_rows_and_a_merged_title_stays_a_title(workbook):
    rows = [["Sales"], ["id", "Where and how many"], [None, "region", "n"], [1, "North", 5], [2, None, 6], [3, None, 7]]
    table = read(workbook(one=rows, merge=["A1:C1", "A2:A3", "B2:C2", "B4:B5"]))
    assert table.frame.to_dict(as_series=False) == {
        "id": ["1", "2", "3"],
        "region": ["North", "North", None],
        "n": ["5", "6", "7"],
    }


def test_open_document_keeps_times_zeros_and_merged_cells(saved):
    def time(value):
        return cell("", "time", f'office:time-value="{value}"')

    zeros = cell("0071", "float", 'office:value="71" table:number-columns-repeated="2"')
    content = open_document(
        map(cell, ["a", "b", "region", "starts", "hours"]),
        [zeros, cell("North", more='table:number-rows-spanned="2"'), time("PT09H46M00S"), time("PT37H30M00S")],
        [cell("x"), cell("y"), "<table:covered-table-cell/>", time("PT14H00M00S"), time("PT08H00M00S")],
    )
    rows = [("0071", "0071", "North", "09:46:00", "37:30"), ("x", "y", "North", "14:00:00", "8:00")]
    assert read(saved(content, "a.ods")).frame.rows() == rows


def test_cells_without_a_value_are_counted(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "x"])
        sheet.write_column(1, 0, "abc")
        for row, result in enumerate([2, "#DIV/0!", ""], 1):
            sheet.write_formula(row, 1, "=A1", None, result)
    table = read(tmp_path / "a.xlsx")
    assert table.frame["x"].to_list() == ["2", None, None]
    assert [(note.row, note.reason.split()[7]) for note in table.notes] == [(3, "error"), (4, "formula")]


def test_sheets_with_the_same_columns_are_one_table(workbook):
    table = read(workbook(one=[["a", "b"], [1, 2]], empty=[], two=[["b", "A", "c"], [4, 3, 5]]))
    assert table.frame.to_dicts() == [{"a": "1", "b": "2", "c": None}, {"a": "3", "b": "4", "c": "5"}]
    assert table.where(1).endswith("sheet 'two', row 2")


@pytest.mark.parametrize(
    ("other", "fault"),
    [
        ([["id", "name", "price"], [3, "Kettle", 40]], "holds different tables"),
        ([["id", "name", "city"], [2, "Bo", "Bern"], [3, "Cy", "Kyiv"]], "repeats values of 'id', such as '2'"),
    ],
)
def test_sheets_that_repeat_keys_or_hold_other_things_are_refused(workbook, other, fault):
    path = workbook(one=[["id", "name", "city"], [1, "Ann", "Oslo"], [2, "Bo", "Rome"]], two=other)
    with pytest.raises(VerifuseError, match=f"{fault}, in the sheets 'one', 'two'.*#sheet=NAME"):
        read(path)
    assert read(f"{path}#sheet=two").frame.height == len(other) - 1
    assert read(f"{path}#sheet=*").frame.height == len(other) + 1
