"""The public functions: each reads its input, calls the engines below it and returns a typed result."""
