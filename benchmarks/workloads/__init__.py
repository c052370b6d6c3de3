"""Generated inputs with a known truth. Each is seeded, so that every run and every peer gets the same files."""
