"""The features of a pair, on scales that mean the same in any table.

A field's match weight is Fellegi and Sunter's log(m / u), where u follows the frequency of the shared value. Real
columns repeat each other, so their weights are not added up: the largest, the second largest and the rest each get a
coefficient of their own (ordered weighted averaging; Yager, 1988).
"""

from collections.abc import Sequence

import numpy as np

from verifuse.inference.arrays import Floats, Ints, logit
from verifuse.linkage.comparisons import Comparisons
from verifuse.linkage.fields import Field
from verifuse.linkage.levels import Level
from verifuse.linkage.rows import CONTACTS, ROW_MEASURES
from verifuse.linkage.statistics import MatchStatistics, cosine_bin
from verifuse.linkage.tokens import UNSEEN_RECORDS

OTHER_CODE = [Level.ONE_CODE_REPLACED, Level.ALIKE_BUT_OTHER_CODE, Level.CODE_ADDED, Level.ONE_DIGIT_OFF]
OTHER_NAME = [Level.DIFFERENT, Level.SLIGHTLY_ALIKE, Level.ONE_WORD_REPLACED]
RANKS = ("largest", "second", "third")
LEVELS = np.arange(len(Level))


def match_weights(statistics: MatchStatistics, pairs: Comparisons) -> Floats:
    """Fields by pairs, in nats. A blank weighs nothing."""
    return pairs.surprisal + _by_level(_log(statistics.m), pairs.level)


def pair_features(fields: Sequence[Field], statistics: MatchStatistics, pairs: Comparisons) -> dict[str, Floats]:
    row = dict(zip(ROW_MEASURES, pairs.row, strict=True))
    row["unusual cosine"] = -_log(statistics.cosines.cumsum())[cosine_bin(pairs)]
    row["tidiness"] = np.full(len(pairs), np.float32(-np.log(statistics.slips)))
    return (
        row | _agreement(fields, statistics, pairs) | _conflict(fields, statistics, pairs) | _prior(statistics, pairs)
    )


def _agreement(fields: Sequence[Field], statistics: MatchStatistics, pairs: Comparisons) -> dict[str, Floats]:
    rarest = np.float32(np.log(statistics.sizes.sum() + UNSEEN_RECORDS))
    signed = match_weights(statistics, pairs)
    weights = signed.clip(0)
    others = np.log(statistics.sizes + UNSEEN_RECORDS, dtype=np.float32)[pairs.sources].max(axis=0)
    across_columns = pairs.row[ROW_MEASURES.index("shared across columns")]
    entropy = np.array([field.entropy for field in fields], np.float32) / rarest
    filled = pairs.level != Level.BLANK
    compared = entropy @ filled
    names = _with_role(fields, "name")
    emails = _with_role(fields, "email")
    as_key = np.interp([fields[each].unrepeated for each in names], (0.85, 1), (0, 1)).astype(np.float32)
    same_key = (as_key[:, None] * (pairs.level[names] == Level.EQUAL)).max(axis=0, initial=0)
    contrast = _by_level(_log(statistics.m) - _log(statistics.near_misses), pairs.level)
    return {
        **_ranked("agreement", np.vstack([weights / rarest, across_columns]), 3),
        **_ranked("surprisal", pairs.surprisal / rarest, 3),
        "total match weight": (signed.sum(axis=0) + across_columns * rarest - others).clip(-8, 4),
        "share that differs": entropy @ (filled & (pairs.level <= Level.SLIGHTLY_ALIKE)) / (compared + 0.2),
        "mean similarity": (entropy @ pairs.similarity + 0.2 * pairs.row[0]) / (compared + 0.2),
        "compared": np.log1p(compared),
        "name agreement": weights[names].max(axis=0, initial=0) / rarest,
        "identifier agreement": weights[_with_role(fields, "identifier")].max(axis=0, initial=0) / rarest,
        "contact agreement": weights[_with_role(fields, *CONTACTS)].max(axis=0, initial=0) / rarest,
        "email agreement": (weights * (pairs.level == Level.EQUAL))[emails].max(axis=0, initial=0) / rarest,
        "name that no source repeats": same_key * (pairs.sources[0] != pairs.sources[1]),
        "name blank": (~filled[names].any(axis=0) & bool(len(names))).astype(np.float32),
        "unlike near misses": contrast.clip(0).sum(axis=0),
        "like near misses": -contrast.clip(None, 0).sum(axis=0),
    }


