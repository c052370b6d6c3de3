"""Each command's stages, in a straight line, with a typed value between them."""
