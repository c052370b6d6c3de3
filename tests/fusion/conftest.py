import io

import polars as pl
import pytest

import verifuse


@pytest.fixture(scope="session")
def frame():
    """A frame of texts from lines of CSV, given as separate arguments."""
    return lambda *lines: pl.read_csv(io.StringIO("\n".join(lines)), infer_schema=False)


@pytest.fixture(scope="session")
def fuse(frame):
    """Fuse lines of CSV, or a frame, whose key is `id` and whose sources are in `by`."""

    def fuse(*given, **options):
        claims = frame(*given) if isinstance(given[0], str) else given[0]
        return verifuse.fuse(claims, **{"key": "id", "source": "by", **options})

    return fuse


@pytest.fixture(scope="session")
def settle(fuse):
    """The one cell that comes of sources `a`, `b`, ... each giving one of these values."""

    def settle(*values, **options):
        claims = pl.DataFrame({"by": list("abcdefghij"[: len(values)]), "id": "k", "v": values})
        return fuse(claims, **options).cells.row(0, named=True)

    return settle


@pytest.fixture(scope="session")
def checks():
    """A checked table from (key, column, value) rows; with a fourth item, the worker, a table of answers."""

    def checks(*rows):
        return pl.DataFrame(rows, ["key", "column", "value", "worker"][: len(rows[0])], orient="row")

    return checks


@pytest.fixture(scope="session")
def herd():
    """Two careful sources, and three that share their mistakes on half the keys. The truth of `k7` is `true7`."""
    rows = [(source, f"k{n}", f"true{n}") for n in range(200) for source in ("good1", "good2")]
    rows += [(f"copy{c}", f"k{n}", f"false{n}" if n % 2 else f"true{n}") for n in range(200) for c in range(3)]
    return pl.DataFrame(rows, ["by", "id", "v"], orient="row")
