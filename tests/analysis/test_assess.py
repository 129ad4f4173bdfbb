import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import balanced_accuracy_score, confusion_matrix
from sklearn.model_selection import GridSearchCV, GroupKFold, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ldrlab import BlendedQDA, MixedClassifier, assess
from ldrlab.analysis.data.folds import repeated_folds
from ldrlab.analysis.models.routing import fit_with_groups
from ldrlab.core.duplicates import duplicate_groups
from ldrlab.core.ordering import row_order

NEAREST = KNeighborsClassifier(1)


def noise(rows, p=4, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, p)), np.arange(rows) % 2


def test_the_numbers_are_scikit_learns_on_the_same_folds():
    x, _ = noise(90)
    y = np.array(["b", "a", "c"])[(x[:, 0] > 0) + 1 * (x[:, 1] > 1)]
    labels = np.unique(y, return_inverse=True)[1]
    order = row_order(x, labels)
    folds = np.empty((4, 90), dtype=int)
    folds[:, order] = repeated_folds(labels[order], np.arange(90), "abc", 4)
    each = [cross_val_predict(NEAREST, x, y, cv=PredefinedSplit(own)) for own in folds]
    truth, predicted, found = np.tile(y, len(folds)), np.concatenate(each), assess(NEAREST, x, y)
    assert found.balanced_error == pytest.approx(1 - balanced_accuracy_score(truth, predicted))
    assert found.error == pytest.approx(np.mean(truth != predicted))
    assert found.per_class["c"] == pytest.approx(np.mean(predicted[truth == "c"] != "c"))
    assert found.confusion.to_numpy() == pytest.approx(
        confusion_matrix(truth, predicted) / len(folds)
    )


@pytest.mark.parametrize("sizes", [[25, 25], [10, 60]])
def test_the_interval_holds_the_true_error(sizes):
    y, held, model = np.repeat([0, 1], sizes), [], LinearDiscriminantAnalysis(priors=[0.5, 0.5])
    for seed in range(30):
        x = noise(len(y), 3, seed)[0] + y[:, None] * 0.8
        found, slope = assess(model, x, y), model.fit(x, y).coef_[0]
        margins = np.array([model.intercept_[0], -model.intercept_[0] - 0.8 * slope.sum()])
        held.append(found.low < stats.norm.cdf(margins / np.linalg.norm(slope)).mean() < found.high)
    assert np.mean(held) >= 0.9


def test_groups_and_duplicates_stay_on_one_side():
    (x, y), groups = noise(40), np.arange(40).repeat(10)
    near = x[groups] + 1e-3 * noise(400, seed=1)[0]
    assert assess(NEAREST, near, y[groups]).high < 0.05
    for found in (assess(NEAREST, near, y[groups], groups), assess(NEAREST, x[groups], y[groups])):
        assert found.low < 0.5 < found.high and found.high - found.low > 0.25


def test_chance_ties_are_no_duplicates():
    coarse, y = np.random.default_rng(0).integers(5, size=(400, 3)) * 1.0, np.arange(400) % 2
    assert len(set(duplicate_groups(coarse, y))) == 400
    assert len(set(duplicate_groups(np.tile(noise(40, 2)[0], (10, 1)), y))) == 40


class Grouped(ClassifierMixin, BaseEstimator):
    """Right only if it is told the groups, which the first feature repeats."""

    def fit(self, X, y, groups=None):
        self.told_ = groups is not None and len(set(zip(groups, X[:, 0], strict=True))) == len(
            set(groups)
        )
        return self

    def predict(self, X):
        return (X[:, 1] > 0) * self.told_ * 1


def test_a_model_with_inner_folds_is_told_the_groups():
    groups, y = np.arange(60) // 3, np.arange(60) % 2
    x = np.column_stack([groups, y + 0.01 * noise(60, 1)[0][:, 0]])
    assert assess(make_pipeline(StandardScaler(), Grouped()), x, y, groups).balanced_error == 0


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        NEAREST,
        CalibratedClassifierCV(LinearDiscriminantAnalysis(), cv=2),
        CalibratedClassifierCV(LinearDiscriminantAnalysis(), cv=GroupKFold(2)),
        LogisticRegressionCV(cv=GroupKFold(2)),
        make_pipeline(StandardScaler(), GridSearchCV(NEAREST, {"p": [1]}, cv=GroupKFold(2))),
        make_pipeline(RFECV(LinearDiscriminantAnalysis(), step=3, cv=GroupKFold(2)), NEAREST),
    ],
    ids=[
        "plain",
        "calibrated",
        "calibrated by groups",
        "tuned by groups",
        "a search in a pipeline",
        "a selector in a pipeline",
    ],
)
def test_scikit_learns_own_get_groups_if_they_ask(estimator, routing, monkeypatch):
    monkeypatch.setattr("ldrlab.analysis.assessment.default_repeats", lambda *_: 1)
    x, y = noise(24)
    with config_context(enable_metadata_routing=routing):
        found = assess(estimator, x + 9 * y[:, None], y, np.arange(24) // 8)
    assert found.balanced_error == 0


@pytest.mark.parametrize("model", [BlendedQDA, MixedClassifier])
def test_our_classifiers_get_the_groups_inside_a_search(model, monkeypatch):
    told, check = [], model._check_groups
    monkeypatch.setattr(model, "_check_groups", lambda *own: told.append(own[2]) or check(*own))
    search = GridSearchCV(model(), {"random_state": [0]}, cv=GroupKFold(2))
    fit_with_groups(search, *noise(48), np.arange(48) // 4)
    assert [len(set(groups)) for groups in told] == [6, 6, 12]


@pytest.mark.parametrize("before", [[], ["passthrough", StandardScaler()]])
def test_a_pipelines_selector_and_its_last_step_both_get_the_groups(before):
    (x, y), groups = noise(48), np.arange(48) // 4
    selector = RFECV(LinearDiscriminantAnalysis(), cv=GroupKFold(3))
    search = GridSearchCV(NEAREST, {"n_neighbors": [1, 3]}, cv=GroupKFold(3))
    pipeline = fit_with_groups(clone(make_pipeline(*before, selector, search)), x, y, groups)
    scaled = StandardScaler().fit_transform(x) if before else x
    selected = selector.fit(scaled, y, groups=groups).transform(scaled)
    search.fit(selected, y, groups=groups)
    assert pipeline[-1].best_score_ == search.best_score_
    assert (pipeline.predict(x) == search.predict(selected)).all()
    assert fit_with_groups(make_pipeline(NEAREST), x, y, groups).score(x, y) > 0.5


def test_a_pipeline_gets_its_data_frame_of_text():
    y = np.arange(60) % 2
    table = pd.DataFrame({"soil": np.array(["clay", "sand"])[y]}, index=np.arange(60)[::-1])
    assert assess(make_pipeline(OneHotEncoder(), NEAREST), table, y).balanced_error == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"estimator": StandardScaler()}, "must be a scikit-learn classifier"),
        ({"y": [0, 1]}, "one label for each of 20 rows"),
        ({"y": [0] * 18 + [1, 1]}, "class '1' has too few rows: 2"),
        ({"groups": [1, 2]}, "one value for each of 20 rows"),
        ({"groups": [0, 1, 0, 2] * 5}, "class '0' has rows in only 1 of the groups"),
    ],
)
def test_bad_arguments_are_named(change, message):
    x, y = noise(20)
    with pytest.raises(ValueError, match=message):
        assess(**{"estimator": NEAREST, "X": x, "y": y} | change)
