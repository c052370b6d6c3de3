"""What must hold of any input, judged by plain Python that shares nothing with the product."""

from contextlib import suppress

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import verifuse

COLUMNS, VALUES = "abcd", "xyz"
value = st.sampled_from(VALUES)
cells = st.tuples(*[st.sampled_from([*VALUES, None])] * len(COLUMNS))
claim_rows = st.lists(st.tuples(st.sampled_from("pqr"), st.sampled_from("123456"), cells), min_size=1, max_size=14)


@st.composite
def rules(draw):
    """The left side as {column: its condition or None}, the right column, and its constant or None."""
    right, *left = draw(st.permutations(COLUMNS))[: draw(st.sampled_from([2, 2, 3]))]
    if draw(st.sampled_from([False, False, False, True])):
        return {column: draw(value) for column in left}, right, draw(value)
    return {column: draw(st.sampled_from([None, None, None, *VALUES])) for column in left}, right, None


rule_sets = st.lists(rules(), min_size=1, max_size=5)


def written(rule_set):
    def term(column, constant):
        return f"{column} = {constant}" if constant else column

    return [f"{', '.join(map(term, left, left.values()))} -> {term(right, fact)}" for left, right, fact in rule_set]


def obeys(rows, rule_set):
    for left, right, fact in rule_set:
        seen = {}
        for row in rows:
            if row[right] and all(row[column] and want in (None, row[column]) for column, want in left.items()):
                expected = fact or seen.setdefault(tuple(row[column] for column in left), row[right])
                if row[right] != expected:
                    return False
    return True


def contradict(rule, other):
    """Two facts about one column, of which one applies wherever the other does."""
    nested = rule[0].items() <= other[0].items() or other[0].items() <= rule[0].items()
    return nested and rule[1] == other[1] and len({rule[2], other[2]} - {None}) == 2


@st.composite
def problems(draw):
    """Claims, rules, and checks. The rules and the checks can all hold, since one full table obeys them, and
    some source claims its rows for the checked keys."""
    claims = pl.DataFrame(
        [(source, key, *row) for source, key, row in draw(claim_rows)],
        dict.fromkeys(["by", "id", *COLUMNS], pl.String),
        orient="row",
    )
    patterns = draw(st.lists(st.fixed_dictionaries(dict.fromkeys(COLUMNS, value)), min_size=1, max_size=3))
    truth = {key: draw(st.sampled_from(patterns)) for key in sorted(set(claims["id"]))}
    rule_set = []
    for rule in draw(rule_sets):
        if obeys(patterns, [rule]) and not any(contradict(rule, other) for other in rule_set):
            rule_set.append(rule)
    places = draw(st.lists(st.tuples(st.sampled_from(list(truth)), st.sampled_from(COLUMNS)), unique=True, max_size=5))
    witnesses = [{"by": "r", "id": key, **truth[key]} for key, _ in places]
    claims = pl.concat([claims, pl.DataFrame(witnesses, claims.schema)])
    return claims, rule_set, [(key, column, truth[key][column]) for key, column in places]


def assert_nothing_is_invented(table, claims, rule_set, checked=()):
    for column in COLUMNS:
        stated = {fact for _, right, fact in rule_set if right == column}
        assert set(table[column]) <= {None, *claims[column], *stated, *(v for _, c, v in checked if c == column)}


@settings(max_examples=30)
@given(problems())
def test_a_fused_table_obeys_the_rules_and_the_checks(fuse, checks, problem):
    claims, rule_set, checked = problem
    result = fuse(claims, rule=written(rule_set), checked=checks(*checked) if checked else None, force_rules=True)
    rows = {row["id"]: row for row in result.table.to_dicts()}
    assert rows.keys() == set(claims["id"])
    assert obeys(rows.values(), rule_set)
    assert all(rows[key][column] == true for key, column, true in checked)
    assert all(rows[key][column] == said for key, column, said in result.cells.select("key", "column", "value").rows())
    assert all(0 <= confidence <= 1 for confidence in result.cells["confidence"])
    assert_nothing_is_invented(result.table, claims, rule_set, checked)


@settings(max_examples=12)
@given(problems(), rule_sets)
def test_any_rules_are_obeyed_or_refused(fuse, problem, rule_set):
    with suppress(verifuse.VerifuseError):
        assert obeys(fuse(problem[0], rule=written(rule_set), force_rules=True).table.to_dicts(), rule_set)


@settings(max_examples=15)
@given(problems().filter(lambda problem: problem[1]))
def test_a_repair_obeys_the_rules_and_lists_just_its_changes(problem):
    claims, rule_set, _ = problem
    result = verifuse.repair(claims, rule=written(rule_set))
    assert obeys(result.table.to_dicts(), rule_set)
    assert_nothing_is_invented(result.table, claims, rule_set)
    replayed = claims.to_dicts()
    for row, column, old, new in result.changes.select("row", "column", "old", "new").rows():
        assert replayed[row - 1][column] == old != new
        replayed[row - 1][column] = new
    assert replayed == result.table.to_dicts()
    if obeys(claims.to_dicts(), rule_set):
        assert result.changes["old"].count() == 0


@settings(max_examples=8)
@given(problems(), st.integers(0, 99))
def test_the_order_of_rows_files_rules_and_checks_changes_nothing(checks, problem, seed):
    def run(claims, rule_set, checked):
        files = {source: rows for (source,), rows in claims.group_by("by", maintain_order=True)}
        options = {"rule": written(rule_set), "checked": checks(*checked) if checked else None}
        result = verifuse.fuse(files, key="id", source="by", force_rules=True, ask=3, **options)
        return {name: table.drop("reason", strict=False).rows() for name, table in result.tables().items()}

    claims, rule_set, checked = problem
    shuffled = claims.sample(fraction=1, shuffle=True, seed=seed)
    assert run(claims, rule_set, checked) == run(shuffled, rule_set[::-1], checked[::-1])


@settings(max_examples=8)
@given(problems().filter(lambda problem: problem[1]))
def test_the_order_of_rows_changes_no_repair(problem):
    claims, rule_set, _ = problem
    forward, backward = (verifuse.repair(rows, rule=written(rule_set)).table for rows in (claims, claims.reverse()))
    assert forward.rows() == backward.reverse().rows()
