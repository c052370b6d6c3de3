"""Names match exactly first, and otherwise regardless of case and spacing. A user's column may have any name."""

import pytest

import verifuse

TWINS = "id,size,Size\nab,1,red\nAB,2,blue\n"


@pytest.mark.parametrize("command", ["merge", "repair", "rules"])
@pytest.mark.parametrize("column", ["key", "source", "value", "row"])
def test_a_column_may_have_one_of_our_names(job, command, column):
    result = job(column=column).run()
    if command == "rules":
        assert set(result.violations["found"]) == {"Ulm", "Hamburg", "Altona"}
    else:
        assert result.table.filter(name="Ann Lee")[column].to_list() == ["Dresden"]


def test_merge_keeps_apart_headers_and_keys_that_differ_in_case_alone(write):
    table = verifuse.merge([write("a.csv", TWINS), write("b.csv", TWINS)], key="ID").table
    assert sorted(table.select("id", "size", "Size").rows()) == [("AB", "2", "blue"), ("ab", "1", "red")]


def test_a_check_of_columns_finds_the_exact_name_first(write):
    checked = write("checked.csv", "left_source,left,right_source,right,label\nA,Size,b,Size,no\na,ID,b,Id,no\n")
    matches = verifuse.match([write("a.csv", TWINS), write("b.csv", TWINS)], checked=checked).matches
    assert set(matches.filter(probability=0).select("left", "right").rows()) == {("Size", "Size"), ("id", "id")}


@pytest.mark.parametrize("command", ["repair", "rules"])
def test_a_rule_finds_the_exact_name_first_and_refuses_an_ambiguous_one(command, write):
    file, run = write("a.csv", "id,size,Size\n1,S,red\n1,S,red\n1,S,blue\n"), getattr(verifuse, command)
    faults = "changes" if command == "repair" else "violations"
    assert [getattr(run(file, rule=rule), faults).height for rule in ("ID -> size", "ID -> Size")] == [0, 1]
    with pytest.raises(verifuse.VerifuseError, match="SIZE"):
        run(file, rule="id -> SIZE")


def test_explain_finds_the_exact_name_first(write):
    result = verifuse.fuse(write("a.csv", TWINS), key="id")
    assert result.explain("AB", "Size")["text"].to_list() == ["blue"]
    assert result.explain("ab", "size")["text"].to_list() == ["1"]
