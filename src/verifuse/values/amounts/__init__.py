"""Amounts: taking their texts apart, and bringing them into one unit."""
