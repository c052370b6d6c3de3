"""Whether a sample of a column holds dates or times."""

import string
from functools import lru_cache

from verifuse.values.kinds.base import TextSample
from verifuse.values.moments.fields import NONE, Moments, ShapedTexts
from verifuse.values.moments.serials import are_serials, written_out
from verifuse.values.parameters import PARAMETERS

POSIX_EARLIEST = 1969
"""Two digits stand for a year from this one on, where nothing shows better."""

_PERHAPS = (
    r"[0-9][-/:年년] ?[0-9]|[0-9]\.[0-9]+\. ?[0-9]|[0-9] ?[apAP]\.?[mM]|^[0-9]{1,2}h[0-9]{2}$"
    r"|[^0-9 ][ ,-]+(?:1[5-9]|20)[0-9]{2}(?:$|[ ,])|(?i-u:\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"
)
_COMPACT = "^(?:1[89]|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])$"


@lru_cache(maxsize=1)
def sampled_moments(sample: TextSample) -> tuple[Moments, bool]:
    """With whether it has day numbers, which are then written out."""
    moments = Moments.of(ShapedTexts.of(sample.distinct), day_first=False, earliest=POSIX_EARLIEST)
    if moments.found.all():
        return moments, False
    if not are_serials(sample.distinct, [moments, Moments.of(moments.shaped, day_first=True, earliest=POSIX_EARLIEST)]):
        return moments, False
    return Moments.of(ShapedTexts.of(written_out(sample.distinct)), day_first=False, earliest=POSIX_EARLIEST), True


def has_moments(sample: TextSample) -> bool:
    """Most texts must be moments, and many more than a year. Bare digits must nearly all be dates."""
    if sample.are_plain_numbers:
        return len("YYYYMMDD") in map(len, sample.counts) and sample.share(_COMPACT) > PARAMETERS.nearly_all
    if not sample.has(string.digits) or sample.share(f"{_PERHAPS}|{_COMPACT}") < PARAMETERS.some:
        return False
    moments, _ = sampled_moments(sample)
    shaped = moments.shaped
    is_version = shaped.flags(lambda shape: shape.part("date") in ("9.9.99", "9.99.99"))
    is_phrase = shaped.flags(lambda shape: shape.remark and "clock" not in shape.spans)
    is_plain = moments.possible & ~is_version & ~is_phrase
    is_more_than_a_year = (moments.seconds != NONE) | ((moments.year != NONE) & (moments.month != NONE))
    if sample.share(is_plain & is_more_than_a_year) < 1 - PARAMETERS.most:
        return False
    return sample.share(is_plain | (moments.found & is_more_than_a_year & ~is_version)) >= PARAMETERS.most
