"""The folder's latest audit as cards, and what the owner's answers to it say so far."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from starlette.concurrency import run_in_threadpool

from verifuse.evaluation import audits
from verifuse.evaluation.scores import Evaluation, Score
from verifuse.phrases import count
from verifuse.report.cards import Card
from verifuse.report.dealing import deal
from verifuse.web.inference import Inference
from verifuse.web.snapshot import Snapshot

MEASURES = {
    "accuracy": "of the {} are right",
    "precision": "of the joins of {} are right",
    "recall": "of the true joins of {} were found",
}


@dataclass(frozen=True)
class AuditProgress:
    number: int
    cards: Mapping[str, Card]
    findings: Sequence[str]


class Auditing:
    def __init__(self, out: Path, inference: Inference) -> None:
        self._out = out
        self._inference = inference
        self._drawing = asyncio.Lock()
        self._known: tuple[tuple[int, float], AuditProgress] | None = None

    async def current(self) -> AuditProgress | None:
        return await run_in_threadpool(self._current, self._inference.snapshot)

    async def draw(self, size: int, after: int) -> None:
        """`after` is the number of the audit that the page showed, so that a repeated request draws no second one."""
        async with self._drawing:
            await self._inference.catch_up()
            audit = await self.current()
            if after == (audit.number if audit else 0):
                await run_in_threadpool(audits.draw, self._out, size)

    def _current(self, snapshot: Snapshot) -> AuditProgress | None:
        """It is worked out once for each audit and round."""
        if (audit := audits.latest(self._out)) is None:
            return None
        version = (audit.number, snapshot.taken)
        if self._known is None or self._known[0] != version:
            cards = deal(snapshot.result, audit.questions, snapshot.card_options)
            findings = list(_findings(audits.answered(self._out, audit, [])))
            self._known = version, AuditProgress(audit.number, cards, findings)
        return self._known[1]


def _findings(evaluation: Evaluation) -> Iterator[str]:
    for score in map(Score._make, evaluation.scores.drop_nulls().iter_rows()):
        if score.measure in MEASURES:
            what = MEASURES[score.measure].format("items" if score.subject == "matches" else score.subject)
            spread = f"{score.low:.1%} to {score.high:.1%} with 95% certainty"
            yield f"{score.value:.1%} {what} ({spread}, from {count(score.judged, 'answer')})."
    yield from evaluation.notes
