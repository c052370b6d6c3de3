"""The exports of labelling platforms, as tables with one answer a row.

A platform is a module with `NAME`, `recognises` and `responses`, listed in `PLATFORMS`.
"""

from collections.abc import Collection, Iterator
from typing import Protocol

from verifuse.errors import VerifuseError
from verifuse.formats.platforms import argilla, mechanical_turk, toloka
from verifuse.formats.platforms.label_studio import exports as label_studio
from verifuse.formats.platforms.label_studio.installs import align_exports
from verifuse.formats.platforms.responses import Response, answer_table
from verifuse.tables import Inputs, Note, Table, read_all
from verifuse.tables.contents import Objects


class Platform(Protocol):
    NAME: str

    def recognises(self, fields: Collection[str]) -> bool:
        """Whether rows with these fields are an export of this platform."""

    def responses(self, export: Objects) -> Iterator[Response | Note]:
        """Each answer in the export, and notes on what had to be decided."""


PLATFORMS: tuple[Platform, ...] = (label_studio, argilla, toloka, mechanical_turk)


def read_answers(given: Inputs, name: str) -> list[Table]:
    """Files of answers or checks, as `read_all` gives them, among which there may be platforms' exports."""
    return align_exports(read_all(given, name, convert=_answers_in))


def read_answers_and_checks(answers: Inputs, checked: Inputs) -> tuple[list[Table], list[Table]]:
    """The same for both kinds of file, whose exports may be about the same tasks."""
    said = read_all(answers, "answers", convert=_answers_in)
    tables = align_exports([*said, *read_all(checked, "checked", convert=_answers_in)])
    return tables[: len(said)], tables[len(said) :]


def _answers_in(export: Objects) -> Table | None:
    platform = next((platform for platform in PLATFORMS if platform.recognises(export.fields)), None)
    if platform is None:
        return None
    try:
        found = list(platform.responses(export))
        table = answer_table([each for each in found if isinstance(each, Response)], export, platform.NAME)
        return table.noting(*(each for each in found if isinstance(each, Note)))
    except (AttributeError, LookupError, TypeError, ValueError):
        raise VerifuseError(
            f"{export.origin} starts like an export of {platform.NAME}, but is none. Export it again."
        ) from None
