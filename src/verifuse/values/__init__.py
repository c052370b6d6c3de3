"""What a cell means, so that `2:05 PM` agrees with `14:05` and `1.5 kg` with `1500 g`."""

from verifuse.values.kinds import KINDS, SAMPLE, Reading, infer, sample
from verifuse.values.meanings import Meanings, Spelled, interpret

__all__ = ["KINDS", "SAMPLE", "Meanings", "Reading", "Spelled", "infer", "interpret", "sample"]
