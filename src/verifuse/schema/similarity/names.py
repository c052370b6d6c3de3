"""Name-based and structural matching: TF-IDF vectors of each column's name, and of the names around it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from verifuse.inference.arrays import Bools
from verifuse.inference.tfidf import Sparse, idf, normalized, term_presence, tfidf
from verifuse.schema.similarity.parameters import PARAMETERS
from verifuse.schema.words import HeaderTokenizer
from verifuse.tables.names import split


@dataclass(frozen=True)
class NameProfiles:
    vectors: dict[str, Sparse]
    """By feature, a unit vector for each column."""
    has_children: Bools
    """Whether a column holds other columns, as an element of a nested schema does."""
    is_nested: Bools
    phrases: list[str]
    """Each name as plain words, for a sentence model."""


class _Node(NamedTuple):
    """A column, or a step on the path to one."""

    table: int
    path: tuple[str, ...]

    def ancestors(self) -> list["_Node"]:
        """The nearest first."""
        return [_Node(self.table, self.path[:end]) for end in range(len(self.path) - 1, 0, -1)]


def paths(header: Sequence[str]) -> list[list[str]]:
    """Cut names at their dots. A dot that no other name shares, as in `Max. size`, is part of the name."""
    steps = [name.split(".") for name in header]
    uses = Counter(tuple(path[:end]) for path in steps for end in range(1, len(path) + 1))
    depths = [
        sum(uses[tuple(path[:end])] > 1 and path[end][:1].isalnum() for end in range(1, len(path))) for path in steps
    ]
    return [[*path[:depth], ".".join(path[depth:])] for path, depth in zip(steps, depths, strict=True)]


def profile_names(headers: Sequence[Sequence[str]]) -> NameProfiles:
    """Describe the columns of all tables, in order."""
    columns = [_Node(table, tuple(path)) for table, header in enumerate(headers) for path in paths(header)]
    size = len(columns)
    nodes = list(dict.fromkeys([*columns, *(node for column in columns for node in column.ancestors())]))
    names = [node.path[-1] for node in nodes]
    tokenizer = HeaderTokenizer(names)
    words = [tokenizer.words(name) for name in names]

    presence = term_presence(words)
    node_words = tfidf(presence)
    own_words = node_words[:size]
    ancestry = _ancestry(columns, nodes)
    children = ancestry[:, :size].T
    path_words = Sparse(own_words + PARAMETERS.path_decay * (ancestry @ node_words))
    last_words = [[word for word in name if not word.isdigit()][-1:] for name in words[:size]]
    vectors = {
        "spelling": tfidf(term_presence([_trigrams(name) for name in words[:size]])),
        "same name": normalized(term_presence([["".join(split(name)) or name] for name in names[:size]])),
        "last word": normalized(term_presence(last_words)),
        # The words are weighted by their rarity among names so far; among whole paths is what counts here.
        "words": normalized(path_words, idf(path_words) / idf(presence)),
        "parents": normalized(ancestry @ node_words),
        "children": normalized(Sparse(children @ own_words)),
        "neighbours": normalized(_neighbourhood(headers) @ own_words),
    }
    has_children = children.sum(axis=1) > 0
    has_parents = ancestry.sum(axis=1) > 0
    phrases = [" ".join(word for step in column.path[-2:] for word in split(step)) for column in columns]
    return NameProfiles(vectors, has_children, has_children | has_parents, phrases)


def _trigrams(words: Sequence[str]) -> list[str]:
    return [f" {word} "[start : start + 3] for word in words for start in range(len(word))]


def _ancestry(columns: Sequence[_Node], nodes: Sequence[_Node]) -> Sparse:
    """Columns by the nodes above them, the nearest counting most."""
    number = {node: index for index, node in enumerate(nodes)}
    entries = [
        (row, number[node], distance)
        for row, column in enumerate(columns)
        for distance, node in enumerate(column.ancestors())
    ]
    rows, ancestors, distances = np.array(entries, dtype=int).reshape(-1, 3).T
    return Sparse((PARAMETERS.path_decay**distances, (rows, ancestors)), shape=(len(columns), len(nodes)))


def _neighbourhood(headers: Sequence[Sequence[str]]) -> Sparse:
    """Columns by the two columns on either side. A header in alphabetical order says nothing by its order."""
    blocks = []
    for header in headers:
        size = len(header)
        steps = [] if list(header) == sorted(header) else [step for step in (-2, -1, 1, 2) if abs(step) < size]
        blocks.append(sum((sparse.eye_array(size, k=step) / abs(step) for step in steps), Sparse((size, size))))
    return Sparse(sparse.block_diag(blocks))
