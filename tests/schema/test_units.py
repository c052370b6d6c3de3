"""Units and currencies in headers count, and a constant factor between linked columns is found."""

import polars as pl
import pytest

import verifuse
from verifuse.schema.amounts import UnitConversion


@pytest.fixture
def shops(table):
    one = table("name|Weight (kg)|Price (EUR)", "Luna Kettle|1.5|40", "Terra Blender|2|80", "Nova Grinder|0.7|28")
    other = table("name|Weight (lb)|Price (USD)", "Sol Toaster|3.3|45", "Mars Mixer|4.4|89", "Vega Juicer|6|30")
    return {"a": one, "b": other}


@pytest.fixture
def scaled(people):
    """Two overlapping sources, whose amounts differ by a factor and an offset."""

    def scaled(header, other_header, factor, offset=0):
        amount = pl.col("pay").cast(int) / 1000
        one = people[:200].select("number", "born", amount.alias(header))
        other = people[100:].select("number", "born", (amount * factor + offset).round(2).alias(other_header))
        return {"a": one.cast(pl.String), "b": other.cast(pl.String)}

    return scaled


def test_weights_are_converted_and_currencies_stay_apart(shops):
    result = verifuse.merge(shops, key="name")
    rows = {name: cells for name, *cells in result.table.rows()}
    assert result.table.columns[1:] == ["Weight (kg)", "Price (EUR)", "Price (USD)"]
    assert rows["Sol Toaster"] == ["1.5", None, "45"]
    assert rows["Luna Kettle"] == ["1.5", "40", None]
    assert "Converted Weight (lb) of b for Weight (kg): times 0.453592." in result.summary


@pytest.mark.parametrize(
    ("header", "other_header", "factor", "offset"),
    [
        ("weight_kg", "weight_lbs", 2.20462, 0),
        ("temp_c", "temp_f", 1.8, 32),
        ("height", "height", 1 / 0.3048, 0),
        ("price", "price_cents", 100, 0),
        ("Sales [$M]", "Sales (USD thousands)", 1000, 0),
        ("distance", "x7", 1 / 1.609344, 0),
    ],
)
def test_a_change_of_unit_is_undone(scaled, header, other_header, factor, offset):
    files = scaled(header, other_header, factor, offset)
    result = verifuse.merge(files, key="number")
    assert result.table.shape == (300, 3)
    name = result.table.columns[-1]
    into_first = result.columns.filter(source="a", column=header)["note"].item() is None
    found = result.table[name].cast(float)
    restored = found if into_first else (found - offset) / factor
    assert 19.9 < restored.min() < restored.max() < 90.1
    assert result.cells.filter(column=name)["tie"].mean() < 0.03


@pytest.mark.parametrize("headers", [("net price", "gross price"), ("price", "price"), ("amount", "total")])
def test_another_factor_is_reported_and_keeps_columns_apart(scaled, headers):
    result = verifuse.merge(scaled(*headers, 1.19), key="number")
    assert result.table.shape == (300, 4)
    assert any("constant factor" in line and "= 1.19 x" in line for line in result.summary)


@pytest.mark.parametrize("names", ["a b c", "x y z"])
def test_whole_numbers_in_two_stated_units_are_not_taken_for_ids(table, names):
    one = table("name|town|Height (cm)", "a|Oslo|170", "b|Rome|183", "c|Bern|178")
    other = pl.DataFrame({"name": names.split(), "town": one["town"], "Height (in)": ["67", "72", "70"]})
    assert set(verifuse.merge([one, other], key="name").table["Height (cm)"]) == {"170", "183", "178"}


def test_a_factor_can_be_given(scaled, table):
    columns = table("source|column|merged|factor", "a|net|net|", "b|gross|net|0,5")
    result = verifuse.merge(scaled("net", "gross", 2), key="number", columns=columns)
    assert result.table["net"].cast(float).max() <= 90


def test_currencies_in_cells_stay_apart_too(table):
    files = [table("name|price", "Kettle|$40", "Blender|$80"), table("name|price", "Kettle|€40", "Blender|€80")]
    assert verifuse.merge(files, key="name").table.shape == (2, 3)


