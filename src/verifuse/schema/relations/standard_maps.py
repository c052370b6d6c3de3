"""Value maps from a standard: where columns name entries of one list, each entry is written in one way.

That way is the reference column's commonest spelling of the entry, in the style that it mostly has. An entry that the
reference lacks is written as the standard has it in that style.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rapidfuzz import fuzz, utils

from verifuse.schema.relations import standard_codes
from verifuse.schema.relations.columns import LinkedColumns, SourceColumn
from verifuse.schema.relations.parameters import PARAMETERS
from verifuse.schema.relations.standard_codes import Forms, Standard
from verifuse.schema.relations.value_maps import ValueMap, is_contradicted

CODE = re.compile(r"(?:[A-Z]{2}-)?[A-Z]{2,3}|[a-z]{2,3}")


def standard_maps(columns: Sequence[SourceColumn], linked: LinkedColumns) -> dict[SourceColumn, ValueMap]:
    """By the first standard that changes a value. The first column is the reference."""
    reference = columns[0]
    for listed in _standards(columns):
        followers = [column for column in columns if _follows(column, listed)]
        if not followers or not _is_meant(listed, [*followers, reference]):
            continue
        standard = {**_aliases(followers, listed, linked), **listed}
        is_followed = reference in followers
        spellings = _spellings(reference, standard, complete=is_followed)
        maps = {}
        for column in followers:
            found = {text: spellings[standard[text]] for text in column.sample if standard.get(text) in spellings}
            is_borne_out = is_followed or (len(found) > 1 and 2 * len(found) > len(column.sample))
            named = [
                (text, spellings.get(standard.get(word, ()), word)) for text, word in linked.filled(column, reference)
            ]
            changed = {text: word for text, word in found.items() if text != word}
            if changed and is_borne_out and not is_contradicted(found, named):
                maps[column] = changed | _codes_like_markers(column, reference, standard, spellings)
        if maps:
            return maps
    return {}


def _standards(columns: Sequence[SourceColumn]) -> Iterator[Standard]:
    """The cheapest first. A costly list is read only if the values give a reason."""
    listed = [column for column in columns if column.has_few_values]
    texts = dict.fromkeys(text for column in listed for text in column.sample)
    yield from standard_codes.everyday_codes(texts)
    if all(column.is_numeric for column in listed):
        return
    codes = sum(bool(CODE.fullmatch(text)) for text in texts)
    has_codes = codes >= PARAMETERS.least_codes * len(texts)
    if has_codes:
        texts |= dict.fromkeys(columns[0].vocabulary)
    texts |= dict.fromkeys(text for column in listed for text in column.markers if CODE.fullmatch(text))
    english = standard_codes.countries(texts, translated=False)
    has_other_names = len(english) < len(texts) and any(_follows(column, english) for column in listed)
    yield standard_codes.countries(texts, translated=True) if has_other_names else english
    if has_codes and len(texts) - codes >= PARAMETERS.least_codes * codes:
        yield from standard_codes.iso_lists(texts)


def _follows(column: SourceColumn, standard: Standard) -> bool:
    """Whether most of a column's cells, and of its distinct values, name an entry."""
    if not column.has_few_values:
        return False
    counts = [count for text, count in column.sample.items() if text in standard]
    return sum(counts) >= PARAMETERS.most * sum(column.sample.values()) and 2 * len(counts) > len(column.sample)


def _is_meant(standard: Standard, columns: Sequence[SourceColumn]) -> bool:
    """Whether two entries are named, or one is written in two ways. `CA, GA, Georgia` are not three countries."""
    texts = {text for column in columns for text in column.vocabulary if text in standard}
    named = {standard[text] for text in texts if _style(text, standard[text]) == 0}
    return len(named) > 1 or len({standard[text] for text in texts}) < len(texts)


def _aliases(followers: Sequence[SourceColumn], standard: Standard, linked: LinkedColumns) -> Standard:
    """Unlisted texts that linked rows pair with one entry of a like name, which their column otherwise lacks."""
    aliases = {}
    for column in (column for column in followers if not standard.keys() >= column.sample.keys()):
        partners = defaultdict[str, list[Forms]](list)
        for other in followers[: PARAMETERS.partners + 1]:
            for text, word in linked.filled(column, other):
                if text not in standard and word in standard:
                    partners[text].append(standard[word])
        names = Counter(standard[text] for text in column.sample if text in standard)
        names.update(entry for entries in partners.values() for entry in set(entries))
        for text, entries in partners.items():
            is_shown = len(entries) >= min(PARAMETERS.least_rows, column.sample.get(text, 1))
            if is_shown and len(set(entries)) == names[entries[0]] == 1 and _may_name(text, entries[0], standard):
                aliases[text] = entries[0]
    return aliases


def _may_name(text: str, entry: Forms, standard: Standard) -> bool:
    """`Wales` goes with the United Kingdom and `Chad, Niger` with Chad, but neither is a name for it."""
    is_list = any(item.strip() in standard for item in re.split("[,;|/]", text))
    likeness = fuzz.partial_ratio(text, entry[0], processor=utils.default_process)
    return not is_list and not CODE.fullmatch(text) and likeness >= PARAMETERS.same_text


def _codes_like_markers(
    column: SourceColumn, reference: SourceColumn, standard: Standard, spellings: Mapping[Forms, str]
) -> ValueMap:
    """`NA` among two-letter codes is Namibia, if the reference has Namibia about as often."""
    found = {}
    for marker in (marker for marker in column.markers if marker in standard):
        word = spellings.get(standard[marker], marker)
        expected = reference.vocabulary.get(word, 0) / reference.cells.count() * column.cells.count()
        is_like_the_others = column.share(f"^.{{{len(marker)}}}$") >= PARAMETERS.most
        if is_like_the_others and column.markers[marker] <= PARAMETERS.marker_excess * expected:
            found[marker] = word
    return found


def _spellings(reference: SourceColumn, standard: Standard, *, complete: bool) -> dict[Forms, str]:
    """One text for each entry that the reference has; if `complete`, for the others too."""
    styles = {text: _style(text, standard[text]) for text in reference.vocabulary if text in standard}
    uses = Counter[int]()
    for text, style in styles.items():
        uses[style] += reference.vocabulary[text]
    usual = min(uses, key=lambda style: (-uses[style], style), default=0)
    own = {standard[text]: text for text in reversed(styles) if styles[text] == usual}
    return {forms: forms[usual] for forms in standard.values() if complete} | own


def _style(text: str, forms: Forms) -> int:
    """The place of the form that a text is. Any other text is a name, unless it is as short as a code: `UK`."""
    folded = [form.casefold() for form in forms]
    if text.casefold() in folded:
        return folded.index(text.casefold())
    letters = sum(map(str.isalpha, text))
    return next((place for place, form in enumerate(forms) if place and len(form) == letters), 0)
