"""The output folder: results that appear whole, the stored run, and people's answers."""

from verifuse.runs.folder import Out, Replay, as_path, holds_out
from verifuse.runs.reviewed import feedback
from verifuse.runs.saving import Formats, check_formats, save
from verifuse.runs.stored import command, evidence, is_rerun, load, model, partitions, stamp

__all__ = [
    "Formats",
    "Out",
    "Replay",
    "as_path",
    "check_formats",
    "command",
    "evidence",
    "feedback",
    "holds_out",
    "is_rerun",
    "load",
    "model",
    "partitions",
    "save",
    "stamp",
]
