import json

import pandas as pd
import pytest

from verifuse import VerifuseError
from verifuse.tables import read

ITEMS = [{"id": "a", "n": "1"}, {"id": "b", "n": "2"}]
LISTS = [["a", 1], ["b", 2]]
SHAPES = {
    "envelope with counts": {"meta": {"count": 2}, "data": {"count": 2, "items": ITEMS}},
    "list of lists": [["id", "n"], *LISTS],
    "list of lists with a title": {"range": "A1:B4", "values": [["Stock"], ["id", "n"], *LISTS]},
    "names beside rows": {"result": {"columns": ["id", "n"], "rows": LISTS}},
    "described columns": {"result": {"fields": [{"name": "id"}, {"name": "n"}], "rows": LISTS}},
    "by id": {"a": {"n": 1}, "b": {"n": 2}},
    "by id in an envelope": {"items": {"a": {"n": 1}, "b": {"n": 2}}},
    "columns": {"id": ["a", "b"], "n": [1, 2]},
    "pandas' table": json.loads(pd.DataFrame(ITEMS).to_json(orient="table", index=False)),
}


@pytest.mark.parametrize("document", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("indent", [None, 1])
def test_the_rows_are_found_in_any_shape(saved, document, indent):
    assert read(saved(json.dumps(document, indent=indent), "a.json")).frame.to_dicts() == ITEMS


def test_a_code_fence_is_no_part_of_the_document(saved):
    assert read(saved(f"```json\n{json.dumps(ITEMS)}\n```\n", "a.json")).frame.to_dicts() == ITEMS


def test_the_rest_of_an_envelope_is_noted(saved):
    [note] = read(saved(json.dumps(SHAPES["envelope with counts"]))).notes
    assert note.reason == "read the list 'data.items', and set aside 'meta', 'data.count'"


def test_objects_by_id_may_hold_lists_and_years(saved):
    document = {"a": {"n": 1, "by": [{"name": "A"}]}, "b": {"n": 2, "by": []}}
    assert read(saved(json.dumps(document))).frame.rows() == [("a", "1", "A"), ("b", "2", None)]
    years = {"NO": {"2019": 1, "2020": 2}, "SE": {"2019": 3, "2020": 4}}
    assert read(saved(json.dumps(years))).frame.columns == ["id", "2019", "2020"]


@pytest.mark.parametrize("orient", ["columns", "split"])
def test_an_index_of_pandas_is_kept_unless_it_counts_the_rows(saved, orient):
    content = pd.DataFrame(ITEMS, index=[71, 5]).to_json(orient=orient)
    assert read(saved(content)).frame.rows() == [("71", "a", "1"), ("5", "b", "2")]


def test_nested_json_becomes_dotted_columns(saved):
    content = '[{"n": 1.10, "at": {"zip": "01"}, "by": [{"name": "A"}, {"name": "B"}]}, {"n": 0, "at": null}]'
    expected = {"n": ["1.10", "0"], "at.zip": ["01", None], "by.name": ["A; B", None]}
    assert read(saved(content)).frame.to_dict(as_series=False) == expected


def test_a_field_may_be_plain_in_one_row_and_nested_in_another(saved):
    content = '{"at": "Oslo", "tags": "a"}\n{"at": {"zip": "01"}, "tags": ["b", false, 0]}'
    assert read(saved(content)).frame.rows() == [("Oslo", None, "a"), (None, "01", "b; false; 0")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": {"n": 1}, "a": {"n": 2}}', "two values for 'a'"),
        (json.dumps(LISTS), "#header=0"),
        ('[{"a": 1}, 2]', "item 2"),
        ('{"items": []}', "is empty"),
    ],
)
def test_what_would_lose_a_row_is_refused(saved, content, message):
    with pytest.raises(VerifuseError, match=message):
        read(saved(content, "a.json"))
