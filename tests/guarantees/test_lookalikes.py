"""Nothing is lost: a merge of small files keeps records and columns that merely look alike."""

import pytest

import verifuse


@pytest.mark.parametrize(
    ("shared", "one", "other"),
    [
        ("title,brand,price\nPixel 8,Google,599", "iPhone 15 128GB,Apple,799", "iPhone 15 256GB,Apple,899"),
        ("sku,title,price\nMUG-01,Coffee mug,5", "TS-RED-S,T-shirt red,10", "TS-RED-M,T-shirt red,10"),
        (
            "name,address,phone,born\nTom Klein,Ringweg 9,040 7654321,1975-05-06",
            "Anna Weber,Hauptstr. 5,030 1234567,1980-01-02",
            "Peter Weber,Hauptstr. 5,030 1234567,1978-09-12",
        ),
    ],
    ids=["models", "sizes", "spouses"],
)
def test_like_records_are_both_kept(write, shared, one, other):
    files = [write("a.csv", f"{shared}\n{one}\n"), write("b.csv", f"{shared}\n{other}\n")]
    assert verifuse.merge(files).table.height == 3


@pytest.mark.parametrize(
    "columns",
    [
        {"net price": ["10.00", "20.00", "30.00"], "gross price": ["11.90", "23.80", "35.70"]},
        {"q1": ["agree", "disagree", "agree"], "q3": ["disagree", "agree", "agree"]},
    ],
    ids=["prices", "questions"],
)
def test_like_columns_whose_rows_disagree_are_both_kept(write, columns):
    files = [
        write(f"{name}.csv", "email,{}\na@x.org,{}\nb@x.org,{}\nc@x.org,{}\n".format(name, *values))
        for name, values in columns.items()
    ]
    table = verifuse.merge(files).table.sort("email").to_dict(as_series=False)
    assert columns.items() <= table.items()


def test_like_columns_in_two_units_are_converted(write):
    kilograms = write("a.csv", "email,weight_kg\na@x.org,1.5\nb@x.org,2\nc@x.org,0.25\n")
    grams = write("b.csv", "email,weight_g\na@x.org,1500\nb@x.org,2000\nc@x.org,250\nd@x.org,4000\n")
    weights = verifuse.merge([kilograms, grams]).table.sort("email").drop("key", "email").cast(float)
    assert weights.to_dict(as_series=False) in ({"weight_kg": [1.5, 2, 0.25, 4]}, {"weight_g": [1500, 2000, 250, 4000]})
