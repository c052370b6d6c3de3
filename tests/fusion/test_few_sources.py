"""With two or three sources, the column itself has to tell who is right."""

import random

import polars as pl
import pytest

import verifuse

FIRST = ["Alda", "Bram", "Celia", "Dario", "Elke", "Fenn", "Greta", "Hugo", "Ines", "Joris", "Kaja", "Mirel"]
LAST = ["Ambler", "Birtles", "Cragg", "Dunmore", "Everly", "Hartopp", "Jessop", "Lusby", "Mossop", "Rudkin"]
CITIES = ["Berlin", "Hamburg", "Munich", "Cologne", "Leipzig", "Dresden", "Bremen", "Hanover"]


def sources(**columns):
    """One frame a source, from its values of `v`. The keys count up from 0."""
    return {name: pl.DataFrame({"id": map(str, range(len(v))), "v": v}) for name, v in columns.items()}


def fused(**columns):
    return verifuse.fuse(sources(**columns), key="id")


def test_a_slip_loses_to_the_value_that_the_column_knows():
    rng = random.Random(0)
    truth = rng.choices(CITIES, k=300)

    def slipping(text):
        at = rng.randrange(1, len(text))
        return text[:at] + rng.choice("qxz") + text[at + 1 :] if rng.random() < 0.1 else text

    result = fused(a=list(map(slipping, truth)), b=list(map(slipping, truth)))
    assert sum(got != true for got, true in zip(result.table["v"], truth, strict=True)) <= 6


def test_a_number_of_the_wrong_size_loses():
    rng = random.Random(0)
    truth = [str(rng.randrange(10**9, 10**10)) for _ in range(100)]
    scaled = [f"{int(text) / 1e9:.2f}" for text in truth]
    result = fused(a=scaled[:5] + truth[5:], b=truth[:5] + scaled[5:10] + truth[10:])
    assert result.table["v"].to_list() == truth


@pytest.mark.parametrize(
    ("short", "long"), [("47.3636", "47.3636016846"), ("-22.81", "-22.8099994659"), ("24400000000", "24412000000")]
)
def test_a_rounded_number_agrees_with_its_longer_form(settle, short, long):
    for cell in (settle(short, long), settle(long, short), settle(short, short, long), settle(short, long, "9.5")):
        assert (cell["value"], cell["tie"]) == (long, False)
    assert settle(short, long)["confidence"] == settle(long, long)["confidence"]


@pytest.mark.parametrize("values", [("2", "2.4"), ("1990", "1994"), ("47.36", "47.3711"), ("3.14", "3.141", "3.139")])
def test_other_near_numbers_stay_rivals(values):
    result = fused(**{f"s{n}": [value] for n, value in enumerate(values)})
    assert result.rivals(result.cells).height == len(values)


def test_a_source_that_writes_cents_elsewhere_has_not_rounded():
    result = fused(a=["199", "12.49"], b=["198.99", "12.49"])
    assert result.rivals(result.cells.head(1)).height == 2


def test_a_checked_number_is_kept_as_it_was_typed(checks):
    given = sources(a=["47.3636"], b=["47.3636016846"])
    assert verifuse.fuse(given, key="id", checked=checks(("0", "v", "47.3636"))).table["v"][0] == "47.3636"


def people(swapped):
    rows = [(str(n), FIRST[n % 12], LAST[n // 12]) for n in range(120)]
    turned = [(key, last, first) if int(key) in swapped else (key, first, last) for key, first, last in rows]
    return pl.DataFrame(turned, ["id", "first", "last"], orient="row")


def test_swapped_fields_follow_their_columns():
    result = verifuse.fuse({"a": people(range(0, 120, 11)), "b": people(range(5, 120, 11))}, key="id")
    assert result.table.rows() == people(()).rows()


@pytest.mark.parametrize("names", [("Ada", "Byron"), ("Byron", "Ada")])
def test_swapped_fields_are_never_fused_to_one_name_twice(fuse, names):
    result = fuse("by,id,first,last", "a,1,{},{}".format(*names), "b,1,{1},{0}".format(*names))
    assert sorted(result.table.row(0)[1:]) == ["Ada", "Byron"]
    assert result.cells["tie"].all()


def test_a_check_on_one_swapped_field_settles_the_other(fuse, checks):
    claims = ("by,id,first,last", "a,1,Ada,Byron", "b,1,Byron,Ada", "c,1,Byron,Ada")
    assert fuse(*claims, checked=checks(("1", "first", "Ada"))).table.rows() == [("1", "Ada", "Byron")]


def test_a_name_that_a_record_gives_twice_may_stay(fuse):
    rows = [f"{by},{n},{FIRST[n % 12]},{LAST[n // 12]}" for by in "ab" for n in range(60)]
    twice = ["a,x,Ada,Byron", "b,x,Byron,Ada", "a,y,Lee,Lee", "b,y,Lee,Lee", "c,y,Lee,Leigh"]
    assert fuse("by,id,first,last", *rows, *twice).table.row(-1) == ("y", "Lee", "Lee")


def test_a_source_that_contradicts_itself_loses_disputes_elsewhere(fuse):
    rows = [f"careful,{n},z{n % 5},town{n % 5}," for n in range(40)]
    rows += [f"sloppy,{n},z{n % 5 + 5},town{n % 15}," for n in range(40, 80)]
    disputes = [[f"careful,x,,,{one}", f"sloppy,x,,,{other}"] for one, other in ("pq", "qp")]
    chosen = [fuse("by,id,zip,town,v", *rows, *each, rule="zip -> town", force_rules=True) for each in disputes]
    assert [result.table["v"][-1] for result in chosen] == ["p", "q"]


def test_ids_whose_case_is_information_stay_apart(fuse):
    rows = ["a,001A01aBcDe,Acme", "a,001A01xYzQr,Initech", "b,001A01aBcDE,Globex", "b,001A01xYzQr,Initech"]
    assert fuse("by,id,v", *rows).table["v"].sort().to_list() == ["Acme", "Globex", "Initech"]


def test_a_source_that_has_lost_all_case_still_finds_such_ids(fuse):
    rows = ["a,k3aBcDe,Acme", "a,k3xYzQr,Initech", "b,K3ABCDE,Acme", "b,K3XYZQR,Initech"]
    assert fuse("by,id,v", *rows).table.rows() == [("k3aBcDe", "Acme"), ("k3xYzQr", "Initech")]


def test_case_in_names_and_addresses_is_no_information(fuse):
    rows = ["a,iPhone13,1", "b,IPhone13,1", "a,Ann.Lee@x.org,2", "b,Ann.lee@x.org,2", "a,eBay,3", "b,Ebay,3"]
    assert fuse("by,id,v", *rows).table.height == 3


@pytest.mark.parametrize("column", ["first", "last"])
def test_a_policy_on_one_swapped_field_settles_the_other(fuse, column):
    claims = ("by,id,first,last", "a,1,Ada,Byron", "b,1,Byron,Ada", "c,1,Byron,Ada")
    assert fuse(*claims, policy={column: "priority:a"}).table.rows() == [("1", "Ada", "Byron")]


def test_the_longer_number_is_written_also_where_it_needs_rewriting():
    result = fused(a=["1.25", "3.14"], b=["1,25", "3,141593"], c=["1.25", "3.14"])
    assert result.table["v"].to_list() == ["1.25", "3.141593"]
