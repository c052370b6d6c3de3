"""The format of one date or time, part by part. A template names its fields in braces: `{day}.{month}.{year}`."""

import re
from functools import lru_cache

import numpy as np

from verifuse.inference.arrays import Bools
from verifuse.values.moments.fields import Moments
from verifuse.values.moments.shapes import MOST_SHAPES, MomentShape

PLAIN_CLOCK = "{hour}:{minute}"


def padding(moments: Moments, whole: str) -> tuple[Bools, Bools]:
    """The texts that have a leading zero in their whole `date` or their `clock`, and those that could have one."""
    shaped = moments.shaped
    names = ("hour",) if whole == "clock" else ("month", "day", "first", "other")
    counts = shaped.flags(date_template if whole == "date" else clock_template)
    with_zero = np.logical_or.reduce([shaped.begins_with_zero(name) for name in names])
    without = shaped.flags(lambda shape: any(len(shape.part(name)) == 1 for name in names))
    return with_zero & counts, without & counts


def month_width(shape: MomentShape) -> str:
    """May is both."""
    if shape.month is None or shape.month.number == 5:
        return ""
    return "wide" if shape.month.wide else "abbreviated"


@lru_cache(maxsize=MOST_SHAPES)
def date_template(shape: MomentShape) -> str:
    """The template of a whole date, without the ending of an ordinal; empty for a part of one."""
    is_whole = "year" in shape.spans and ("day" in shape.spans or "first" in shape.spans)
    return re.sub(r"(?i)(?<=\{day\})(?:st|nd|rd|th|er)|'", "", shape.template("date")) if is_whole else ""


@lru_cache(maxsize=MOST_SHAPES)
def clock_template(shape: MomentShape) -> str:
    """The template of a time of day. One such as `6 pm` or `14h30` counts as the usual one with a colon."""
    template = shape.template("clock").replace("{fraction}", "")
    if not template or PLAIN_CLOCK in template:
        return template
    return PLAIN_CLOCK + " {half}" * ("half" in shape.spans)


@lru_cache(maxsize=MOST_SHAPES)
def joint_template(shape: MomentShape) -> str:
    if "date" not in shape.spans or "clock" not in shape.spans:
        return ""
    date = shape.spans["date"]
    clock = shape.spans["clock"][0], shape.spans.get("zone", shape.spans["clock"])[1]
    between = shape.text[min(date[1], clock[1]) : max(date[0], clock[0])]
    between = between if between in ("T", " ", ", ", " - ", " at ") else " "
    return f"{{date}}{between}{{clock}}" if date < clock else f"{{clock}}{between}{{date}}"


def half_words(word: str) -> tuple[str, str]:
    """Both halves of the day, written as one of them is."""
    if word[0].lower() not in "ap":
        return "AM", "PM"
    morning, afternoon = ("A", "P") if word[0].isupper() else ("a", "p")
    return morning + word[1:], afternoon + word[1:]
