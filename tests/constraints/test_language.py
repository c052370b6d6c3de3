import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifuse import VerifuseError
from verifuse.constraints import Rule, parse, read_rules
from verifuse.tables import read

HEADERS = ["cpu", "cores", "frequency", "8:00-9:00", "a.b", "unit price", "select"]
column = read(pl.DataFrame(dict.fromkeys(HEADERS, "x"))).column


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ("cpu -> cores, frequency  # why", [Rule(("cpu",), "cores"), Rule(("cpu",), "frequency")]),
        ("cpu = Kirin935, cores->frequency", [Rule(("cpu", "cores"), "frequency", {"cpu": "Kirin935"})]),
        ("CPU = 'Dragon 801' → Cores = 4", [Rule(("cpu",), "cores", {"cpu": "Dragon 801"}, "4")]),
        ('"8:00-9:00", "a.b", “unit price” -> select', [Rule(("8:00-9:00", "a.b", "unit price"), "select")]),
        ('cpu = C# -> cores = "1,5 ""x"" #2"', [Rule(("cpu",), "cores", {"cpu": "C#"}, '1,5 "x" #2')]),
        ("  # only a comment", []),
    ],
)
def test_the_language(line, rules):
    assert parse(line, resolve_column=column) == rules


def test_every_fault_is_reported_at_once(write):
    lines = [
        "cpu -> cores",
        "cpu cores",
        "cpu -> speed, size",
        "-> cpu",
        'cpu = "x -> cores',
        "cpu = -> a.b",
        "cpu -> CPU",
    ]
    with pytest.raises(VerifuseError) as caught:
        read_rules(write("rules.txt", "\n".join(lines)), ["cpu = 1 = 2 -> cores"], column)
    faults = ["7 rules", "line 2", "one arrow", "'speed'", "'size'", "missing on the left", "never closed"]
    for fault in [*faults, "value is missing", "appears twice", "--rule: cpu = 1 = 2"]:
        assert fault in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_rules_file_in_any_encoding(tmp_path, encoding):
    (path := tmp_path / "rules.txt").write_bytes("# Größe\r\n\r\ncpu = Café -> cores\r\n".encode(encoding))
    (rule,) = read_rules(path, "cpu = Café -> cores", column)
    assert rule.cited == f"'cpu = Café -> cores' ({path}, line 3)"


def test_too_many_rules_are_refused():
    with pytest.raises(VerifuseError, match="limit of 10,000"):
        read_rules(None, [f"a = {n} -> b" for n in range(10_001)], str)


words = st.text(st.characters(exclude_characters="\r\n") | st.sampled_from("\"'#,=->“ "), min_size=1).filter(str.strip)


@given(st.dictionaries(words, st.none() | words, min_size=2, max_size=4))
def test_a_rule_parses_back_from_its_text(terms):
    *left, right = terms
    rule = Rule(tuple(left), right, {name: terms[name] for name in left if terms[name]}, terms[right])
    assert read_rules(None, str(rule), str) == [rule]


@given(st.lists(st.sampled_from(["a", "b", "->", ",", "=", '"', "'", "#", " ", "“", "”", "\n"]) | st.text(max_size=2)))
def test_any_text_gives_rules_or_our_error(pieces):
    try:
        rules = read_rules(None, "".join(pieces), str)
    except VerifuseError as error:
        assert "--rule" in str(error)
    else:
        assert all(rule.left and rule.right not in rule.left for rule in rules)
