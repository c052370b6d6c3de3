"""Headers that are opposites or differ in a qualifier stay apart, unless linked rows show that they are one."""

import polars as pl
import pytest

import verifuse
from verifuse.schema.relations.headers import Contrast, HeaderComparer


@pytest.mark.parametrize(
    ("one", "other", "contrast"),
    [
        ("NetPay", "net_pay", Contrast.EQUAL),
        ("sector", "business segment", Contrast.UNRELATED),
        ("asset_value", "total_assets_val", Contrast.UNRELATED),
        ("customer name", "client name", Contrast.SYNONYMOUS),
        ("column 3", "column 4", Contrast.UNRELATED),
        ("order date", "payment date", Contrast.QUALIFIED),
        ("price", "net price", Contrast.QUALIFIED),
        ("2023", "2024", Contrast.QUALIFIED),
        ("valid_from", "validTo", Contrast.OPPOSITE),
        ("debits", "credits", Contrast.OPPOSITE),
    ],
)
def test_contrast(one, other, contrast):
    assert HeaderComparer([one, other]).contrast(one, other) is contrast


def test_opposites_stay_apart_and_are_asked_about(table):
    one = table(
        "id|start date|min temp|home phone|debit",
        "1|2024-01-02|3|212-555-0100|40.10",
        "2|2024-02-03|5|212-555-0101|13.20",
    )
    other = table(
        "id|end date|max temp|work phone|credit",
        "4|2024-05-02|13|212-555-0200|41.10",
        "5|2024-06-03|15|212-555-0201|17.20",
    )
    result = verifuse.merge([one, other], key="id", ask=20)
    assert result.table.width == 9
    assert verifuse.match([one, other]).matches.filter("match")["left"].to_list() == ["id"]
    assert ("start date", "end date") in result.questions.filter(kind="columns").select("left", "right").rows()


@pytest.mark.parametrize(("moved", "width"), [(0, 4), (5, 5)])
def test_opposites_are_one_only_if_nearly_all_linked_rows_agree(people, moved, width):
    town = pl.when(pl.col("number") % 25 < moved).then(pl.col("town").shift(-1)).otherwise("town")
    files = [people.select("name", "born", billing_city="town"), people.select("name", "born", shipping_city=town)]
    assert verifuse.merge(files).table.width == width


def test_a_qualifier_is_overruled_by_linked_rows_alone(people):
    one = people.select("name", order_date="born")
    other = people.select("name", purchase_date="born")
    assert verifuse.merge([one[:150], other[150:]], key="name").table.width == 3
    assert verifuse.merge([one[:160], other[150:]], key="name").table.width == 2


def test_each_file_s_own_row_numbers_stay_apart(table):
    one = table("id|name|city", "1|Ann Lee|Oslo", "2|Bo Ek|Rome", "3|Cy Oh|Kyiv", "4|Di Ray|Bern")
    other = table("id|name|city", "1|Ed Fox|Oslo", "2|Flo Gray|Riga", "3|Gil Hay|Kyiv", "4|Hal Ito|Bern")
    assert verifuse.merge({"a": one, "b": other}).columns["merged"].to_list() == [
        "id (a)",
        "name",
        "city",
        "id (b)",
        "name",
        "city",
    ]


def test_ids_that_forked_leave_the_other_columns_matched(people):
    one = people[:20].select("name", "town", "born").with_row_index("id", 1)
    other = (
        pl.concat([people[:12], people[100:108]]).select(who="name", place="town", day="born").with_row_index("id", 1)
    )
    result = verifuse.merge({"a": one, "b": other})
    assert result.columns.filter(pl.col("column") != "id")["merged"].n_unique() == 3
    assert result.values.is_empty()
