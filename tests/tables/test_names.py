import polars as pl

from verifuse.tables.names import locate


def test_a_name_is_found_in_the_strictest_form_that_leaves_no_doubt():
    known = pl.Series(["ab", "AB", "A B", "0071", "08", "8", "x_y"])
    written = {"AB": 1, "Ab": None, "a b": 2, "71": 3, "71.0": 3, "8": 5, "008": None, "X Y": 6, "z": None, None: None}
    assert locate(pl.Series(list(written)), known).to_list() == list(written.values())
    assert locate(known.clear(), known).to_list() == []
    assert locate(known.head(1), known.clear()).to_list() == [None]


def test_a_name_may_have_parts():
    known = pl.DataFrame({"source": ["crm", "shop"], "name": ["Id", "Id"]})
    assert locate(pl.DataFrame({"source": ["SHOP", "hr"], "name": ["id", "Id"]}), known).to_list() == [1, None]
