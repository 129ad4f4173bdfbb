import subprocess
import sys

import numpy as np
import pytest
from scipy import special, stats
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from ldrlab import LinearReduction, ReducedQDA
from ldrlab.methods import METHODS
from tests import textbook
from tests.samples import same_span

X, Y = load_wine(return_X_y=True, as_frame=True)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", METHODS.built_in)
@pytest.mark.parametrize("estimator", [LinearReduction, ReducedQDA])
def test_scikit_learns_checks(estimator, method):
    results = check_estimator(estimator(method), on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_the_classifier_is_the_papers_rule_on_the_papers_directions():
    priors, groups = np.array([0.5, 0.2, 0.3]), [X[i == Y].to_numpy() for i in range(3)]
    means = np.array([group.mean(axis=0) for group in groups])
    covariances = np.array([np.cov(group.T) for group in groups])
    basis = textbook.directions("save", means, covariances, priors)[0][:, :3]
    densities = [
        np.log(a) + stats.multivariate_normal(x @ basis, basis.T @ s @ basis).logpdf(X @ basis)
        for x, s, a in zip(means, covariances, priors, strict=True)
    ]
    model = ReducedQDA("save", 3, priors=priors).fit(X, Y)
    assert model.predict_proba(X) == pytest.approx(special.softmax(densities, axis=0).T, abs=1e-8)
    assert same_span(LinearReduction("save", 3, priors=priors).fit(X, Y).components_.T, basis)


def test_auto_is_cross_validation_that_refits_the_reduction():
    priors = np.bincount(Y) / len(Y)
    model, folds = ReducedQDA("save").fit(X, Y), StratifiedKFold(5, shuffle=True, random_state=0)
    errors = [
        np.mean(cross_val_predict(ReducedQDA("save", r, priors=priors), X, Y, cv=folds) != Y)
        for r in range(1, 14)
    ]
    assert model.cv_errors_ == pytest.approx(errors)
    assert model.n_components_ == 1 + np.argmin(errors)


def test_pipelines_searches_and_feature_names():
    pipeline = make_pipeline(LinearReduction("lda", 1), KNeighborsClassifier())
    search = GridSearchCV(pipeline, {"linearreduction__n_components": [1, 2]}).fit(X, Y)
    assert search.best_params_ == {"linearreduction__n_components": 2}
    assert (
        GridSearchCV(ReducedQDA(n_components=2), {"method": ["sy", "be"]}).fit(X, Y).best_score_
        > 0.9
    )
    reduction = LinearReduction("sir", 2).set_output(transform="pandas").fit(X, Y)
    assert list(reduction.feature_names_in_) == list(X.columns)
    assert list(reduction.transform(X).columns) == ["linearreduction0", "linearreduction1"]
    with pytest.raises(ValueError, match="feature names"):
        reduction.transform(X[X.columns[::-1]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("load", "scale"), [(load_iris, 0.01), (load_breast_cancer, 1)])
def test_small_and_uneven_units_are_not_mistaken_for_singularity(load, scale):
    x, y = load(return_X_y=True)
    assert ReducedQDA("sy_whitened").fit(x * scale, y).score(x * scale, y) > 0.95


def test_only_sy_shrunk_fits_with_fewer_rows_than_features():
    few = X.groupby(Y).head(8).index
    assert ReducedQDA("sy_shrunk", 2).fit(X.loc[few], Y[few]).score(X, Y) > 0.5
    with pytest.raises(ValueError, match=r"class '0' has too few rows: 8.*sy_shrunk"):
        ReducedQDA("sy", 2).fit(X.loc[few], Y[few])


def test_a_collinear_column_is_named_in_a_warning():
    with pytest.warns(UserWarning, match="column 'twice' is collinear .* class '0'"):
        ReducedQDA("lda", 2).fit(X.assign(twice=2 * X["ash"]), Y)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (ReducedQDA("sir", 3), "above the limit of 2"),
        (LinearReduction("sy", 14), "above the limit of 13"),
        (LinearReduction("sy", "auto"), "positive integer"),
        (ReducedQDA("sy", 0), "positive integer"),
        (ReducedQDA("svae"), "did you mean 'save'"),
        (ReducedQDA(priors=[0.5, 0.5]), "each of the 3 classes"),
        (ReducedQDA(priors=[0.5, 0.5, 0.5]), "add up to 1"),
        (LinearReduction(priors=[1.5, -0.25, -0.25]), "positive"),
    ],
)
def test_bad_parameters(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, Y)


def test_a_cell_job_imports_no_heavy_library():
    code = "import sys, ldrlab.workflow.jobs.simulate; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numpy" in modules and not modules & {"sklearn", "pandas", "scipy", "matplotlib"}
