"""Our quicker forms of library calls give the libraries' answers."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from verifuse.inference import arrays, encoding
from verifuse.inference.partitions import map_slices

numbers = st.lists(st.integers(-5, 5)).map(lambda each: np.array(each, int))


@pytest.mark.filterwarnings("error")
def test_the_logistic_functions_hold_at_the_extremes():
    log_odds = np.array([-np.inf, -800, -30, 0, 0.5, 30, 800, np.inf])
    chances = np.array([0, 1e-300, 0.3, 1 - 1e-12, 1])
    np.testing.assert_allclose(arrays.expit(log_odds), special.expit(log_odds))
    np.testing.assert_allclose(arrays.log_expit(log_odds), special.log_expit(log_odds))
    np.testing.assert_allclose(arrays.logit(chances), special.logit(chances))


@given(numbers, numbers)
def test_searching_and_distinct_numbers(some, wanted):
    ordered = arrays.distinct(some)
    assert ordered.tolist() == sorted(set(some))
    assert arrays.search_in_order(ordered, wanted).tolist() == np.searchsorted(ordered, wanted).tolist()


@given(st.lists(st.none() | st.text("aé ", max_size=2), min_size=1), st.sampled_from([1, encoding.SHORT]))
def test_texts_are_coded_by_their_place_among_the_distinct_ones(texts, times):
    distinct, codes = encoding.encode(pl.Series(texts * times, dtype=pl.String))
    assert distinct.to_list() == sorted(set(texts) - {None})
    assert [[*distinct, None][code] for code in codes[-len(texts) :]] == texts


@pytest.mark.parametrize("rows", [0, 1, 7000, 50_001])
def test_slices_cover_the_rows_in_order(rows):
    assert np.concatenate(map_slices(np.arange(rows).__getitem__, rows, 7000)).tolist() == list(range(rows))
