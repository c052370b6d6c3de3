"""The self-contained HTML report of a run."""

from html import escape

from verifuse.results import Result


def render(result: Result) -> str:
    return f"<!doctype html><title>verifuse</title><pre>{escape(repr(result))}</pre>"
