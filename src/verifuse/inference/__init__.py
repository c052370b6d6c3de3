"""Reliability, copying, learning from checks and the choice of questions, on integer-coded arrays.

A voter is a source or a worker, an item is a cell, a task or a pair, and an option is a value that an item may take.
"""
