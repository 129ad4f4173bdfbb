"""The shared tuning loop and the shared logistic fit, against scikit-learn."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier

from ldrlab.core.folds import NEVER, cross_validated, folds_in_turn, least
from ldrlab.core.logistic import class_intercepts, fit_logistic

LABELS = np.repeat([0, 1, 2], [40, 25, 15])
X = np.random.default_rng(0).normal(size=(80, 2)) + LABELS[:, None] * [1, -0.5]


def test_the_loop_picks_as_a_grid_search_does_and_never_holds_out_a_marked_row():
    folds, counts = np.append(folds_in_turn(75, 5), [NEVER] * 5), [1, 3, 9, 27]

    def mistakes(held):
        models = (KNeighborsClassifier(k).fit(X[~held], LABELS[~held]) for k in counts)
        return np.array([(model.predict(X[held]) != LABELS[held]).sum() for model in models])

    search = GridSearchCV(
        KNeighborsClassifier(), {"n_neighbors": counts}, cv=PredefinedSplit(folds)
    ).fit(X, LABELS)
    losses = cross_validated(mistakes, folds)
    assert 1 - losses / 75 == pytest.approx(search.cv_results_["mean_test_score"])
    assert least(losses) == search.best_index_


def test_a_tie_goes_to_the_next_loss_and_then_to_the_first_whatever_the_rounding():
    errors = np.array([0.4, 0.1 + 0.2, 0.3, 0.3])
    assert least(errors) == 1 and least(errors, np.array([0, 0.2, 0.1, 0.1])) == 2


@pytest.mark.parametrize("offset", [0, 30], ids=["near", "far from the start"])
def test_the_logistic_fit_is_scikit_learns(offset):
    weights, intercepts = 1 + np.arange(80) % 3, class_intercepts(80, 3)
    terms = np.dstack([intercepts[..., 1:], *(intercepts * x[:, None, None] for x in X.T)])
    ridge, offsets = np.repeat([0, 2.0], [2, 6]), np.array([0, offset, -offset])
    ours = softmax(terms @ fit_logistic(terms, LABELS, weights, ridge, offsets) + offsets, axis=1)
    theirs = LogisticRegression(C=0.5, tol=1e-10).fit(X, LABELS, weights).predict_proba(X)
    assert ours == pytest.approx(theirs, abs=1e-6)
