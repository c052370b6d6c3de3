"""Former names, until their last users have moved."""

from verifuse.pairs.features import PairFeatures, WeightPrior

Evidence = PairFeatures
Default = WeightPrior
