"""The stages of `lookup`: map the new rows, find the entity of each, and say why."""
