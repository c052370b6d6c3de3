"""The output folder: results that appear whole, the stored run, and people's answers."""

from verifuse.runs.saving import Formats, save
from verifuse.runs.stored import Out, as_path, command, evidence, feedback, load, model, partitions, stamp

__all__ = [
    "Formats",
    "Out",
    "as_path",
    "command",
    "evidence",
    "feedback",
    "load",
    "model",
    "partitions",
    "save",
    "stamp",
]
