import math
from xml.etree import ElementTree

import polars as pl
import pytest

from verifuse.feedback import PAIR
from verifuse.report import charts, network


def parts(picture, name):
    return ElementTree.fromstring(picture).findall(f".//{{*}}{name}")


@pytest.mark.parametrize(
    "points", [[], [(0, 0)], [(1, 7), (2, 7)], [(-3, 1e-7), (1e7, 3e-7)], [(0, 1), (1, math.nan), (2, math.inf)]]
)
def test_every_point_lies_inside_the_picture(points):
    picture = charts.line_chart({"a": points}, x_label="x", y_label="y")
    dots = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in parts(picture, "circle")]
    assert len(dots) == sum(math.isfinite(y) for _, y in points)
    assert all(0 < x < charts.WIDTH and 0 < y < charts.HEIGHT for x, y in dots)


def test_names_stay_text():
    picture = charts.line_chart({"<b>&": [(0, 1)], "c": [(0, 2)]}, x_label="x", y_label="y", title='"<i>')
    assert {"<b>&", '"<i>'} <= {text.text for text in parts(picture, "text")}


def test_certainty_falls_into_the_last_bar():
    picture = charts.histogram(pl.Series([0.0, 0.95, 1.0, 1.0, None]), x_label="x", y_label="y")
    assert [text.text for text in parts(picture, "text")[-2:]] == ["1", "3"]


def test_the_network_shows_both_kinds_of_conflict_first():
    rows = [
        ("A", "fine", "B", "good", True),
        ("A", "start", "B", "date", True),
        ("A", "end", "B", "date", True),
        ("A", "x", "B", "y", True),
        ("B", "y", "C", "z", True),
        ("A", "x", "C", "z", False),
        ("A", "fine", "C", "z", False),
    ]
    matches = pl.DataFrame(rows, schema=[*PAIR, "match"], orient="row").with_columns(probability=0.7)
    drawings = [
        (figure.get("class"), figure[0].get("aria-label"), len(figure.findall(".//{*}path[@stroke-dasharray]")))
        for figure in parts(network.draw(matches), "figure")
    ]
    assert drawings == [
        ("conflict", "Matched: A end, A start, B date", 0),
        ("conflict", "Matched: A x, B y, C z", 1),
        ("", "Matched: A fine, B good", 0),
    ]
