import datetime as dt
import gzip
import io
import json

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from verifuse import VerifuseError
from verifuse.tables import read, read_sources, stack, text, write_csv

CLEAN = "id,name,price\n0071,Café Müller,12.5\n71,Red pan,30\n3e10,Blue pot,8\n"
ROWS = [("0071", "Café Müller", "12.5"), ("71", "Red pan", "30"), ("3e10", "Blue pot", "8")]
RECORDS = [dict(zip(("id", "name", "price"), row, strict=True)) for row in ROWS]


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "semicolons": CLEAN.replace(",", ";"),
    "sep line": "sep=|\r\n" + CLEAN.replace(",", "|"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces in the header": CLEAN.replace("id,name", "id ,name "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "title": "Prices, March\n\n" + CLEAN,
    "padded title": "Prices,,\n,,\n" + CLEAN,
    "comments": "# Exported: today\n# By: a, b\n" + CLEAN,
    "group names": "Product,,Money\n" + CLEAN,
    "units": CLEAN.replace("price\n", "price\n,,EUR\n"),
    "empty rows": CLEAN.replace("30\n", "30\n\n  \n") + ",,\n",
    "totals": CLEAN + "Total,,50.5\n",
    "footnotes": CLEAN + "\nPrices include tax\nSource: our shop\n",
    "details": "Report:,Prices\nExported:,today\n" + CLEAN,
    "subtotals": CLEAN.replace("30\n", "30\nSubtotal,,42.5\n") + "Subtotal,,8\nTotal,,50.5\n",
    "a comment between rows": CLEAN.replace("30\n", "30\n# sold out\n"),
    "a ruled line": CLEAN.replace("price\n", "price\n--,----,-----\n") + "\n(3 rows affected)\n",
    "ids kept as text": CLEAN.replace("0071", '="0071"'),
    "two byte-order marks": "\ufeff\ufeff" + CLEAN,
    "the end mark of DOS": CLEAN + "\x1a",
    "joined files": CLEAN.replace("30\n", "30\nid,name,price\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "json": json.dumps(RECORDS),
    "json in an envelope": json.dumps({"count": 3, "result": {"items": RECORDS}}),
    "json by id": json.dumps({id_: {"name": name, "price": price} for id_, name, price in ROWS}),
    "json from pandas": pd.DataFrame(RECORDS).to_json(),
    "json split": pd.DataFrame(RECORDS).to_json(orient="split"),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "parquet": pd.DataFrame(RECORDS).to_parquet(),
    "workbook": workbook(notes=[["Read me"], ["please"]], data=[["Prices"], [], list(RECORDS[0]), *ROWS]),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_table(saved, content):
    assert read(saved(content)).frame.to_dicts() == RECORDS


def test_rows_know_their_place_and_the_rest_is_noted(saved):
    table = read(saved("Prices\n\n" + CLEAN.replace("30\n", "30\n\n") + "Total,,50.5\n"))
    assert table.where(2).endswith("a.csv, row 7")
    assert [(note.row, note.reason.split(": ")[1]) for note in table.notes] == [(1, "'Prices'"), (8, "'Total 50.5'")]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("firm,sales\nShell,4\nBP,3\nTotal,2\n", [("Shell", "4"), ("BP", "3"), ("Total", "2")]),
        ("a,b\n1,x\n2,y\nlast one,\n", [("1", "x"), ("2", "y"), ("last one", None)]),
        ("a;b\n1,5;2,5\n3,5;4,5\n", [("1,5", "2,5"), ("3,5", "4,5")]),
        ("a,b\n1,x|y|z\n2,u|v|w\n", [("1", "x|y|z"), ("2", "u|v|w")]),
        ('a,b\n1,15" screen\n2,17" screen\n', [("1", '15" screen'), ("2", '17" screen')]),
        ('a,b\n1,"say \\"hi\\" now"\n', [("1", 'say "hi" now')]),
        ('a\tb\n1\t"Heroes" live\n', [("1", '"Heroes" live')]),
        ('a,b\n1,"x\ny"\n2,""\n', [("1", "x\ny"), ("2", None)]),
        (",b\n0,x\n1,y\n", [("0", "x"), ("1", "y")]),
        ("a,b,c\n1\n2,x\n", [("1", None, None), ("2", "x", None)]),
        ("Title,,\na,b,c\n1,,\n2,,\n3,,\n4,,\n5,,\n6,,\n7,,\n", [(str(n), None, None) for n in range(1, 8)]),
        ("name\nNA\nnull\n", [("NA",), ("null",)]),
        ("a,b\n", []),
        ("Report:,Sales\n\nname,amount\nAnn,3\n", [("Ann", "3")]),
        ("firm,country\nShell,UK\nTotal,\n", [("Shell", "UK"), ("Total", None)]),
        ("a,b,c\n1,x\n2,y\n3,z\n4,u,v\n", [("1", "x", None), ("2", "y", None), ("3", "z", None), ("4", "u", "v")]),
    ],
)
def test_data_that_looks_like_something_else_stays_data(saved, content, rows):
    assert read(saved(content)).frame.rows() == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (CLEAN + "9,Pan, red,4\n", "row 5: 4 cells under 3 column names"),
        (CLEAN + '9,"Pan,4\n10,Pot,5\n', "row 5: a cell opens with a double quote"),
        (CLEAN + '9,"The "big" pan",4\n', "row 5: a cell opens with a double quote"),
        ("a,b,\nx,y,z\nu,v,w\n", "#header=ROW"),
        ("name,city\nAnn,Oslo,x\nBo,Rome,y\nCy,Kyiv,3\n", "#header=ROW"),
        (CLEAN + "9,Big\npan,4\n", "row 5: this row and the next are short"),
        ('"id,name"\n"1,Ann"\n', "each row in one quoted cell"),
        ('[{"a": 1},\n{"a": 2},]', "line 2"),
        ('{"a": [{"x": 1}], "b": [{"y": 1}]}', "#table=NAME"),
        (workbook(one=[["a", "b"], [1, 2]], two=[["x", "y"], [1, 2]]), "#sheet=NAME"),
        ("<html><table></table></html>", "HTML"),
        (b"SQLite format 3\0", "sqlite:///FILE"),
        (b"%PDF-1.7", "a PDF"),
        (b"PK\x03\x04broken", "not a workbook"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot be read"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "is not"),
        ("a,b\n1," + "x" * 1_000_001, "limit of 1,000,000 bytes"),
        ("," * 20_000 + "a", "limit of 20,000"),
        ('{"a":' * 60 + "1" + "}" * 60, "limit of 50 levels"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "limit of 50 levels"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_broken_or_ambiguous_file_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(VerifuseError, match=f"a.csv.*{message}"):
        read(saved(content))


def test_what_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(VerifuseError, match="reaches XFD1048576"):
        read(saved(content.getvalue()))
    monkeypatch.setattr(text, "MAX_UNPACKED_BYTES", 10)
    for packed in (SAVED_AS["gzip"], SAVED_AS["workbook"]):
        with pytest.raises(VerifuseError, match="unpacks to more than"):
            read(saved(packed))


def test_hints_settle_what_a_file_leaves_open(saved):
    assert read(saved("a,b,\nx,y,z\nu,v,w\n") + "#header=1").frame.columns == ["a", "b", "column 3"]
    assert read(saved(CLEAN + "Total,,50.5\n") + "#footer=0").frame.height == 4
    assert read(saved("a:b\nŁódź:2\n".encode("cp1250")) + "#separator=:#encoding=cp1250").frame.row(0) == ("Łódź", "2")
    book = saved(workbook(one=[["a", "b"], [1, 2]], two=[["x", "y"], [1, 2]]), "b.xlsx")
    assert [table.name for table in read_sources([f"{book}#sheet=two", f"{book}#sheet=one"])] == ["b.one", "b.two"]


@pytest.mark.parametrize("library", [pl, pd])
def test_frames_become_text(library):
    days = [dt.datetime(2024, 1, 31), None]
    frame = library.DataFrame(
        {"n": [71, None], "x": [0.5, 1.0], "on": days, "ok": [False, None], "l": [["a", "b"], []]}
    )
    assert read(frame).frame.rows() == [("71", "0.5", "2024-01-31", "false", "a; b"), (None, "1.0", None, None, None)]


def test_names_match_exactly_first(saved):
    table = read(saved("Price,price,Unit Price,x,x\n1,2,3,4,5\n"))
    assert [table.column(name) for name in ("price", "unit_price", "x (2)")] == ["price", "Unit Price", "x (2)"]
    with pytest.raises(VerifuseError, match="could mean any of 'Price', 'price'"):
        table.column("PRICE")
    with pytest.raises(VerifuseError, match="Did you mean 'price'"):
        table.column("prise")
    assert stack([table, read(pl.DataFrame({"price": [6], "UNIT PRICE": [7]}))]).frame.row(1)[:3] == (None, "6", "7")


def test_a_name_with_accents_in_two_encodings_is_one_name(saved):
    table = read(saved("name\nZo\u00eb\nZoe\u0308\nRene\u0301\n"))
    assert table.text("name").to_list() == ["Zo\u00eb", "Zo\u00eb", "Rene\u0301"]
    assert table.frame["name"].n_unique() == 3


def test_ids_that_a_spreadsheet_has_rounded_are_noted(saved):
    [note] = read(saved("name,ean\nPen,71\nInk,4.00638E+12\n")).notes
    assert "row 3: 'ean' has 4.00638E+12" in str(note)


def test_sources_are_named_and_sorted(saved):
    first, second = saved(CLEAN, "shop.csv"), saved(SAVED_AS["gzip"], "shop.csv.gz")
    assert [table.name for table in read_sources([f"z={first}", second])] == ["shop", "z"]
    with pytest.raises(VerifuseError, match="NAME=FILE"):
        read_sources([first, second])


def test_only_what_a_spreadsheet_would_run_gets_an_apostrophe(tmp_path):
    runs = ["=1+1", "+SUM(A1)", "-2+3+cmd|' /C calc'!A0", "@IF(1)", "'=kept"]
    inert = ["-3.5", "+1 (555) 010-9999", "@handle", "'tis", "a=b", "- small (red)"]
    write_csv(pl.DataFrame({"=name": runs + inert}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines() == [f"'{cell}" for cell in ["=name", *runs]] + inert


@given(st.lists(st.text("ab=+-@'\"(),;|! \n\té", min_size=1).filter(str.strip), min_size=1, max_size=6))
def test_what_is_written_is_read_back(tmp_path_factory, texts):
    frame = pl.DataFrame({"id": [str(n) for n in range(len(texts))], "*": texts, "^x$": texts})
    write_csv(read(frame).frame, path := tmp_path_factory.getbasetemp() / "round.csv")
    assert path.read_bytes().startswith(b"id,*,^x$\n")
    assert read(f"{path}#quotes=double").frame.rows() == frame.rows()


@given(st.text('ab1,;"\n\r\t {}[]:#\\\0é').map(str.encode) | st.binary(), st.sampled_from(["csv", "json"]))
def test_any_content_gives_a_table_or_our_error(tmp_path_factory, content, suffix):
    (path := tmp_path_factory.getbasetemp() / f"any.{suffix}").write_bytes(content)
    try:
        table = read(path)
    except VerifuseError as error:
        assert path.name in str(error)
    else:
        assert table.frame.height == table.places.height