def test_currencies_that_the_user_merges_move_into_the_cells(shops, table):
    result = verifuse.merge(
        shops, key="name", columns=table("source|column|merged", "a|Price (EUR)|price", "b|Price (USD)|price")
    )
    assert {"40 EUR", "45 USD"} <= set(result.table["price"])


def test_a_name_with_another_unit_converts_the_column(shops, table):
    columns = table("source|column|merged", "a|Weight (kg)|Weight (g)", "b|Weight (lb)|Weight (g)")
    assert (
        verifuse.merge(shops, key="name", columns=columns).table.filter(name="Terra Blender")["Weight (g)"].item()
        == "2000"
    )


def test_a_number_of_unknown_unit_stays_apart_until_linked_rows_tell(shops, scaled):
    assert verifuse.merge({**shops, "b": shops["b"].rename({"Weight (lb)": "Weight"})}).table.width == 6
    assert verifuse.merge(scaled("Weight (kg)", "Weight", 1), key="number").table.width == 3


def test_typed_numbers_survive_a_conversion():
    one = pl.DataFrame({"id": ["a", "b"], "weight_kg": [2, 3]})
    result = verifuse.merge([one, pl.DataFrame({"id": ["c"], "weight_lb": [5]})], key="id")
    assert result.table["weight_kg"].cast(float).to_list() == [2, 3, 2.27]


@pytest.mark.parametrize(
    ("conversion", "cells", "converted"),
    [
        (
            UnitConversion(0.45359237, unit="lb"),
            ["45.19", "6", "0", "2 lb", "3-4", None],
            ["20.5", "2.72", "0", "0.907", "3-4 lb", None],
        ),
        (UnitConversion(0.01), ["1,234,567", "-5", "n/a"], ["12345.67", "-0.05", "n/a"]),
        (UnitConversion(1.8, 32, decimal_comma=True), ["38,5", "-40", "1.000"], ["101,3", "-40", "1832"]),
        (UnitConversion(1000), ["1.2345e-3", "2.5"], ["1.2345", "2500"]),
    ],
)
def test_a_converted_number_is_as_precise_as_its_original(conversion, cells, converted):
    assert conversion.apply(pl.Series(cells)).to_list() == converted


@pytest.mark.parametrize(("factor", "unit", "first"), [(100, "%", "2000%"), (0.45359237, " kg", "9.07 kg")])
def test_bare_numbers_take_the_unit_that_linked_cells_state(factor, unit, first):
    bare = pl.DataFrame({"id": list("abcdef"), "share": ["20", "31", "44.5", "52", "67", "75"]})
    stated = bare[1:].with_columns(pl.format("{}" + unit, (pl.col("share").cast(float) * factor).round(2)))
    assert verifuse.merge([bare, stated], key="id").table["share"][0] == first


def test_a_unit_in_the_header_is_compared_with_one_in_the_cells(scaled):
    files = scaled("weight (lb)", "mass", 0.45359237)
    files["b"] = files["b"].with_columns(pl.col("mass") + " kg")
    assert verifuse.merge(files, key="number").table.width == 3


@pytest.mark.parametrize(("currency", "width"), [("USD", 3), ("EUR", 5)])
def test_a_column_of_currencies_keeps_their_amounts_apart(table, currency, width):
    one = table("sku|price|currency", "a|40|USD", "b|80|USD", "c|15|USD")
    other = table("sku|price|currency", f"a|38|{currency}", f"b|81|{currency}", f"d|9|{currency}")
    assert verifuse.merge([one, other], key="sku").table.width == width


def test_points_between_thousands_are_no_factor():
    plain = ["1250", "3400", "7800", "12900", "45100", "2050", "9990", "950"]
    grouped = [f"{int(text):,}".replace(",", ".") for text in plain]
    files = [pl.DataFrame({"id": list("abcdefgh"), "stock": cells}) for cells in (plain, grouped)]
    assert verifuse.merge(files, key="id").columns["note"].count() == 0
