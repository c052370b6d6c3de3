"""Former names, until their last users have moved."""

from verifuse.inference.regression import ConditionalLogit, fit_weights

Lessons = ConditionalLogit
learn = fit_weights
