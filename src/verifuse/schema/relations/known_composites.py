"""Composites that headers alone suggest, such as `name` beside `first name` and `last name`.

They serve where linked rows are too few to show more. `data/composites.txt` lists them.
"""

from collections.abc import Iterator, Sequence

from verifuse.schema.relations.columns import LinkedColumns, SourceColumn
from verifuse.schema.relations.composites import Composite
from verifuse.schema.relations.headers import HeaderComparer
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.transforms import template_names, template_separators
from verifuse.schema.word_lists import word_groups


def known_composites(linked: LinkedColumns, headers: HeaderComparer) -> Iterator[Composite]:
    """A whole such as `billing address` has the parts with the same further words, such as `billing city`."""
    words = {column: frozenset(headers.words(column.header)) for column in linked.columns}
    by_words = {(column.table, own): column for column, own in words.items()}
    for names, *pieces in word_groups("composites"):
        template = ", ".join(pieces)
        wanted = [frozenset(headers.words(name)) for name in template_names(template)]
        forms = [frozenset(headers.words(name)) for name in names.split("/")]
        for whole, own in words.items():
            form = max((form for form in forms if form <= own), key=len, default=None)
            if form is None or not _looks_like(whole, template):
                continue
            keys = [part | (own - form) for part in wanted]
            if (whole.table, keys[0]) in by_words:
                continue
            for table in linked.of_table:
                parts = [by_words.get((table, key)) for key in keys]
                if (table, own) not in by_words and (composite := _of_template(whole, parts, template, linked)):
                    yield composite


def _looks_like(whole: SourceColumn, template: str) -> bool:
    """Its texts have several words, and commas just if the template has."""
    has_commas = whole.share(",") >= PARAMETERS.most
    return whole.share(r"\w\W+\w") >= PARAMETERS.most and has_commas == ("," in template)


def _of_template(
    whole: SourceColumn, parts: Sequence[SourceColumn | None], template: str, linked: LinkedColumns
) -> Composite | None:
    """The first part and one more must be there, and linked rows must be too few to have shown otherwise."""
    *before, closing = template_separators(template)
    present = [(separator, part) for separator, part in zip(before, parts, strict=True) if part]
    if parts[0] is None or len(present) < 2 or len(linked.filled(whole, parts[0])) >= PARAMETERS.least_rows:
        return None
    return Composite(whole, [part for _, part in present], [*(separator for separator, _ in present), closing])
