"""Two texts agree only when they are equal, or when their column shows their difference to be spelling."""

import polars as pl
import pytest

import verifuse
from verifuse import VerifuseError

ONCE = {
    "sign": ("Grade B-", "Grade B", ["Grade A"] * 4),
    "sign after a digit": ("HER2-", "HER2", ["ER+"] * 4),
    "star": ("A*", "A", ["B", "C", "B", "D"]),
    "host": ("my-site.org", "mysite.org", ["x.org"] * 4),
    "qualifier": ("before 2024-03-04", "after 2024-03-04", [f"2024-01-0{day}" for day in range(2, 6)]),
    "qualifier or none": ("ca. 2024-03-04", "2024-03-04", [f"2024-01-0{day}" for day in range(2, 6)]),
    "zone": ("2024-03-04 10:30 EST", "2024-03-04 10:30 PST", [f"2024-01-0{day} 09:00 EST" for day in range(2, 6)]),
    "zone or none": ("10:30 EST", "10:30", ["9:00", "9:15", "9:30", "9:45"]),
    "title": ("Mr J. Hale", "Mrs J. Hale", ["A. Ball", "A. Bell", "A. Bill", "A. Boll"]),
    "accent": ("Peña", "Pena", ["Roth", "Lind", "Ames", "Berg"]),
    "spacing": ("re-sign", "resign", ["stay", "leave", "stay", "move"]),
    "case of an id": ("aB3xK", "Ab3Xk", ["q7Lm2", "Zt9pa", "mm4Qe", "Ur8sd"]),
    "zero of a code": ("3.10", "3.1", ["3.9", "3.12", "3.8", "3.9"]),
    "currency": ("$10", "€10", ["$4", "$5", "$6", "$7"]),
    "who is who": ("John Smith; Mary Jones", "John Jones; Mary Smith", ["A. Ball", "A. Bell", "A. Bill", "A. Boll"]),
    "whose initial": ("J. Smith; K. Lee", "K. Smith; J. Lee", ["A. Ball", "A. Bell", "A. Bill", "A. Boll"]),
    "family name": ("James Martin", "Martin James", ["A. Ball", "A. Bell", "A. Bill", "A. Boll"]),
    "order of initials": ("J. P. Hale", "P. J. Hale", ["A. Ball", "A. Bell", "A. Bill", "A. Boll"]),
    "minus beside plus": ("-", "+", ["+", "-", "+", "-"]),
    "decade": ("1990s", "1990", ["1980s", "1970s", "1980s", "1960s"]),
    "case of a path": ("https://x.org/Ab", "https://x.org/ab", [f"https://x.org/{page}" for page in "cdef"]),
    "long duration": ("37:30", "8:00", ["7:45", "8:15", "9:00", "6:30"]),
    "seat": ("10C", "50F", ["12A", "14C", "3F", "7C"]),
    "area code": ("+49 30 1234567", "+49 40 1234567", [f"+49 30 765432{n}" for n in range(4)]),
}
OFTEN = {
    "accent": [("Müller", "Muller"), ("José", "Jose"), ("Peña", "Pena")],
    "spacing": [("KX-T4410B", "KXT4410B"), ("DSC-W55", "DSCW55"), ("MDR-EX15", "MDREX15")],
    "case of an id": [("AB12X", "ab12x"), ("QQ7L", "qq7l"), ("ZT9P", "zt9p")],
    "zone": [("10:30 EST", "10:30"), ("9:15 PST", "9:15"), ("8:05 CET", "8:05")],
    "remark": [("10:30 (planned)", "10:30"), ("9:15 (actual)", "9:15"), ("8:05 late", "8:05")],
    "title": [("Dr J. Hale", "J. Hale"), ("Mr A. Ball", "A. Ball"), ("Ms B. Bell", "B. Bell")],
    "role": [("J. Hale (editor)", "J. Hale"), ("A. Ball et al.", "A. Ball"), ("edited by B. Bell", "B. Bell")],
}
ALWAYS = [
    ("BERLIN", "Berlin"),
    ("Smith & Sons, Inc.", "smith and sons incorporated"),
    ("U.S.A.", "USA"),
    ("Kirin 935", "Kirin935"),
    ("Ann@Example.org", "ann@example.org"),
    ("2.50", "2.5"),
    ("2024-03-04 10:30 EST", "2024-03-04 07:30 PST"),
    ("9:40pDec 8", "Dec 8, 21:40"),
    ("+7 495 123 45 67", "8 (495) 123-45-67"),
    ("(212) 555-0134", "+1 212 555 0134"),
    ("Byron, Ada M.; Turing, Alan", "Alan Turing and Ada Byron"),
]


