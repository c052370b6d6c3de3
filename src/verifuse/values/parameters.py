"""The thresholds by which a column is read. None was fitted to data: each gives its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ValueParameters:
    sample: int = 2000
    """The texts from which a column's profile is inferred. They give a share to about one point."""
    most: float = 0.6
    """A column has a kind when this share of its texts do: a clear majority, with room for remarks and slips."""
    nearly_all: float = 0.9
    """The share for traits that one text in ten may lack by error alone."""
    some: float = 0.1
    """The share of texts that must show a sign of names or lists, which most of their texts do not."""
    support: int = 3
    """The cells that must show a variation, or contradict a marker. One or two may be real disputes."""
    dissent: float = 0.1
    """A source's convention counts as guessed if this share of its telling values follow the other one."""
    frequent: float = 0.02
    """A value may be a stand-in if it fills this share of the sample, and is `spike` times as common as is usual."""
    spike: int = 3
    suspects: int = 3
    """How many of a column's frequent values are tested. A system has one default value, and few sources have one."""
    contradictions: int = 5
    """The cells on which a frequent value must meet a rival. If it is right half the time, that is a 3% accident."""
    above_chance: float = 0.1
    """By how much other sources may confirm a stand-in more often than they would by chance: sampling noise."""
    confirmed: float = 0.55
    """A stand-in is confirmed less often than this. Two sources that share one against a third give 0.5."""


PARAMETERS = ValueParameters()
