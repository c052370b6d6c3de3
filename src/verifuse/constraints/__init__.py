"""Rules: plain and conditional functional dependencies."""

from verifuse.constraints.language import parse, read_rules
from verifuse.constraints.rule import Rule

__all__ = ["Rule", "parse", "read_rules"]
