"""Former names, until their last users have moved."""

from verifuse.inference.votes import CandidateValues, VoteMatrix

Options = CandidateValues
Ballots = VoteMatrix
