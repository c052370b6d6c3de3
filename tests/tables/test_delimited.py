import csv
import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifuse import VerifuseError
from verifuse.tables import read
from verifuse.tables.address import Address
from verifuse.tables.file_formats.delimited import detect_layout, read_rows


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (
            'id,path,note\n1,C:\\new\\table,"a"\n2,D:\\x,"15\\" screen"\n',
            [("C:\\new\\table", "a"), ("D:\\x", '15" screen')],
        ),
        ('id,a,b\n1,"C:\\dir\\","say ""hi"""\n2,5" nail,"x, y"\n', [("C:\\dir\\", 'say "hi"'), ('5" nail', "x, y")]),
        ('id, a, b\n1, "x, y" , z\n', [("x, y", "z")]),
        ('id,a,b\r\r\n1,"x",y\r\r\n2,u,"v\r\nw"\r3,p,q\n', [("x", "y"), ("u", "v\r\nw"), ("p", "q")]),
        ('id,a,b\n1,"Heroes" live,x\n2,",y\n', [('"Heroes" live', "x"), ('"', "y")]),
        ('id\ta\tb\n1\t"Heroes" live\t"Al"\n2\t"open\tx\n', [('"Heroes" live', '"Al"'), ('"open', "x")]),
        ("id,a,b\n1,x,y,\n2,u,v,,\n", [("x", "y"), ("u", "v")]),
        ("id;a,1;b\nA;x,\0;y\n", [("x,\0", "y")]),
        ("id,a,b\nx^2,x,y\n", [("x", "y")]),
        ('id,a,b\n1,Ann,"12 High St\nLeeds, Yorks, UK"\n', [("Ann", "12 High St\nLeeds, Yorks, UK")]),
        ("Prices, March\nid;Price, EUR;b\nA;1,5;x\nB;2,75;y\n", [("1,5", "x"), ("2,75", "y")]),
        ("id;Price, EUR;b\nA;1,5;x\nB;2,75;y\n", [("1,5", "x"), ("2,75", "y")]),
    ],
)
def test_quotes_backslashes_and_line_ends_change_no_cell(saved, content, rows):
    assert [row[1:] for row in read(saved(content)).frame.rows()] == rows


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize(
    "rows",
    [
        ["1|Ann|Oslo", '2|Bo|"', "3|Cy|Rome", '4|Di|"', "5|Ed|Kyiv"],
        ["1|Ann|Oslo", '2|"|Bern', '3|Cy|"', "4|Di|Rome"],
        ["1|Ann|Oslo", '2|"Bo|Bern', "3|Cy|Rome", '4|Di 6"|Kyiv'],
    ],
)
def test_stray_quotes_swallow_no_rows(saved, rows, separator):
    path = saved("\n".join(["id|name|city", *rows]).replace("|", separator))
    with pytest.raises(VerifuseError, match=r"row 3: .*#quotes=none"):
        read(path)
    assert ["|".join(row) for row in read(f"{path}#quotes=none").frame.rows()] == rows


@pytest.mark.parametrize(("last", "text"), [('"x"', "x"), ('5" nail', '5" nail')])
def test_quotes_are_followed_through_a_long_file(saved, last, text):
    frame = read(saved("id,a\n" + '1,"say ""a, b"""\n' * 50_000 + f"2,{last}\n")).frame
    assert frame["a"].unique(maintain_order=True).to_list() == ['say "a, b"', text]


CELLS = st.text('ab ,;\t"\\\r\n', max_size=4).map(lambda text: f"{text}a{text}")


@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_what_python_writes_is_read_back(tmp_path_factory, rows, separator, line_end):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=csv.QUOTE_ALL).writerows([("x", "y"), *rows])
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_bytes(text.getvalue().encode())
    assert read(f"{path}#quotes=double").frame.rows() == rows


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Łódź", "Kraków", "Gdańsk"]),
        ("cp1250", ["Paweł", "Wrocław"]),
        ("cp1251", ["Иван Петров", "Москва"]),
        ("cp1252", ["São Paulo", "O’Brien", "Straße"]),
        ("cp1252", ["£5", "20°C"]),
        ("cp1253", ["Αθήνα", "Γιώργος"]),
        ("cp932", ["東京都", "さくら"]),
        ("gb18030", ["北京市", "张伟"]),
        ("mac-roman", ["Café Müller", "José", "Köln"]),
    ],
)
def test_a_few_letters_among_many_plain_rows_tell_the_encoding(saved, encoding, names):
    content = "id,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(["Ann Lee"] * 300 + names))
    table = read(saved(content.encode(encoding)))
    assert table.frame["name"][300:].to_list() == names
    assert "#encoding=NAME" in table.notes[0].reason


def test_an_unsure_encoding_is_refused_with_both_readings(saved):
    path = saved("id,name\n0,Łukasz Żółć\n1,Dvořák Jiří\n2,Şerban\n".encode("cp1250"))
    with pytest.raises(VerifuseError, match=r"unclear: it has 'Łukasz' in cp1250, or '£ukasz' in .*#encoding=cp1250"):
        read(path)
    assert read(f"{path}#encoding=cp1250").frame["name"][2] == "Şerban"


def test_a_broken_line_of_utf8_is_named_and_garbles_no_other(saved):
    with pytest.raises(VerifuseError, match="line 4, is not utf-8"):
        read(saved("id,name\n1,Müller\n2,Zoë\n".encode() + "3,Café\n".encode("cp1252")))


def test_a_file_read_in_parts_is_the_file_read_whole(saved):
    lines = [
        "Pâté prices\n",
        "id; name; price\n",
        *(f'{n}; "crème; brûlée {n}"; 2\n' for n in range(9)),
        "Total; ; 18\n",
    ]
    rows = [line.encode("cp1252") for line in lines]
    whole = read(path := saved(b"".join(rows)))
    layout = detect_layout(b"".join(rows)[:150], Address(path))
    parts = [read_rows(b"".join(rows[n : n + 4]), layout, Address(path), n + 1, is_last=n == 8) for n in (0, 4, 8)]
    assert layout.can_be_split
    assert pl.concat(part.frame for part in parts).equals(whole.frame)
    assert pl.concat(part.places for part in parts).equals(whole.places)
    assert [note for part in parts for note in part.notes] == list(whole.notes)
    assert not detect_layout("".join(lines).encode("utf-16")[:151], Address(path)).can_be_split
    with pytest.raises(VerifuseError, match=r"row 20: .* another table"):
        read_rows(b"name; id; price\nx; 1; 2\n", layout, Address(path), 20)
