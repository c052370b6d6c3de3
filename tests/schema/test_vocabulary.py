"""Each output column has one vocabulary, learned from linked rows or from a standard."""

import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError


@pytest.fixture
def coded(table):
    header = "id|name|gender|country"
    codes = ("1|Ann Varga|F|US", "2|Bo Quist|M|US", "3|Cy Marsh|M|DE", "4|Di Olsen|F|DE", "7|Hal Ames|M|FR")
    words = ("1|Ann Varga|female|United States", "2|Bo Quist|male|United States", "3|Cy Marsh|male|Germany")
    return {"a": table(header, *codes), "b": table(header, *words, "6|Gus Lind|male|Germany")}


def stacked(*columns):
    """Merge sources that have no row in common, and give the values of their one shared column."""
    files = [
        pl.DataFrame({"id": [f"{place}-{row}" for row in range(len(cells))], "value": cells})
        for place, cells in enumerate(columns)
    ]
    return set(verifuse.merge(files, key="id").table["value"])


def test_codes_agree_with_their_words(coded):
    result = verifuse.merge(coded)
    assert set(result.table["gender"]) == {"female", "male"}
    assert set(result.table["country"]) == {"United States", "Germany", "France"}
    assert not result.cells["tie"].any()
    assert ("a", "country", "FR", "France") in result.values.rows()
    assert result.figures["vocabularies"] == {"gender": "b", "country": "b"}


@pytest.mark.parametrize(
    ("one", "other", "merged"),
    [
        (["US", "GB", "JP"], ["USA", "USA", "DEU", "GBR"], {"USA", "GBR", "JPN", "DEU"}),
        (["Deutschland", "Spanien"], ["Germany", "Germany", "Spain", "Peru"], {"Germany", "Spain", "Peru"}),
        (["CA", "WA", "DE"], ["California", "Delaware", "Texas"], {"California", "Washington", "Delaware", "Texas"}),
        (["EUR", "CHF"], ["Euro", "Swiss Franc"], {"Euro", "Swiss Franc"}),
        (["de", "fr", "nl"], ["German", "French"], {"German", "French", "Dutch"}),
        (["1", "0", "1"], ["yes", "no", "no"], {"yes", "no"}),
        (["Mgr", "Eng"] * 2, ["Manager", "Engineer"] * 2, {"Manager", "Engineer"}),
        (["OPEN", "CLOSED"] * 2, ["open", "closed"] * 2, {"open", "closed"}),
        (["S", "M", "L"], ["male", "female"], {"S", "M", "L", "male", "female"}),
    ],
)
def test_vocabularies_are_unified_with_no_linked_row(one, other, merged, table):
    files = [
        pl.DataFrame({"id": [f"{n}-{row}" for row in range(len(cells))], "v": cells})
        for n, cells in enumerate([one, other])
    ]
    names = table("source|column|merged", "a|v|v", "b|v|v")
    assert set(verifuse.merge(dict(zip("ab", files, strict=True)), key="id", columns=names).table["v"]) == merged


def test_one_file_gets_one_name_for_each_country():
    assert stacked(["United States", "US", "USA", "United States", "UK", "Chad"]) == {
        "United States",
        "United Kingdom",
        "Chad",
    }


def test_states_are_not_taken_for_countries():
    assert stacked(["CA", "CA", "GA", "PA", "Georgia"]) <= {"CA", "GA", "PA", "Georgia"}


def test_a_key_is_followed_from_code_to_name(table):
    files = [table("country|gdp", "DE|4", "FR|3", "PE|1"), table("country|people", "Germany|84", "France|68")]
    assert sorted(verifuse.merge(files, key="country").table["country"]) == ["France", "Germany", "Peru"]


def test_arbitrary_codes_are_learned_from_linked_rows(people):
    towns = sorted(set(people["town"]))[:6]
    people = people.with_columns(town=pl.Series(towns * 50))
    coded = people.with_columns(pl.col("town").replace(towns, ["17", "4", "230", "9", "51", "66"]))
    result = verifuse.merge([coded[:200].drop("number"), people[100:].drop("number")])
    assert sorted(result.table.select("name", "town").rows()) == sorted(people.select("name", "town").rows())


def test_coded_columns_are_matched_by_linked_rows_under_unlike_headers(people):
    words = people.select("number", "name", sex=pl.Series(["male", "male", "female"] * 100))
    codes = words.select("number", "name", Geschlecht=pl.col("sex").replace({"male": "m", "female": "w"}))
    result = verifuse.merge([words[:200], codes[100:]], key="number")
    assert result.table[:, 2].value_counts().sort("count").rows() == [("female", 100), ("male", 200)]


