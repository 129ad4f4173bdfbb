"""Choices within the training sample: `choose_r: [cv]` and `{tune: [...]}`."""

from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_wine
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from ldrlab import LinearReduction, ReducedQDA
from ldrlab.reduction.classifiers import linear, quadratic
from ldrlab.reduction.criteria import CRITERIA, Problem
from ldrlab.reduction.cross_validation import fold_count, held_out_losses
from ldrlab.reduction.methods import lad, load_method
from ldrlab.reduction.tuning import load_setting
from ldrlab.study.keys import ChoiceKey, Plugin, Task
from ldrlab.study.simulation.choice import choices
from ldrlab.study.simulation.kept import Kept
from ldrlab.study.simulation.simulation import Simulation
from ldrlab.study.simulation.stages import Stages, Upstream
from ldrlab.utils.errors import InputError
from ldrlab.utils.storage import Archive
from tests.samples import normal, population, same_span, shipped
from tests.study.helpers import Study, planned

pytestmark = pytest.mark.xdist_group("tuning")

AXIS = """\
import numpy as np

def largest_r(m, p):
    return 1

def directions(moments, axis=0):
    return np.eye(moments.means.shape[1])[axis]
"""
TUNED = "axis+axis=tune_2_0"


def samples(truth, n, count):
    simulation = Simulation(population(truth), n, 0, count)
    block = simulation.draw(0)
    return block.draws.moments, np.array([simulation.training_rows(block, i) for i in range(count)])


def test_the_batched_folds_give_what_scikit_learn_does_one_sample_at_a_time():
    truth = normal([[0, 0, 0], [1, 1, 0]], [np.eye(3), np.diag([1, 3, 1])], [0.3, 0.7])
    moments, rows = samples(truth, "12+17", 3)
    labels, shares = np.repeat([0, 1], [12, 17]), (0.1, 0.9)
    methods = [load_method("sy_shrunk", shrinkage=share) for share in shares]
    errors, briers = held_out_losses(methods, [1, 2], quadratic.fit, moments, rows)
    folds, weights = PredefinedSplit(np.arange(29) % 5), np.array([0.3 / 12, 0.7 / 17])[labels]
    for k, i, j in np.ndindex(errors.shape):
        model = ReducedQDA("sy_shrunk", j + 1, priors=[0.3, 0.7], shrinkage=shares[i])
        found = cross_val_predict(model, rows[k], labels, cv=folds, method="predict_proba")
        assert errors[k, i, j] == pytest.approx(weights @ (found.argmax(axis=1) != labels))
        assert briers[k, i, j] == pytest.approx(weights @ (2 * (found[:, 1] - labels) ** 2))


def test_the_order_of_the_values_does_not_change_the_pick():
    moments, rows = samples(shipped("config2"), 15, 60)
    values = (0.1, 0.5, 0.9)
    (found, picks), (again, reversed_picks) = (
        load_setting("sy_shrunk", {"shrinkage": own}).tune(moments, [1, 2], rows)
        for own in (values, values[::-1])
    )
    assert len(np.unique(picks)) == 3 and np.array_equal(picks, 2 - reversed_picks)
    for i, j in np.ndindex(10, 2):
        fixed = load_method("sy_shrunk", shrinkage=values[picks[i, j]]).reduce(moments)[0]
        assert same_span(found[j][i], fixed[i, :, : j + 1]) and same_span(found[j][i], again[j][i])


def test_there_are_more_folds_where_five_would_leave_too_few_rows():
    counts = [fold_count(load_method("sy"), np.array([n, n]), 10) for n in (25, 13, 12, 11)]
    assert counts == [5, 7, 12, None]


def test_cv_finds_the_dimension_that_the_classifier_can_use():
    truth = normal([[0, 0, 0, 0], [2, 0, 0, 0]], [np.eye(4), np.diag([1, 40, 1, 1])])
    moments, rows = samples(truth, 100, 40)
    problem = partial(Problem, load_method("chernoff"), moments, rows.__getitem__, 4, 0)
    picks = CRITERIA.load("cv").choose(problem())
    assert picks.min() == 2 and np.mean(picks == 2) > 0.4
    assert not np.array_equal(picks, CRITERIA.load("cv").choose(problem(classifier=linear)))


def test_the_estimators_take_cv():
    x, y = load_wine(return_X_y=True)
    assert LinearReduction("sir", "cv").fit(x, y).n_components_ == 2
    assert ReducedQDA("sir", "cv").fit(x, y).cv_errors_.argmin() == 1


