"""What columns' names, and their places in their tables, say about them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Bools
from verifuse.inference.tfidf import Sparse, idf, normalized, term_presence, tfidf
from verifuse.schema.words import Vocabulary
from verifuse.tables.names import split

FADING = 0.7
"""How much a word counts for each step that it lies above a column in its path."""


@dataclass(frozen=True)
class Names:
    bags: dict[str, Sparse]
    inner: Bools
    """Whether a column holds other columns, as an element of a nested schema does."""
    nested: Bools
    phrases: list[str]
    """Each name as plain words."""


def paths(header: Sequence[str]) -> list[list[str]]:
    """Cut names at their dots. A dot that no other name shares, as in `Max. size`, is part of the name."""
    steps = [name.split(".") for name in header]
    uses = Counter(tuple(path[:end]) for path in steps for end in range(1, len(path) + 1))
    depths = [
        sum(uses[tuple(path[:end])] > 1 and path[end][:1].isalnum() for end in range(1, len(path))) for path in steps
    ]
    return [[*path[:depth], ".".join(path[depth:])] for path, depth in zip(steps, depths, strict=True)]


def describe(headers: Sequence[Sequence[str]]) -> Names:
    """Describe the columns of all tables, in order."""
    columns = [(table, *path) for table, header in enumerate(headers) for path in paths(header)]
    above = [[column[:end] for end in range(len(column) - 1, 1, -1)] for column in columns]
    nodes = list(dict.fromkeys([*columns, *(node for path in above for node in path)]))
    vocabulary = Vocabulary([str(node[-1]) for node in nodes])
    words = [vocabulary.words(str(node[-1])) for node in nodes]

    counts = term_presence(words)
    every, size = tfidf(counts), len(columns)
    own, ancestors = every[:size], _ancestry(above, nodes)
    path = Sparse(own + FADING * (ancestors @ every))
    bags = {
        "spelling": tfidf(term_presence([_triples(name) for name in words[:size]])),
        "same name": normalized(
            term_presence([["".join(split(str(column[-1]))) or str(column[-1])] for column in columns])
        ),
        "last word": normalized(
            term_presence([[word for word in name if not word.isdigit()][-1:] for name in words[:size]])
        ),
        "words": normalized(path, idf(path) / idf(counts)),
        "parents": normalized(ancestors @ every),
        "children": normalized(Sparse(ancestors[:, :size].T @ own)),
        "neighbours": normalized(_neighbourhood(headers) @ own),
    }
    inner = ancestors[:, :size].sum(axis=0) > 0
    phrases = [" ".join(word for step in column[1:][-2:] for word in split(str(step))) for column in columns]
    return Names(bags, inner, inner | (ancestors.sum(axis=1) > 0), phrases)


def _triples(words: Sequence[str]) -> list[str]:
    return [f" {word} "[start : start + 3] for word in words for start in range(len(word))]


def _ancestry(above: Sequence[Sequence[object]], nodes: Sequence[object]) -> Sparse:
    """Columns by the nodes above them, the nearest counting most."""
    number = {node: index for index, node in enumerate(nodes)}
    steps = [(column, number[node], step) for column, path in enumerate(above) for step, node in enumerate(path)]
    column, node, step = np.array(steps, dtype=int).reshape(-1, 3).T
    return Sparse((FADING**step, (column, node)), shape=(len(above), len(nodes)))


def _neighbourhood(headers: Sequence[Sequence[str]]) -> Sparse:
    """Columns by the columns beside them. A header in alphabetical order says nothing by its order."""
    blocks = []
    for header in headers:
        size = len(header)
        steps = [] if list(header) == sorted(header) else [step for step in (-2, -1, 1, 2) if abs(step) < size]
        blocks.append(sum((sparse.eye_array(size, k=step) / abs(step) for step in steps), Sparse((size, size))))
    return Sparse(sparse.block_diag(blocks))
