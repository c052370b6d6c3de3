"""Finding new records among the entities of a finished merge, with its model."""
