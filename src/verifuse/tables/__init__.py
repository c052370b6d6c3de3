"""Reading people's files into tables of text, and writing tables back."""

from verifuse.tables.feedback import NONE, PAIR, Feedback, read_feedback, yes_or_no
from verifuse.tables.names import find_name, missing_name
from verifuse.tables.reading import Input, Inputs, Sources, read, read_all, read_sources
from verifuse.tables.table import Note, Table, stack
from verifuse.tables.text import read_bytes, read_text
from verifuse.tables.writing import write_csv

__all__ = [
    "NONE",
    "PAIR",
    "Feedback",
    "Input",
    "Inputs",
    "Note",
    "Sources",
    "Table",
    "find_name",
    "missing_name",
    "read",
    "read_all",
    "read_bytes",
    "read_feedback",
    "read_sources",
    "read_text",
    "stack",
    "write_csv",
    "yes_or_no",
]
