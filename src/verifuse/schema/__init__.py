"""Schema matching: which columns mean the same."""