def _conflict(fields: Sequence[Field], statistics: MatchStatistics, pairs: Comparisons) -> dict[str, Floats]:
    """A field's conflict is minus the log of the share of matches that agree as badly, or worse."""
    conflict = -_log(statistics.m.cumsum(axis=1))
    names = _with_role(fields, "name")
    rarity = -_log(statistics.m)
    variants = np.log1p(10 * np.minimum(statistics.variants, 2))[:, None]
    is_any = np.ones_like(conflict)

    def worst(table: Floats, levels: Sequence[int], among: Ints) -> Floats:
        is_counted = np.bincount(levels, minlength=len(LEVELS)) > 0
        return _by_level((table * is_counted)[among], pairs.level[among]).max(axis=0, initial=0)

    unlike = range(Level.DIFFERENT, Level.CODE_ADDED)
    unequal = range(Level.DIFFERENT, Level.SWAPPED)
    other_name = worst(is_any, OTHER_NAME, names)
    other_code = worst(is_any, [Level.ONE_CODE_REPLACED, Level.ONE_DIGIT_OFF], names)
    other_part = worst(is_any, [Level.ONE_WORD_REPLACED], _with_role(fields, "identifier"))
    other_code = np.maximum(other_code, other_part)  # as in the article numbers of two sizes
    other_birth = worst(is_any, range(Level.DIFFERENT, Level.VERY_ALIKE), _with_role(fields, "birth"))
    identifiers = _with_role(fields, "identifier", "serial")
    filled = pairs.level[names] != Level.BLANK
    tidiness = np.float32(-np.log(statistics.slips))
    return {
        **_ranked("conflict", _by_level(conflict, pairs.level), 2),
        "name conflict": worst(conflict, unlike, names),
        "name differs": worst(is_any, unlike, names),
        "name distance": (filled * (1 - pairs.similarity[names])).max(axis=0, initial=0),
        "sign of a relative": np.maximum.reduce([other_name, other_code, other_birth]),
        "other name": other_name,
        "other name conflict": worst(conflict, OTHER_NAME, names),
        "other name, tidy": other_name * tidiness,
        "other code in name": other_code,
        "other code in name, tidy": other_code * tidiness,
        "other birth": other_birth,
        "other birth, tidy": other_birth * tidiness,
        "code in name conflict": worst(rarity, OTHER_CODE, names),
        "birth conflict": worst(conflict, unlike, _with_role(fields, "birth")),
        "variant conflict": worst(variants, range(Level.DIFFERENT, Level.CONTAINED), np.arange(len(fields))),
        "date differs": worst(is_any, range(Level.DIFFERENT, Level.VERY_ALIKE), _with_role(fields, "date")),
        "date conflict": worst(conflict, unlike, _with_role(fields, "date")),
        "identifier conflict": worst(conflict, unequal, identifiers),
    }


def _prior(statistics: MatchStatistics, pairs: Comparisons) -> dict[str, Floats]:
    sizes = statistics.sizes
    within = np.eye(len(sizes))
    partnered = np.maximum(statistics.partnered, statistics.partnered.T)
    group_size = np.maximum(statistics.partners / statistics.partnered.clip(1e-9), 1)
    tables = {
        "share with a partner": logit(partnered.clip(0.005, 0.98)),
        "partners": np.log(np.maximum(group_size, group_size.T)),
        "records": np.log(np.maximum.outer(sizes, sizes) + UNSEEN_RECORDS).clip(None, np.log(30_000)),
        "one source": within,
        "one of several sources": within * (len(sizes) > 1),
    }
    between = pairs.sources[0] * len(sizes) + pairs.sources[1]
    features = {name: table.astype(np.float32).take(between) for name, table in tables.items()}
    # A pair that shares a rare value is in no large group, however large the table's other groups are.
    holders = np.float32(np.log(sizes.sum() + UNSEEN_RECORDS)) - pairs.surprisal.max(axis=0, initial=0)
    return features | {"partners": np.minimum(features["partners"], holders + 1)}


def _ranked(name: str, values: Floats, count: int) -> dict[str, Floats]:
    """The largest few of each pair's values, and the log of the rest."""
    largest = np.zeros((count, values.shape[1]), np.float32)
    for moving in values:
        for held in largest:
            smaller = np.minimum(held, moving)
            np.maximum(held, moving, out=held)
            moving = smaller
    rest = np.log1p((values.sum(axis=0) - largest.sum(axis=0)).clip(0))
    return {f"{rank} {name}": row for rank, row in zip(RANKS, largest, strict=False)} | {f"other {name}": rest}


def _by_level(table: Floats, levels: Ints) -> Floats:
    """From a table of fields by levels, each pair's entry for each field."""
    found = np.empty(levels.shape, np.float32)
    for entries, level, row in zip(table.astype(np.float32), levels, found, strict=True):
        entries.take(level, out=row, mode="clip")
    return found


def _log(shares: Floats) -> Floats:
    """0 for the blank level, which has no share. No level counts as rarer than one in a thousand."""
    return np.where(shares > 0, np.log(np.maximum(shares, 1e-3)), 0).astype(np.float32)


def _with_role(fields: Sequence[Field], *roles: str) -> Ints:
    return np.flatnonzero([field.role in roles for field in fields])
