import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifuse import VerifuseError
from verifuse.tables import read, read_sources

PEOPLE = [("1", "Ann", "Oslo"), ("2", "Bo", "Rome"), ("3", "Cy", "Kyiv")]


@pytest.mark.parametrize(
    "content",
    [
        "Ann Lee,Oslo,30\nBo Ek,Rome,41\nCy Oh,Kyiv,52\n",
        "Ann,ann@example.com\nBo,bo@example.org\n",
        "P-001,Kettle\nP-002,Mixer\n",
        "Kettle,2024-01-31,1999\nMixer,2024-02-01,2004\n",
        "t,ann,yes\nt,bo,no\nu,ann,yes\n",
    ],
)
def test_a_first_row_of_data_is_never_taken_for_names(saved, content):
    with pytest.raises(VerifuseError, match=r"row 1 looks like data.*#header=0"):
        read(path := saved(content))
    table = read(f"{path}#header=0")
    assert [",".join(row) for row in table.frame.rows()] == content.splitlines()
    assert table.frame.columns[0] == "column 1"
    assert table.where(0).endswith("row 1")
    assert read(f"{path}#header=1").frame.height == table.frame.height - 1


@pytest.mark.parametrize(
    "content",
    [
        "country,2019,2020\nNO,1950,7\nSE,2001,8\n",
        "country,2019\nNO,5\nSE,6\n",
        "0,1\n5,6\n7,8\n",
        "who,1,2,3\nAnn,4,5,1\nBo,2,2,3\n",
        "day,8:00-9:00,9:00-10:00\nMon,4,5\nTue,6,7\n",
        "shop,2024-01,2024-02\nA,4,5\nB,6,7\n",
        "source,column,merged\na,column,city\na,name,name\n",
    ],
)
def test_names_may_be_numbers(saved, content):
    assert ",".join(read(saved(content)).frame.columns) == content.splitlines()[0]


@pytest.mark.parametrize(
    "rest", ["id,city,name\n3,Kyiv,Cy\n", "\nNAME,ID,City\nCy,3,Kyiv\n", "\ufeffid,name,city\n3,Cy,Kyiv\n"]
)
def test_rows_below_a_second_header_land_in_its_columns(saved, rest):
    table = read(saved("id,name,city\n1,Ann,Oslo\n2,Bo,Rome\n" + rest))
    assert table.frame.rows() == PEOPLE
    assert "a repeat of the column names" in table.notes[0].reason


def test_names_that_are_a_row_of_another_source_are_refused(saved):
    bare = saved("Ann Lee,Oslo\nBo Ek,Rome\n")
    named = saved("city,name,age\nKyiv,Cy Oh,52\nOslo,Ann Lee,30\n", "b.csv")
    with pytest.raises(VerifuseError, match=r"'Ann Lee, Oslo' are a row of .*b\.csv.*#header=0"):
        read_sources([bare, named])
    assert [read_sources([f"x={bare}#header={row}", named])[1].frame.height for row in (0, 1)] == [2, 1]
    fields = saved("field,text\ncity,Oslo\nname,Ann\n", "c.csv")
    assert len(read_sources([fields, named])) == 2


def test_a_second_header_may_lack_a_column(saved):
    assert read(saved("id,name,city\n1,Ann,Oslo\nid,city\n2,Rome\n")).frame.rows() == [PEOPLE[0], ("2", None, "Rome")]


@pytest.mark.parametrize(
    ("rest", "row"),
    [("id,name,price\n3,Pan,4\n", 4), ("\nsku,product\nA,Pan\n", 5), ("\nStock\nsku,product\nA,Pan\n", 6)],
)
def test_a_second_table_is_refused_by_row(saved, rest, row):
    with pytest.raises(VerifuseError, match=f"row {row}: .* another table"):
        read(path := saved("id,name,city\n1,Ann,Oslo\n2,Bo,Rome\n" + rest))
    assert read(f"{path}#header=1").frame.height >= 4


def test_repeated_names_take_their_groups(saved):
    table = read(saved(",2023,,2024,\nshop,sold,lost,sold,lost\nA,1,2,3,4\nB,5,6,7,8\n"))
    assert table.frame.columns == ["shop", "2023 sold", "2023 lost", "2024 sold", "2024 lost"]


LINES = ["id,name,price", "name,id,price", "1,Pan,4", "2,Pot,6", "3,,", ",,EUR", "Total,,10", "# note", "Source: us"]
LINES += ["Two words", "", ",,", '4,"two\nlines",5', '5,6" nail,7']


@given(st.lists(st.sampled_from(LINES), max_size=3), st.lists(st.sampled_from(LINES), max_size=12))
def test_each_row_is_in_the_table_or_set_aside_once(tmp_path_factory, above, below):
    lines = [*above, LINES[0], *below]
    (path := tmp_path_factory.getbasetemp() / "rows.csv").write_text("\n".join(lines))
    try:
        table = read(path)
    except VerifuseError as error:
        assert "#header=" in str(error)
        return
    found = [*table.places["row"], *(note.row for note in table.notes if note.reason.startswith("set aside"))]
    filled = {row for row, line in enumerate(lines, 1) if line.strip(",")}
    [header] = filled - set(found)
    assert len(found) == len(filled) - 1
    assert set(lines[header - 1].replace('"', "").split(",")) - {""} <= {
        name.replace('"', "") for name in table.frame.columns
    }