def test_a_finer_value_is_not_mapped_to_a_coarser_one(people):
    fine = people.select(
        "name", "born", area=pl.Series(["Andes", "Amazon", "Sahel", "Pacific", "Pacific", "Sahel"] * 50)
    )
    coarse = pl.col("area").replace({"Andes": "Sud", "Amazon": "Sud", "Sahel": "Wueste", "Pacific": "Ozean"})
    result = verifuse.merge({"fine": fine[:100], "coarse": fine.with_columns(coarse)})
    assert result.values.drop_nulls().select("value", "merged").rows() == [("Pacific", "Ozean"), ("Sahel", "Wueste")]


def test_a_changed_value_is_a_conflict_and_no_map(people):
    old = people.select("name", "born", manager=pl.Series(["Ames", "Roth", "Lind"] * 100))
    assert verifuse.merge([old, old.with_columns(pl.col("manager").replace("Roth", "Pike"))]).values.is_empty()


def test_codes_of_another_list_are_not_read_as_iso_s(table):
    """In the FIPS list, these codes are other countries than in ISO's."""
    names = ["Russia", "Austria", "Australia", "Chile", "China", "France"]
    codes = ["RS", "AU", "AS", "CI", "CH", "FR"]
    files = [pl.DataFrame({"id": list("abcdef"), "country": cells}) for cells in (names, codes)]
    assert verifuse.merge(files, key="id").values.is_empty()


def test_values_can_be_corrected_and_handed_back(coded, write, cli, tmp_path):
    paths = [write(f"{name}.csv", frame.write_csv()) for name, frame in coded.items()]
    mine = write("mine.csv", "source,column,value,merged\na,country,FR,\nb,name,Gus Lind,Gustav Lind\n")
    assert cli("merge", *paths, "--values", mine, "-o", "out").returncode == 0
    merged = pl.read_csv(tmp_path / "out/table.csv", infer_schema=False)
    assert set(merged["country"]) == {"United States", "Germany", "FR"}
    assert "Gustav Lind" in merged["name"]
    assert verifuse.merge(paths, values=tmp_path / "out/values.csv").table.equals(merged)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a|gender|F|x", "a|gender|F|y"], "mapped twice"),
        (["a|sex|F|x"], "no source 'a' with"),
        (["a|gender||x"], "blank"),
    ],
)
def test_value_maps_that_cannot_be_followed_are_refused(coded, table, rows, message):
    with pytest.raises(VerifuseError, match=message):
        verifuse.merge(coded, values=table("source|column|value|merged", *rows))


def test_a_column_keeps_its_vocabulary_when_the_other_source_grows(people, tmp_path):
    english = people.select("name", "born", state=pl.Series(["open", "closed", "waiting"] * 100))
    german = english.with_columns(pl.col("state").replace({"open": "offen", "closed": "fertig", "waiting": "wartet"}))
    verifuse.merge({"a": english, "b": german[:60]}, out=tmp_path)
    later = verifuse.merge({"a": english[:60], "b": german}, out=tmp_path)
    assert set(later.table["state"]) == {"open", "closed", "waiting"}


@pytest.mark.parametrize(("others", "mapped"), [(["Namibia", "Peru"], True), (["Chile", "Peru"], False)])
def test_na_is_namibia_only_where_the_other_source_has_it(others, mapped):
    files = [
        pl.DataFrame({"id": list(ids), "c": cells}) for ids, cells in (("abc", ["NA", "PE", "DE"]), ("xy", others))
    ]
    assert ("NA" in verifuse.merge(files, key="id").values["value"]) == mapped


def test_columns_that_agree_in_one_vocabulary_are_sure(people):
    words = people.select("number", "name", land=pl.Series(["Peru", "Chad", "Norway"] * 100))
    codes = words.select("number", "name", iso=pl.col("land").replace({"Peru": "PE", "Chad": "TD", "Norway": "NO"}))
    result = verifuse.merge([words, codes], key="number")
    assert result.table.width == 3
    assert result.columns["confidence"].min() > 0.999


def test_rules_and_checks_may_use_any_source_s_words(coded, table):
    checked = table("key|column|value", "6|country|US")
    result = verifuse.merge(coded, key="id", rule="country = FR -> gender = F", checked=checked)
    rows = {name: (gender, country) for name, gender, country in result.table.drop("id").rows()}
    assert rows["Hal Ames"] == ("female", "France")
    assert rows["Gus Lind"] == ("male", "United States")
