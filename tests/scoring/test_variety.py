from itertools import combinations
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.scoring.bleu import BLEU_METRICS
from pipelines.scoring.methods import METHODS
from pipelines.scoring.totals import MEAN_METRICS
from pipelines.scoring.variety import Variety

ROWS = [
    ("Dark malt.", ["malt"]),
    ("dark MALT", ["malt", "malt"]),
    ("Dark hops, dark foam.", ["hops", "foam"]),
    ("", []),
]


def counted(rows):
    variety = Variety()
    for text, features in rows:
        variety.add([text], [features])
    return variety


def test_totals_of_a_worked_example():
    assert counted(ROWS).totals({"malt", "hops", "yeast", "rye", "oak"}) == pytest.approx(
        {"distinct_1": 50, "distinct_2": 80, "usr": 50, "fcr": 40, "div": 1 / 6}
    )


@settings(deadline=None)
@given(st.lists(st.sets(st.integers(0, 5)), min_size=2, max_size=12))
def test_diversity_is_the_mean_overlap_of_all_pairs(features):
    expected = mean(len(one & other) for one, other in combinations(features, 2))
    assert counted(("", row) for row in features).totals(set())["div"] == pytest.approx(expected)


def test_merged_counts_are_those_of_all_the_rows():
    merged = counted(ROWS[::2])
    merged.merge(counted(ROWS[1::2]))
    assert merged == counted(ROWS)


def test_no_rows_score_zero():
    assert set(Variety().totals(set()).values()) == {0}


def test_every_computed_name_has_a_method():
    assert {*Variety().totals(set()), *BLEU_METRICS, *MEAN_METRICS} <= METHODS.keys()
