"""Equal input gives equal results, whatever the order of rows and files."""

import pytest
from polars.testing import assert_frame_equal


@pytest.mark.parametrize("command", ["merge", "match", "fuse", "rules", "aggregate", "reconcile"])
def test_every_table_is_the_same_backwards(job):
    results = job("one").run().tables(), job("other", backwards=True).run().tables()
    assert list(results[0]) == list(results[1])
    for name in results[0]:
        placed = "row" in results[0][name].columns
        one, other = (tables[name].drop("file", "row", "file_row", strict=False) for tables in results)
        assert_frame_equal(one, other, check_row_order=not placed)
