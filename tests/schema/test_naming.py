import polars as pl

import verifuse

HEADERS = {"east": "Cost", "north": "Price", "south": "PRICE"}


def test_a_merged_column_takes_its_commonest_header_whatever_the_case():
    files = {name: pl.DataFrame({"sku": ["a1", "b2"], header: ["9.50", "12.25"]}) for name, header in HEADERS.items()}
    assert verifuse.merge(files, key="sku").table.columns == ["sku", "Price"]
