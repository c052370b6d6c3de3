import polars as pl
import pytest
from polars.testing import assert_frame_equal

import verifuse
from verifuse import runs
from verifuse.feedback import PAIR
from verifuse.pipeline import linking
from verifuse.pipeline.findings import _after_their_links
from verifuse.runs.memo import Memo


@pytest.fixture
def files(feeds):
    return feeds[0]


def test_rounds_find_the_candidates_once_and_give_what_fresh_runs_give(files, tmp_path, monkeypatch):
    first = verifuse.merge(files, out=tmp_path)
    one, other = first.records.filter(key=first.records.filter(pl.len().over("key") == 2)["key"][0]).rows(named=True)
    link = pl.DataFrame(
        [(one["source"], one["record"], other["source"], other["record"], "no")], [*PAIR, "label"], orient="row"
    )
    cell = pl.DataFrame({"key": [first.table["key"][0]], "column": "town", "value": "Oslo"})
    rename = pl.DataFrame({"source": ["crm"], "column": "pay", "merged": "wage", "key": "", "value": ""})
    said = [[], [link], [link, cell], [cell], [cell, rename]]
    fresh = [verifuse.merge(files, checked=checked, ask=5, out=runs.Replay(tmp_path)) for checked in said]

    searches = []
    candidates = linking.candidates
    monkeypatch.setattr(linking, "candidates", lambda *given: searches.append(1) or candidates(*given))
    replay = runs.Replay(tmp_path, Memo())
    for checked, expected in zip(said, fresh, strict=True):
        found = verifuse.merge(files, checked=checked, ask=5, out=replay)
        for name, table in expected.tables().items():
            assert_frame_equal(found.tables()[name], table)
        assert found.lapsed is None
        assert len(searches) == 1 or any(each is rename for each in checked)
    assert fresh[1].table.height == first.table.height + 1
    assert "wage" in fresh[-1].table.columns


def test_a_doubtful_link_is_asked_about_before_the_cells_of_its_rows():
    links = pl.DataFrame({"keys": [["a", "b"], ["c", "d"]], "probability": [0.4, 0.999], "gain": [0.2, 0.1]})
    cells = pl.DataFrame({"key": ["a", "c", "e"], "gain": [0.5, 0.5, 0.5]})
    assert _after_their_links(cells, links)["gain"].to_list() == [0.2, 0.5, 0.5]
