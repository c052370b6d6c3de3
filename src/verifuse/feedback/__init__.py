"""Answers and checks, and finding what each is about."""

from verifuse.feedback.reading import NONE, PAIR, Feedback, read_feedback, yes_or_no

__all__ = ["NONE", "PAIR", "Feedback", "read_feedback", "yes_or_no"]
