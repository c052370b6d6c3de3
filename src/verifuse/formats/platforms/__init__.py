"""The exports of labelling platforms, as tables with one answer a row.

A platform is a module with `NAME`, `recognises` and `responses`, listed in `PLATFORMS`.
"""

from collections.abc import Collection, Iterator
from typing import Protocol

from verifuse.errors import VerifuseError
from verifuse.formats.platforms import argilla, label_studio, mechanical_turk, toloka
from verifuse.formats.platforms.responses import Response, answer_table
from verifuse.tables import Inputs, Table, read_all
from verifuse.tables.contents import Objects


class Platform(Protocol):
    NAME: str

    def recognises(self, fields: Collection[str]) -> bool:
        """Whether rows with these fields are an export of this platform."""

    def responses(self, export: Objects) -> Iterator[Response]: ...


PLATFORMS: tuple[Platform, ...] = (label_studio, argilla, toloka, mechanical_turk)


def read_answers(given: Inputs, name: str) -> list[Table]:
    """Files of answers or checks, as `read_all` gives them, among which there may be platforms' exports."""
    return read_all(given, name, convert=_answers_in)


def _answers_in(export: Objects) -> Table | None:
    platform = next((platform for platform in PLATFORMS if platform.recognises(export.fields)), None)
    if platform is None:
        return None
    try:
        return answer_table(list(platform.responses(export)), export.origin, platform.NAME)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise VerifuseError(
            f"{export.origin} starts like an export of {platform.NAME}, but is none. Export it again."
        ) from None