@pytest.mark.parametrize(("one", "other", "rest"), ONCE.values(), ids=ONCE)
def test_a_difference_without_support_is_a_dispute(fuse_column, disputed, one, other, rest):
    result = fuse_column([one, *rest], [other, *rest])
    assert disputed(result) == ["0"]
    assert result.cells["confidence"][0] < 0.9


@pytest.mark.parametrize("pairs", OFTEN.values(), ids=OFTEN)
def test_a_difference_that_the_column_shows_to_be_spelling_is_none(fuse_column, disputed, pairs):
    assert disputed(fuse_column(*zip(*pairs, strict=True))) == []


@pytest.mark.parametrize(("one", "other"), ALWAYS)
def test_plain_spellings_need_no_support(fuse_column, disputed, one, other):
    assert disputed(fuse_column([one], [other])) == []


@pytest.mark.parametrize(
    ("name", "one", "other"), [("title", "Mr C. Dunn", "Mrs C. Dunn"), ("zone", "7:00 EST", "7:00 PST")]
)
def test_what_may_be_left_out_still_cannot_differ(fuse_column, disputed, name, one, other):
    assert disputed(fuse_column(*zip(*OFTEN[name], (one, other), strict=True))) == ["3"]


def test_a_loose_match_never_joins_two_keys_under_a_rule():
    rows = [
        *((*pair, "x") for pair in OFTEN["accent"][:2]),
        ("Zoë", "Zoe", "x"),
        ("Peña", "Peña", "y"),
        ("Pena", "Pena", "z"),
    ]
    files = {
        source: pl.DataFrame(
            [(str(n), row[side], row[2]) for n, row in enumerate(rows)], ["id", "name", "kin"], orient="row"
        )
        for side, source in enumerate("ab")
    }
    assert verifuse.fuse(files, key="id", rule="name -> kin").table["kin"].to_list() == list("xxxyz")


CODES = pl.DataFrame(
    {
        "visit": list("123456"),
        "code": ["250.0", "250.00", "250.00", "401.9", "401.9", "250"],
        "label": ["Diabetes plain", "Diabetes type 2", "Diabetes type 2", "Hypertension", "Hypertension", "Diabetes"],
    }
)


def test_codes_that_differ_in_zeros_keep_their_labels():
    assert verifuse.repair(CODES, rule="code -> label").changes.is_empty()
    assert verifuse.fuse({"a": CODES, "b": CODES}, key="visit", rule="code -> label").table.equals(CODES)


@pytest.mark.parametrize("pairs", [*OFTEN.values(), [("3.1", "3.10"), ("2.2", "2.20"), ("1.1", "1.10")]])
def test_rules_and_repair_take_no_loose_match_however_common(pairs):
    table = pl.DataFrame({"group": [str(n // 2) for n in range(6)], "v": [text for pair in pairs for text in pair]})
    assert verifuse.rules(table, rule="group -> v").violations.height == 6
    assert verifuse.repair(table.with_columns(group=pl.int_range(6)), rule="v -> group").changes.is_empty()


def test_a_stated_number_has_no_codes():
    table = pl.DataFrame({"item": "a", "price": ["2.5", "2.50"]})
    assert not verifuse.rules(table, rule="item -> price", kind={"price": "number"}).violations.height


@pytest.mark.parametrize("policy", ["mean", "largest", "smallest"])
@pytest.mark.parametrize(("one", "other", "named"), [("$10", "¥1500", "JPY, USD"), ("5 kg", "3 m", "'3 m'")])
def test_a_policy_refuses_to_compare_currencies(fuse_column, policy, one, other, named):
    with pytest.raises(VerifuseError, match=f"'v'.*{named}|{named}.*'v'"):
        fuse_column([one, one], [other], policy={"v": policy})


def test_a_policy_works_in_each_cells_own_currency(fuse_column):
    result = fuse_column(["$10", "$4", "10 CHF"], ["$20", "$4", "20 CHF"], policy={"v": "mean"})
    assert result.table["v"].to_list() == ["$15", "$4", "15 CHF"]


@pytest.mark.parametrize("name", ["n", "id"])
def test_a_policy_on_a_table_of_keys_names_only_the_users_columns(name):
    files = {source: pl.DataFrame({"id": ["1", "2"]}) for source in "ab"}
    with pytest.raises(VerifuseError, match=f"'{name}'") as refusal:
        verifuse.fuse(files, key="id", policy={name: "mean"})
    assert "\\x00" not in str(refusal.value)
    assert "\0" not in str(refusal.value)
