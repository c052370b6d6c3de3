import numpy as np
import polars as pl
import pytest

from verifuse import values

SAME = [
    ("number", ["10", "10.0", "10.00", " 10 ", "+10", "1e1"]),
    ("number", ["1,234.5", "1234.50", "1 234.5", "1'234.5"]),
    ("number", ["-5", "−5", "(5)", "-5.0"]),
    ("number", ["0", "0.0", "-0", "0.00"]),
    ("number", [".5", "0.5", "０．５"]),
    ("number", ["1.234,5", "1234,5", "1 234,50"]),
    ("number", ["1.5 kg", "1500 g", "1.5kg", "1.5 KG", "1.5 kilograms"]),
    ("number", ["2.54 cm", "1 in", '1"', "25.4 mm"]),
    ("number", ["2.2 GHz", "2200 MHz", "2.2ghz"]),
    ("number", ["100 °C", "212 °F"]),
    ("number", ["1 l", "1000 ml", "1 L", "1 litre"]),
    ("number", ["90 min", "1.5 h", "90 mins", "1.5 hours", "1.5 hrs"]),
    ("number", ["$1,200.00", "1200 USD", "US$ 1200", "$1.2k"]),
    ("number", ["-$5", "$-5", "($5.00)"]),
    ("number", ["2.5 million", "2,500,000"]),
    ("number", ["12%", "12 %", "12.0%", "12 percent"]),
    ("time", ["2:05 PM", "14:05", "2:05pm", "2:05 p.m.", "14:05:00", "02:05 PM"]),
    ("time", ["12:00 AM", "0:00", "12 am"]),
    ("time", ["12:30 PM", "12:30"]),
    ("time", ["2024-03-04T12:00:00Z", "2024-03-04T13:00:00+01:00", "2024-03-04 07:00:00-05:00"]),
    ("date", ["2024-03-04", "4 March 2024", "Mar 4, 2024", "March 4th 2024", "04-Mar-24", "2024/3/4", "4. März 2024"]),
    ("date", ["2024-03-04", "2024-03-04 00:00:00", "Monday, March 4, 2024", "2024-03-04T00:00:00"]),
    ("date", ["25/12/2024", "25.12.2024", "2024-12-25"]),
    ("boolean", ["yes", "TRUE", "Y", "true"]),
    ("phone", ["(212) 555-0199", "212-555-0199", "212.555.0199", "2125550199"]),
    ("people", ["Ada Byron", "Byron, Ada", "BYRON, ADA", "Dr. Ada Byron"]),
    ("people", ["Ada Byron and Alan Turing", "Turing, Alan; Byron, Ada"]),
    ("list", ["red; green", "Green;Red", '["red", "green"]', "green | red"]),
    ("text", ["Café Müller", "cafe muller", "CAFÉ  MÜLLER", "Caf&eacute; Müller", "Cafe\u0301 Müller"]),
    ("text", ["Kirin935", "Kirin 935", "KIRIN-935"]),
    ("text", ["Smith & Sons, Inc.", "Smith and Sons Incorporated"]),
    ("text", ["12 Main Street", "12 Main St."]),
]
DIFFERENT = [
    ("number", ["5", "-5", "0.5", "50", "5.01"]),
    ("number", ["0071", "71", "071"]),
    ("number", ["12345678901234567", "12345678901234568"]),
    ("number", ["$5", "€5", "£5"]),
    ("number", ["5 kg", "5 g", "5 m", "5 lb"]),
    ("number", ["5 mW", "5 MW"]),
    ("number", ["5 kg", "0.000000000001 g", "0.000000000002 g"]),
    ("time", ["2:05 AM", "2:05 PM", "2:06 AM", "2:05:30 AM"]),
    ("time", ["2024-03-04 14:05", "2024-03-05 14:05"]),
    ("date", ["2024-03-04", "2024-04-03", "2023-03-04", "2024-03-01"]),
    ("boolean", ["yes", "no", "maybe"]),
    ("phone", ["+1 212 555 0199", "+44 212 555 0199", "+1 212 555 0198"]),
    ("people", ["Ada Byron", "Ada King", "J. Smith", "K. Smith", "Ada Byron; Alan Turing"]),
    ("people", ["Ed Harris", "Harris"]),
    ("list", ["red", "red; green", "red; blue"]),
    ("text", ["Kirin935", "Kirin955", "Kirin93.5"]),
    ("text", ["C", "C++", "C#"]),
    ("text", ["A", "A+", "A-"]),
    ("text", ["1 23", "12 3", "1.23"]),
    ("text", ["<5", ">5", "5", "-5"]),
    ("text", ["a.b@x.org", "ab@x.org"]),
    ("text", ["東京", "京都", "か", "が", "мой", "мои", "👍", "👎"]),
    ("text", ["Broadway", "Brdway", "Streeter", "Ster"]),
    ("exact", ["a", "A", "1.0", "1", "N/A"]),
]


def codes(texts, kind=None, sources=None):
    return values.parse(pl.Series(texts, dtype=pl.String), kind).meanings(sources).codes.tolist()


@pytest.mark.parametrize(("kind", "texts"), SAME, ids=[texts[0] for _, texts in SAME])
def test_spellings_of_one_value_agree(kind, texts):
    assert codes(texts, kind) == [0] * len(texts)


@pytest.mark.parametrize(("kind", "texts"), DIFFERENT, ids=[texts[0] for _, texts in DIFFERENT])
def test_different_values_stay_apart(kind, texts):
    assert sorted(codes(texts, kind)) == list(range(len(texts)))


@pytest.mark.parametrize("kind", ["text", "number", "date", "people", "list"])
def test_missing_markers_are_no_values(kind):
    markers = [None, "", " ", "N/A", "n/a", "NULL", "-", "?", "NaN", "#N/A", "Not available"]
    assert codes(markers, kind) == [-1] * len(markers)


def test_namibia_is_a_country():
    assert min(codes(["DE", "FR", "NA", "US"])) == 0


def test_numbers_are_coded_in_order_of_size():
    assert codes(["1 kg", "20 g", "-3 kg", "100 g"]) == [3, 1, 0, 2]


def test_a_source_keeps_one_convention():
    texts = ["03/04/2024", "25/12/2024", "03/04/2024", "12/25/2024", "2024-04-03", "2024-03-04"]
    european, christmas, american, also_christmas, april, march = codes(texts, sources=np.repeat([0, 1, 2], 2))
    assert (european, american, christmas) == (april, march, also_christmas)
