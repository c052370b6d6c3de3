"""Keys split over several partitions give what one partition does."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from verifuse.feedback import read_feedback
from verifuse.fusion.options import FusionOptions
from verifuse.fusion.rows import Rows, arrange
from verifuse.inference.partitions import Local
from verifuse.pipeline.fusing import fuse
from verifuse.simulation.sources import RULES, generate
from verifuse.tables import read, read_all

MADE = generate(300, 8, per_object=3, error=0.2, copiers=2)
TRUE = MADE.truth.rename({"model": "key"}).unpivot(index="key", variable_name="column").gather_every(45)


def fused(claims, partitions, *, rule=(), checked=None, answers=None, **given):
    table = read(claims)
    options = FusionOptions.read(table.column, None, rule, **given)
    layout = options.layout(table, ["model"], "source")
    rows = arrange(table, layout)
    split = [Rows(rows.frame.filter(pl.col("key").hash() % partitions == n), rows.set_aside) for n in range(partitions)]
    feedback = read_feedback(read_all(answers), read_all(checked), ["cells"])
    found = fuse(Local(split), layout, options, feedback, table.column)
    cells = pl.concat(found.parts.gather(lambda part: part.evidence["cells"])).sort("key", "column")
    return [cells, found.sources, *([found.questions] if options.ask else [])]


@pytest.mark.parametrize(
    "options",
    [
        {"ask": 5},
        {"rule": RULES},
        {"rule": [*RULES, "cores, frequency -> cpu", "cpu = chip1 -> cores = 3"], "force_rules": True},
        {"rule": RULES, "checked": TRUE, "ask": 5},
        {"answers": TRUE.join(pl.DataFrame({"worker": ["ann", "bo"]}), how="cross")},
        {"policy": {"frequency": "mean"}, "together": ["cpu,cores"], "trust": {"s1": 0.9}},
    ],
    ids=["plain", "rules", "cycle", "checked", "answers", "policies"],
)
def test_three_partitions_give_the_result_of_one(options):
    for one, three in zip(fused(MADE.claims, 1, **options), fused(MADE.claims, 3, **options), strict=True):
        assert_frame_equal(one, three, abs_tol=2e-3)


def test_partitions_may_be_empty_and_share_their_conventions_and_spellings(frame):
    lines = ["eu,1,03/04/2024,7,Ulm", "eu,2,25/12/2024,7,Ulm", "us,1,04/03/2024,7,Ulm", "us,3,12/25/2024,7,ULM"]
    claims = frame("source,model,day,zip,city", *lines)
    for one, many in zip(*(fused(claims, n, rule="zip -> city", ask=2) for n in (1, 7)), strict=True):
        assert_frame_equal(one, many, abs_tol=2e-3)


@pytest.mark.parametrize("checked", [None, TRUE], ids=["plain", "checked"])
def test_one_undisputed_cell_may_stand_for_all_with_its_sources(checked, monkeypatch):
    claims = generate(300, 4, per_object=2, error=0.1).claims
    one_by_one = fused(claims, 1, checked=checked)
    monkeypatch.setattr("verifuse.fusion.claims.FEW_CELLS", -1000)
    for whole, shortened in zip(one_by_one, fused(claims, 1, checked=checked), strict=True):
        assert_frame_equal(whole, shortened, abs_tol=1e-9)
