"""Text stays text: no CSV holds a cell that a spreadsheet would run, and Python results hold the exact text."""

FORMULAS = {"column": "=SUM(A1)", "value": "@SUM(B2)", "source": "+MAX(C3)"}


def test_formulas_in_cells_headers_and_sources_are_defused(job):
    job = job(**FORMULAS)
    tables = job.run(out=job.folder / "out").tables()
    written = {cell for name in tables for row in job.load(f"out/{name}.csv") for cell in row}
    assert not [cell for cell in written if cell.startswith(tuple(FORMULAS.values()))]

    returned = {cell for table in tables.values() for row in table.rows() for cell in row if isinstance(cell, str)}
    formulas = returned & set(FORMULAS.values())
    assert formulas
    assert {f"'{formula}" for formula in formulas} <= written
    assert not [cell for cell in returned if cell.startswith("'")]
