"""What speaks for a value besides its votes: its `features` in its column, and the `weights` that they earn."""
