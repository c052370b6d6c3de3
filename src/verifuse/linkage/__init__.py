"""Record linkage: which records are the same thing."""
