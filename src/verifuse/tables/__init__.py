"""Reading people's files into tables of text, and writing tables back."""

from verifuse.tables.column_types import common_type, from_text, to_text
from verifuse.tables.names import find_name, missing_name
from verifuse.tables.reading import Input, Inputs, Sources, as_inputs, read, read_all, read_sources
from verifuse.tables.table import NOTE_SCHEMA, PLACE_SCHEMA, SOURCE, Note, Table, stack
from verifuse.tables.text import read_bytes, read_text
from verifuse.tables.writing import write_csv

__all__ = [
    "NOTE_SCHEMA",
    "PLACE_SCHEMA",
    "SOURCE",
    "Input",
    "Inputs",
    "Note",
    "Sources",
    "Table",
    "as_inputs",
    "common_type",
    "find_name",
    "from_text",
    "missing_name",
    "read",
    "read_all",
    "read_bytes",
    "read_sources",
    "read_text",
    "stack",
    "to_text",
    "write_csv",
]
