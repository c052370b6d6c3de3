"""A column that is several others joined is split, or they are joined, so that every row has the same columns."""

import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError


@pytest.fixture
def names(table):
    whole = (
        "Ann Varga|ann@example.org",
        "Bo Quist|bo@example.org",
        "Cy Marsh|cy@example.org",
        "Ed Pike|ed@example.org",
    )
    parts = (
        "Ann|Varga|ann@example.org",
        "Bo|Quist|bo@example.org",
        "Cy|Marsh|cy@example.org",
        "Di|Olsen|di@example.org",
    )
    return {"billing": table("Name|Email", *whole), "crm": table("First Name|Last Name|Email", *parts)}


@pytest.fixture
def parts(people):
    """Under headers that say nothing, and with a code by which rows are found again."""
    return people.select(
        pl.col("name").str.split_exact(" ", 1).struct.rename_fields(["vn", "nn"]).struct.unnest(),
        ort="town",
        nr=(pl.col("number") % 90 + 1).cast(pl.String),
        plz=(pl.col("pay").cast(int) // 10 + 10000).cast(pl.String),
        code=pl.format("k{}x{}", "number", "pay"),
    )


def edited(columns, where, **cells):
    return columns.with_columns(
        **{name: pl.when(**where).then(pl.lit(cell)).otherwise(name) for name, cell in cells.items()}
    )


def test_every_row_has_its_name_in_the_same_columns(names):
    result = verifuse.merge(names)
    assert result.table.columns == ["key", "First Name", "Last Name", "Email"]
    assert sorted(result.table["Last Name"]) == ["Marsh", "Olsen", "Pike", "Quist", "Varga"]
    assert result.columns.filter(column="Name").select("merged", "template").rows() == [
        ("First Name", "{First Name} {Last Name}"),
        ("Last Name", "{First Name} {Last Name}"),
    ]
    assert "Split Name of billing into First Name, Last Name." in result.summary


def test_order_and_separators_are_learned_from_linked_rows(parts):
    wholes = parts[100:].select(
        "code", a=pl.format("{}, {}", "nn", "vn"), b=pl.format("{} {} ({})", "ort", "nr", "plz")
    )
    result = verifuse.merge({"parts": parts[:200], "wholes": wholes})
    assert sorted(result.table.select(parts.columns).rows()) == sorted(parts.rows())
    assert not {"a", "b"} & set(result.table.columns)


def test_parts_are_found_after_linking_where_no_column_is_shared(parts):
    parts = parts.drop("code")
    wholes = parts[100:].select(a=pl.format("{} {}", "vn", "nn"), b=pl.format("{} {}, {}", "ort", "nr", "plz"))
    result = verifuse.merge({"parts": parts[:200], "wholes": wholes})
    assert set(result.table.columns) == {"key", *parts.columns}
    assert len(set(result.table.select(parts.columns).rows()) & set(parts.rows())) > 280


def test_names_of_several_words_are_cut_where_the_parts_know_them(parts, table):
    odd = table("vn|nn|code", "Mary Ann|Lee|o1", "Jan|van der Berg|o2", "Luz|Ortega Ruiz|o3")
    everyone = pl.concat([parts.select(odd.columns), odd])
    wholes = everyone.select("code", name=pl.format("{} {}", "vn", "nn"))
    more = table("code|name", "n1|Mary Ann Pike", "n2|Ida de Vries", "n3|Tom Odd Case")
    result = verifuse.merge({"parts": everyone, "wholes": pl.concat([wholes, more])})
    found = {code: (first, last) for code, first, last in result.table.select("code", "vn", "nn").rows()}
    assert [found[code] for code in ("o1", "o2", "o3")] == odd.select("vn", "nn").rows()
    assert [found[code] for code in ("n1", "n2", "n3")] == [
        ("Mary Ann", "Pike"),
        ("Ida", "de Vries"),
        (None, "Tom Odd Case"),
    ]
    assert any("1 text did not fit, and went whole into nn" in line for line in result.summary)


def test_parts_are_joined_where_no_split_is_sure(parts):
    two_words = pl.col("nr").cast(int) % 2 == 0
    parts = parts.select(
        "code",
        make=pl.when(two_words).then(pl.format("{} {}", "vn", "ort")).otherwise("vn"),
        model=pl.when(~two_words).then(pl.format("{} {}", "nn", "ort")).otherwise("nn"),
    )
    wholes = parts.select("code", car=pl.format("{} {}", "make", "model"))
    result = verifuse.merge({"parts": parts[:200], "wholes": wholes[100:]})
    assert sorted(result.table.select("code", "car").rows()) == sorted(wholes.rows())
    assert result.columns.filter(template="{make} {model}")["merged"].to_list() == ["car", "car"]


def test_a_date_is_joined_and_not_split(people):
    born = pl.col("born").str.to_date()
    apart = people[:200].select("number", d=born.dt.day(), m=born.dt.month(), y=born.dt.year())
    result = verifuse.merge({"a": apart, "b": people[100:].select("number", "born")}, key="number")
    assert sorted(result.table["born"]) == sorted(people["born"])


@pytest.mark.parametrize(
    "whole",
    [
        pl.format("{} {} {}", pl.Series(["Mr", "Dr"] * 150), "vn", "nn"),
        pl.format("{}. {}", pl.col("vn").str.head(1), "nn"),
    ],
)
def test_parts_are_joined_where_the_whole_has_a_title_or_an_initial(parts, whole):
    files = [parts[:200].select("code", "vn", "nn"), parts.select("code", person=whole)[100:]]
    result = verifuse.merge(files, key="code")
    assert result.table.columns == ["code", "person"]
    assert result.table.filter(code=parts["code"][0])["person"].item() == "{} {}".format(*parts.row(0))


def test_rounded_numbers_are_split_out_of_a_fixed_text(people):
    places = people.select("number", lat=pl.col("number") * 0.123457 - 9, lon=pl.col("number") ** 0.7 + 0.01234)
    points = places.select("number", at=pl.format("POINT({} {})", pl.col("lon").round(3), pl.col("lat").round(3)))
    result = verifuse.merge([places[:200].cast(pl.String), points[100:].cast(pl.String)], key="number")
    assert result.table.filter(number="299").select("lat", "lon").row(0) == ("27.914", "54.084")


def test_an_email_address_is_no_whole(parts):
    mails = parts.select("code", mail=pl.format("{}.{}@example.org", "vn", "nn"))
    assert verifuse.merge([parts, mails]).columns["template"].count() == 0


@pytest.mark.parametrize(("written", "joined"), [("Ed Pike", "Di Olsen"), ("Pike, Ed", "Olsen, Di")])
def test_known_headers_are_joined_with_no_linked_row(table, written, joined):
    result = verifuse.merge([table("Full Name", written), table("first_name|surname", "Di|Olsen")])
    assert sorted(result.table["Full Name"]) == sorted([written, joined])


def test_an_unedited_file_changes_nothing(names):
    first = verifuse.merge(names)
    second = verifuse.merge(names, columns=first.columns)
    for name in ("table", "columns", "cells"):
        assert getattr(first, name).equals(getattr(second, name)), name


def test_a_split_can_be_undone(names):
    columns = verifuse.merge(names).columns.filter((pl.col("column") != "Name") | (pl.col("merged") == "Last Name"))
    result = verifuse.merge(names, columns=edited(columns, {"column": "Name"}, merged="Name"))
    assert result.table["Name"].count() == result.table["Last Name"].count() == 4


def test_a_part_can_be_renamed_without_touching_the_template(names):
    columns = edited(verifuse.merge(names).columns, {"merged": "Last Name"}, merged="surname")
    result = verifuse.merge(names, columns=columns)
    assert result.table["surname"].count() == 5
    assert verifuse.merge(names, columns=result.columns).columns.equals(result.columns)


def test_a_join_can_be_asked_for(names, table):
    join = [f"crm|{part}|Name|{{First Name}} {{Last Name}}" for part in ("First Name", "Last Name")]
    result = verifuse.merge(names, columns=table("source|column|merged|template", *join))
    assert result.table.columns == ["key", "Name", "Email"]
    assert "Di Olsen" in result.table["Name"]


def test_a_split_that_is_handed_back_alone_is_followed_by_a_new_source(names, table):
    columns = verifuse.merge(names).columns.filter(column="Name")
    result = verifuse.merge({**names, "web": table("Name|Email", "Flo Gray|flo@example.org")}, columns=columns)
    assert result.table.columns == ["key", "First Name", "Last Name", "Email"]
    assert "Gray" in result.table["Last Name"]


def test_a_split_into_new_columns_can_be_asked_for(table):
    split = [f"a|size|{part}|{{width}} x {{height}}" for part in ("width", "height")]
    files = {"a": table("item|size", "desk|120 x 75", "rug|200x140")}
    result = verifuse.merge(files, columns=table("source|column|merged|template", *split))
    assert sorted(result.table.select("item", "width", "height").rows()) == [
        ("desk", "120", "75"),
        ("rug", "200", "140"),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["billing|Name|a|", "billing|Name|b|"], "listed twice"),
        (["billing|Name|a|{a} {c}", "billing|Name|b|{a} {c}"], r"must name \{b\} once"),
        (["billing|Name|a|{a} {b} {c}", "billing|Name|b|{a} {b} {c}"], "would be lost"),
        (["billing|Name|a|{a} {Email}", "billing|Name|Email|{a} {Email}"], "one output column twice"),
    ],
)
def test_templates_that_cannot_be_followed_are_refused(names, table, rows, message):
    with pytest.raises(VerifuseError, match=message):
        verifuse.merge(names, columns=table("source|column|merged|template", *rows))


def test_a_new_source_s_parts_do_not_replace_a_column_of_the_last_run(names, tmp_path):
    first = verifuse.merge({"billing": names["billing"]}, out=tmp_path)
    later = verifuse.merge(names, out=tmp_path)
    assert later.table.columns == first.table.columns
    assert later.table["Name"].count() == 5