def test_lad_is_fitted_once_however_many_criteria_and_classifiers_ask(tmp_path, monkeypatch):
    fitted, original = [], lad._whitened_directions

    def counted(covariances, shares, r):
        fitted.extend((r, own.tobytes()) for own in covariances.round(6))
        return original(covariances, shares, r)

    monkeypatch.setattr(lad, "_whitened_directions", counted)
    simulation = Simulation(population(shipped("config3")), 40, 0, 20)
    keys = [
        ChoiceKey("test", 40, "lad", criterion, classifier, 4, 1)
        for criterion in ("aic", "bic", "lrt")
        for classifier in ("quadratic", "linear")
    ]
    rules = [Plugin(name, name, "") for name in ("quadratic", "linear")]
    task = Task("", "test", 40, 0, 20, "", None, Plugin("lad", "lad", ""), None, rules, (), keys)
    arrays = choices(
        Stages(simulation, task, Upstream(str(tmp_path), Kept([], ""), {})), np.arange(20)
    )
    assert len(arrays) == 2 * len(keys) + 1 and len(fitted) == len(set(fitted)) > 20


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    study = Study.create(
        tmp_path_factory.mktemp("tuning") / "study",
        populations=["pair", "noise"],
        sample_sizes=[4, 30],
        methods=["sy", {"name": "axis.py", "axis": [0, 2, {"tune": [2, 0]}]}],
        classifiers=["quadratic", "linear"],
        dimensions=[1],
        choose_r=["cv"],
        replicates=200,
    )
    alike = {"mean": {"rest": 0}, "covariance": {"diagonal": {"rest": 1}}}
    classes = [{"name": name, **alike} for name in "ab"]
    study.write("data/populations/noise.yaml", {"features": 3, "classes": classes})
    study.write("axis.py", AXIS)
    study.run("tables")
    return study


@pytest.mark.parametrize("stem", ["r1", "r1.linear"])
def test_a_tuned_cell_has_the_errors_of_the_values_that_were_picked(tuned, stem):
    picks = Archive(str(tuned / f"results/cells/pair/n30/{TUNED}/{stem}.npz"))["pick"]
    fixed = [tuned.errors(f"pair/n30/axis+axis={axis}/{stem}") for axis in (2, 0)]
    assert tuned.errors(f"pair/n30/{TUNED}/{stem}") == pytest.approx(np.choose(picks, fixed))
    classifier = stem.partition(".")[2] or "quadratic"
    rows = tuned.table("tuning", population="pair", n=30, classifier=classifier)
    assert [(row["parameter"], row["value"]) for row in rows] == [("axis", "2"), ("axis", "0")]
    assert float(rows[1]["share"]) == pytest.approx(picks.mean())


def test_a_value_is_tuned_for_the_classifier_that_follows(tuned):
    """The third feature differs in spread alone, which a linear rule cannot use."""
    of_quadratic, of_linear = tuned.table("tuning", population="pair", n=30, value=2)
    assert float(of_quadratic["share"]) > float(of_linear["share"]) + 0.1


def test_on_noise_no_value_is_favoured(tuned):
    for row in tuned.table("tuning", population="noise", n=30):
        assert stats.binomtest(round(200 * float(row["share"])), 200).pvalue > 0.001


def test_a_choice_joins_the_table_of_errors_and_one_that_cannot_be_made_is_listed(tuned):
    wanted = {"population": "pair", "method": "sy", "classifier": "quadratic"}
    rows = tuned.table("choice_of_r", n=30, **wanted)
    assert sum(float(row["share"]) for row in rows) == pytest.approx(1) and len(rows) == 3
    (line,) = tuned.table("error_table", Method="SY", r="cv", Classifier="quadratic")
    assert float(line["pair, n = 30"].split()[0]) == pytest.approx(float(rows[0]["epmc"]), abs=1e-3)
    (skipped,) = tuned.table("skipped", n=4, r="cv", **wanted)
    assert "too few to train on" in skipped["reason"] and line["pair, n = 4"] == "note 1"
    assert f"Note 1: {skipped['reason']}" in (tuned / "results/tables/error_table.md").read_text()


@pytest.mark.parametrize(
    ("shrinkage", "message"),
    [
        ({"tune": []}, "tune: the list is empty"),
        ({"tune": 0.5}, "tune: must be a list"),
        ({"tun": [0.5]}, "did you mean 'tune'"),
        ({"tune": [0.5, 0.5]}, "0.5 is listed twice"),
        ({"tune": [0.5, 2]}, "shrinkage must be 'auto', or from 0 to 1"),
    ],
)
def test_bad_values_are_refused_before_any_job(study, shrinkage, message):
    with pytest.raises(InputError, match=message):
        planned(methods=[{"name": "sy_shrunk", "shrinkage": shrinkage}])
