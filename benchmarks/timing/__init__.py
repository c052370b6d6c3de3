"""The cases of the speed benchmark, and what times them."""
