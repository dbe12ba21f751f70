import numpy as np
import pytest

from edge_ssl.selection import EAD, METHODS, PAD, make_rule
from edge_ssl.selection.adaptive import step_size
from edge_ssl.selection.rule import entropy

FIRST = np.array([0.99, 0.97, 0.85, 0.6, 0.45, 0.25])  # four rows of class 0, then two of class 1
SCORES = np.column_stack([FIRST, 1 - FIRST])


def chosen(rule, progress=0.0):
    return np.flatnonzero(rule.select(SCORES, progress)).tolist()


@pytest.mark.parametrize("method", METHODS)
def test_the_contract(method):
    rng, rule = np.random.default_rng(0), make_rule(method, 4, window=2)
    scores = rng.dirichlet([0.3, 0.1, 0.1, 1e-9], 60)  # the last class is never predicted
    for progress in np.linspace(0, 1, 6):
        rule.steer(rng.random(4), progress)
        before, order = scores.copy(), rng.permutation(60)
        mask = rule.select(scores, progress)
        assert mask.dtype == bool and mask.shape == (60,)
        assert (scores == before).all()
        assert (rule.select(scores[order], progress) == mask[order]).all()
        assert rule.select(scores[:0], progress).shape == (0,)
    assert mask.any() == (method != "supervised")


def test_entropy_is_normalized():
    np.testing.assert_allclose(
        entropy(np.array([[1, 0, 0, 0], [0.5, 0.5, 0, 0], [0.25] * 4])), [0, 0.5, 1]
    )


def test_fixed_and_cosine():
    assert chosen(make_rule("fixed", 2, threshold=0.7)) == [0, 1, 2, 5]
    assert [chosen(make_rule("cosine", 2), at) for at in (0, 0.5, 1)] == [
        [0, 1, 2, 3, 4, 5],
        [0, 1, 2, 5],
        [0, 1],
    ]


def test_adsh_gives_every_class_the_majoritys_share():
    assert chosen(make_rule("adsh", 2)) == [0, 1, 5]


def test_esl_keeps_what_is_under_the_median_or_the_floor():
    assert chosen(make_rule("esl", 2)) == [0, 1, 5]
    assert make_rule("esl", 2).select(np.array([[0.999, 0.001], [0.995, 0.005]]), 0).all()


@pytest.mark.parametrize("kind, moved", [(PAD, [70, 30, 50]), (EAD, [30, 70, 50])])
def test_equations_4_and_5(kind, moved):
    rule = kind(3, window=2)
    rule.percentiles[:] = 50
    for accuracy in ([0.5, 0.5, 0.5], [0.9, 0.1, 0.9]):
        rule.steer(np.array(accuracy), 0)
    assert rule.percentiles.tolist() == [50] * 3  # one window is nothing to compare with
    rule.steer(np.array([0.6, 0.4, 0.5]), 0)  # means: 0.7 to 0.75, 0.3 to 0.25, 0.7 to 0.7
    assert rule.percentiles.tolist() == moved


@pytest.mark.parametrize("kind, strict", [(PAD, [50, 100]), (EAD, [50, 0])])
def test_percentiles_start_with_everything_and_select_by_class(kind, strict):
    rule = kind(2)
    assert chosen(rule) == [0, 1, 2, 3, 4, 5]
    rule.percentiles[:] = strict
    assert chosen(rule) == [0, 1, 5]


def test_percentiles_stay_in_range_and_an_unvalidated_class_takes_the_mean():
    rule = PAD(3, window=1)
    for epoch in range(9):
        rule.steer(np.array([epoch / 9, 1 - epoch / 9, np.nan]), 0)
    assert rule.percentiles.tolist() == [100, 0, 50]


def test_the_step_schedule():
    assert [step_size(at) for at in (0, 1 / 3, 2 / 3, 1)] == pytest.approx([20, 10.5, 1, 0.1])
