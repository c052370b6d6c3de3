"""What the stages of a merge have to say, put together: the summary, the questions, the report's details, the models.

All of it is small, so it is the same on one machine and on a cluster.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import polars as pl

from verifuse.feedback import Feedback, lapses
from verifuse.fusion.options import FusionOptions
from verifuse.linkage.controls import LinkControls
from verifuse.linkage.record_links import DOUBTFUL
from verifuse.pipeline.cells import CellTables
from verifuse.pipeline.linking import LearnedLinks
from verifuse.pipeline.matching import Schema
from verifuse.schema.mapping import SchemaMapping

CELLS_PER_LINK = 15
"""At least one question in about so many is about a link."""


@dataclass(frozen=True, kw_only=True)
class MergeFindings:
    schema: Schema
    link_mapping: SchemaMapping
    """The mapping under which the records were linked."""
    controls: LinkControls
    """Under the columns of that mapping."""
    learned: LearnedLinks | None
    """None where the user's key groups the records."""
    link_questions: pl.DataFrame | None
    fusion: FusionOptions
    fused: CellTables
    feedback: Feedback
    notes: Sequence[str]
    """The summary's lines on links and keys."""
    lapsed_rows: pl.DataFrame | None
    """The corrections and checks that giving the keys could not use."""

    def summary(self) -> list[str]:
        return [*self.schema.summary(), *self.notes, *self.fused.summary]

    def details(self) -> dict[str, pl.DataFrame]:
        matches = self.schema.matches
        details = {**self.fused.details, "column_matches": matches.matches}
        judged = [details.get("workers", pl.DataFrame()), matches.settled.workers]
        if self.learned:
            details["agreement"] = self.learned.agreement
            judged.append(self.learned.workers)
        if any(workers.height for workers in judged):
            details["workers"] = _best_known(judged)
        return details

    def lapsed(self) -> pl.DataFrame | None:
        used = [self.schema.matches.feedback, *([self.learned.feedback] if self.learned else [])]
        return lapses.together([lapses.unused_pairs(self.feedback, *used), self.lapsed_rows, self.fused.lapsed])

    def models(self) -> dict[str, dict[str, object]]:
        """What `lookup` and `evaluate` need in order to treat new rows as these were."""
        models = {"mapping": self.schema.mapping.stored(), "link_mapping": self.link_mapping.stored()}
        models["link_controls"] = asdict(self.controls)
        return models | ({"links": self.learned.model.stored()} if self.learned else {})

    def questions(self) -> pl.DataFrame | None:
        """Questions of all kinds, by the wrong cells that each is expected to remove."""
        if not self.fusion.ask:
            return None
        links = self.link_questions
        cells = self.fused.questions
        if links is not None:
            headers = self.schema.headers
            cells_per_record = headers.height / headers["source"].n_unique()
            links = links.with_columns(pl.col("gain") * cells_per_record)
            cells = None if cells is None else _after_their_links(cells, links)
            links = _given_turns(links.drop("keys"), cells)
        asked = [frame for frame in (self.schema.questions(), links, cells) if frame is not None]
        every = pl.concat(asked, how="diagonal_relaxed").with_columns(pl.col("gain").round(3))
        order = dict.fromkeys([*([] if cells is None else cells.columns), *every.columns])
        return every.sort("gain", descending=True, maintain_order=True).select(list(order)).head(self.fusion.ask)


def link_questions(asked: pl.DataFrame | None, records: pl.DataFrame) -> pl.DataFrame | None:
    """The questions about records, each with the `keys` of its two."""
    if asked is None:
        return None
    named = pl.concat([asked["left"], asked["right"]]).implode()
    key_of = dict(records.filter(pl.col("record").is_in(named)).select("record", "key").rows())
    ends = (pl.col(side).replace_strict(key_of, default=None, return_dtype=pl.String) for side in ("left", "right"))
    return asked.with_columns(keys=pl.concat_list(ends))


def _after_their_links(cells: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """A cell gains no more than a doubtful link of its row, whose answer may change its claims or take it away."""
    doubtful = links.filter(pl.col("probability").is_between(*DOUBTFUL))
    least = doubtful.explode("keys").group_by(key="keys").agg(most=pl.col("gain").min())
    bounded = cells.join(least, on="key", how="left", maintain_order="left")
    return bounded.with_columns(gain=pl.min_horizontal("gain", "most")).drop("most")


def _given_turns(links: pl.DataFrame, cells: pl.DataFrame | None) -> pl.DataFrame:
    """A link is asked after every few cells at the latest, since a link model that is wrong may not know it."""
    if cells is None:
        return links
    turns = cells["gain"].sort(descending=True).gather_every(CELLS_PER_LINK, CELLS_PER_LINK).head(links.height)
    return links.with_columns(gain=pl.max_horizontal("gain", turns.extend_constant(None, links.height - len(turns))))


def _best_known(judged: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Each stage judges the workers by its own answers. For each worker, the stage with the most of them speaks."""
    every = pl.concat((workers for workers in judged if workers.height), how="diagonal_relaxed")
    every = every.sort("worker", "answers", descending=[False, True], maintain_order=True)
    every = every.with_columns(pl.col("answers").sum().over("worker"))
    return every.unique("worker", keep="first", maintain_order=True)
