"""How well `match` and `merge` do on public data with gold answers.

    python benchmarks/matching.py DATA [--embeddings MODEL]

DATA/schemas/NAME holds tables/, truth.csv (the true pairs) and judged.csv (the pairs of tables that it covers).
DATA/merge/NAME holds sources/, mapping.csv (source, column, target) and links.csv (id1, id2, match).
"""

import argparse
from itertools import combinations
from pathlib import Path

import polars as pl

import verifuse
from verifuse.feedback import PAIR

ROUNDS, QUESTIONS_PER_COLUMN = 8, 2


def read(path):
    return pl.read_csv(path, infer_schema=False)


def pairs(frame):
    return {tuple(sorted((row[:2], row[2:]))) for row in frame.select(PAIR).rows()}


def f1(found, true):
    return 2 * len(found & true) / (len(found) + len(true))


def matching(folder, embeddings):
    """F1 from the tables alone, and after rounds of questions that the gold answers."""
    files, true = sorted((folder / "tables").iterdir()), pairs(read(folder / "truth.csv"))
    judged = set(map(frozenset, read(folder / "judged.csv").rows()))
    ask = sum(read(file).width for file in files) * QUESTIONS_PER_COLUMN // ROUNDS
    # Where the gold covers only some pairs of tables, it cannot answer every question.
    rounds = ROUNDS if len(judged) == len(files) * (len(files) - 1) // 2 else 0
    known, scores = [], []
    for _ in range(rounds + 1):
        checked = pl.DataFrame(known, [*PAIR, "label"], orient="row") if known else None
        result = verifuse.match(files, checked=checked, embeddings=embeddings, ask=ask)
        scores.append(f1({(a, b) for a, b in pairs(result.matches.filter("match")) if {a[0], b[0]} in judged}, true))
        known += [(*a, *b, (a, b) in true) for a, b in sorted(pairs(result.questions))]
    return {"alone": scores[0], "guided": scores[-1] if rounds else None}


def merging(folder, embeddings):
    """F1 of the pairs of columns, and of the labelled pairs of records."""
    result = verifuse.merge(sorted((folder / "sources").iterdir()), embeddings=embeddings)
    mapping = read(folder / "mapping.csv").join(result.columns, ["source", "column"])
    columns = mapping.filter(pl.col("target") != "id")
    found, true = (
        {p for p in combinations(range(len(c)), 2) if c[p[0]] == c[p[1]]} for c in columns["merged", "target"]
    )
    key = {}
    for source, column in mapping.filter(target="id").select("source", "column").rows():
        ids = read(folder / "sources" / f"{source}.csv")[column]
        key |= zip(ids, result.records.filter(source=source)["key"], strict=True)
    links = [(a, b, same) for a, b, same in read(folder / "links.csv").rows() if a in key and b in key]
    linked = f1({(a, b) for a, b, _ in links if key[a] == key[b]}, {(a, b) for a, b, same in links if same == "1"})
    return {"columns": f1(found, true), "links": linked}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embeddings")
    given = parser.parse_args()
    for kind, measure in (("schemas", matching), ("merge", merging)):
        folders = sorted(path for path in (given.data / kind).iterdir() if path.is_dir())
        figures = pl.DataFrame([{"set": folder.name, **measure(folder, given.embeddings)} for folder in folders])
        with pl.Config(tbl_formatting="MARKDOWN", float_precision=3, tbl_hide_column_data_types=True, tbl_rows=-1):
            print(pl.concat([figures, figures.mean().with_columns(set=pl.lit("mean"))]))
