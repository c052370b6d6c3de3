"""The largest input that is accepted. Each limit lies well above real files, and stops broken ones early."""

MAX_CELL_BYTES = 1_000_000
MAX_COLUMNS = 20_000
MAX_NESTING = 50
MAX_UNPACKED_BYTES = 4_000_000_000
MAX_SHEET_CELLS = 200_000_000
SAMPLE_ROWS = 200
"""The column names must be among this many first rows."""
