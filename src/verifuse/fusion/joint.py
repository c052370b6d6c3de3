"""The default method, from encoded claims to verdicts."""

from collections.abc import Mapping, Sequence

import numpy as np

from verifuse.fusion import accuracy, active_learning, correction, feedback, policies
from verifuse.fusion.beliefs import Reason, Verdict
from verifuse.fusion.claims import ClaimColumn, Claims
from verifuse.fusion.decided import Decided, Judgement
from verifuse.fusion.encoding import Encoding
from verifuse.fusion.options import FusionOptions
from verifuse.fusion.rounding import join_rounded
from verifuse.fusion.rules import apply_rules
from verifuse.fusion.sources.contradictions import weigh_contradictions
from verifuse.fusion.sources.models import ErrorModel
from verifuse.fusion.swaps import settle_swaps
from verifuse.inference.partitions import Partitions


def judge(claims: Partitions[Claims], encoding: Encoding, options: FusionOptions) -> Judgement:
    """Fit the sources, learn from people, decide each column, apply the rules, and choose the next questions."""
    number = {name: n for n, name in enumerate(encoding.layout.columns)}
    chosen = {
        number[name]: policies.Policy.parse(text, number[name], encoding) for name, text in options.policy.items()
    }
    together = [[number[name] for name in group] for group in options.together]

    claims = join_rounded(claims, _measured(encoding, options), by_source=bool(encoding.layout.source))
    claims, lead = weigh_contradictions(claims, options.rule, encoding)
    claims, sources = accuracy.fit_sources(claims, encoding, options.trust, lead)
    heard = feedback.weigh_feedback(claims, sources.model, len(encoding.sources))
    decided = claims.derive(_decide, sources.model, heard, encoding, chosen, together)
    del claims
    decided, rules = apply_rules(settle_swaps(decided), encoding, options)
    questions = None
    if options.ask:
        candidates = decided.gather(_candidates, sources.model, options.ask)
        questions = active_learning.select(candidates, heard.learned, len(encoding.sources), options.ask)
    weights = correction.source_weights(sources.model, heard.learned, len(number))
    tested = heard.learned.calibration.tested
    return Judgement(decided, weights, sources.copying(), rules, heard.worker_report, questions, tested)


def _measured(encoding: Encoding, options: FusionOptions) -> list[int]:
    """The columns whose numbers may be rounded. On a rule's left side, a number is a name."""
    left = {name for rule in options.rule for name in rule.left}
    columns = zip(encoding.layout.columns, encoding.profiles, strict=True)
    return [n for n, (name, profile) in enumerate(columns) if profile.kind == "number" and name not in left]


def _decide(
    claims: Claims,
    model: ErrorModel,
    heard: feedback.CellFeedback,
    encoding: Encoding,
    chosen: Mapping[int, policies.Policy],
    together: Sequence[Sequence[int]],
) -> Decided:
    """Each column on its own, before the rules."""

    def decide(column: ClaimColumn, number: int) -> Verdict:
        belief = correction.corrected(claims, number, model, heard.learned)
        verdict = feedback.with_answers(belief, column, heard.answers)
        if number in chosen:
            verdict = policies.apply(chosen[number], claims, number, verdict, model)
        if encoding.layout.columns[number] in encoding.layout.key:
            verdict = verdict.overruled(np.arange(belief.items), verdict.value, Reason.CHECKED, 1.0)
        return feedback.with_checks(verdict, column)

    decided = Decided(claims, claims.each(decide))
    for group in together:
        decided = decided.revised(policies.from_one_record(group, claims, decided.verdicts))
    return decided


def _candidates(decided: Decided, model: ErrorModel, count: int) -> active_learning.QuestionPool:
    return active_learning.candidates(decided, decided.claims, model, count)
