"""Dates and times of day: their shapes, their fields, and writing them in one format."""
