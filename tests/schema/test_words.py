import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifuse.schema.similarity.names import paths
from verifuse.schema.words import HeaderTokenizer

CONTEXT = ["mail", "mail_date", "street", "main street", "currency", "Department", "Department name"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("unitPrice", "UNIT_PRICE"),
        ("Unit-Prices", "unit price"),
        ("HTMLPage", "html_page"),
        ("Qty", "quantity"),
        ("D.O.B", "DateOfBirth"),
        ("E-Mail", "email"),
        ("hasSurname", "Last Name"),
        ("Séléction", "selection"),
        ("mailstreet", "MailStreet"),
        ("curr", "currency"),
        ("Departmnet", "department"),
    ],
)
def test_spellings_of_one_name_give_the_same_words(one, other):
    tokenizer = HeaderTokenizer([one, other, *CONTEXT])
    assert set(tokenizer.words(one)) - {"dob"} == set(tokenizer.words(other))


def test_initials_stand_for_a_name_that_another_table_writes_out():
    assert {"unit", "measure"} <= set(HeaderTokenizer(["uom", "UnitOfMeasure"]).words("uom"))


def test_only_shared_dots_make_a_path():
    header = ["ship.city", "ship.zip", "Max. size", "Max. weight", "a.b"]
    assert paths(header) == [["ship", "city"], ["ship", "zip"], ["Max. size"], ["Max. weight"], ["a.b"]]


@given(st.lists(st.text(max_size=60), min_size=1, max_size=6))
def test_the_words_of_any_name_do_not_depend_on_the_order_of_the_names(names):
    assert HeaderTokenizer(names).words(names[0]) == HeaderTokenizer(names[::-1]).words(names[0])
