"""Which columns, and which records, are the same."""
