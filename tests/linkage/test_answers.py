import polars as pl

import verifuse


def test_a_checked_no_parts_a_group_and_a_yes_joins_two(repeated, check):
    rows = {"a": repeated.drop("number")}
    first = verifuse.merge(rows)
    place = repeated.with_row_index("row", 1).group_by("number").agg("row").sort("number")["row"]
    one, other, *_ = place[0]
    parted = verifuse.merge(rows, checked=check(first, ("a", one), ("a", other), "no")).records["key"]
    assert parted[one - 1] != parted[other - 1]

    joined = verifuse.merge(rows, checked=check(first, ("a", one), ("a", place[1][0]), "yes")).records["key"]
    assert joined.gather([row - 1 for row in [*place[0], *place[1]]]).n_unique() == 1
    assert joined.n_unique() == 299


def test_a_no_holds_against_a_chain_of_yeses(table, check):
    rows = {"a": table("name", "Ann Lee", "Bo Ek", "Cy Oh")}
    first = verifuse.merge(rows)
    said = [((1, 2), "yes"), ((2, 3), "yes"), ((1, 3), "no")]
    checks = pl.concat(check(first, ("a", one), ("a", other), label) for (one, other), label in said)
    keys = verifuse.merge(rows, checked=checks).records["key"]
    assert keys[0] != keys[2]
    assert keys.n_unique() == 2


def test_answers_about_some_pairs_settle_others_like_them(people):
    homes = people.select("name", "born", street=pl.format("{} Road {}", "town", "number"), pay="pay")
    mistyped = homes[:60].with_columns(born=homes["born"][60:120])
    files = [homes, pl.concat([mistyped, homes[60:]])]
    first = verifuse.merge(files, ask=200)
    assert first.table.height > 340
    asked = first.questions.filter(pl.col("kind") == "records", pl.col("probability") < 0.5).head(12)
    assert verifuse.merge(files, checked=asked.with_columns(label=pl.lit("yes"))).table.height == 300


def test_right_answers_keep_a_right_result_and_are_not_asked_again(repeated, together):
    rows = repeated.drop("number")
    first = verifuse.merge(rows, ask=500)
    number = dict(zip(first.records["record"], repeated["number"], strict=True))
    asked = first.questions.filter(kind="records").head(40)
    same = asked["left"].replace_strict(number) == asked["right"].replace_strict(number)
    assert same.any()
    second = verifuse.merge(rows, checked=asked.with_columns(label=same), ask=500)
    assert together(second.records["key"]) == together(repeated["number"])
    assert second.questions.join(asked, on=["left", "right"]).is_empty()
