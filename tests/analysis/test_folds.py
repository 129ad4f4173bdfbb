"""All that is learnt in a fold comes from its training rows."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from ldrlab import MixedClassifier
from ldrlab.analysis.data.folds import default_repeats, repeated_folds
from ldrlab.analysis.models import procedure
from ldrlab.analysis.models.contenders import RIVALS, Contender
from ldrlab.analysis.models.cutoffs import cutoff
from ldrlab.analysis.models.training_set import PreparationSettings, prepare
from ldrlab.estimators.baselines import configured, load_baseline
from ldrlab.estimators.baselines.hdrda import HDRDA
from ldrlab.estimators.mixture_parts import RANKED
from tests.analysis.helpers import plan, quick, unequal


def untidy(p=6):
    """Gaps, a detection limit, a category, and subjects of one to three rows."""
    frame, rng = unequal(60, p=p).astype({"x2": object}), np.random.default_rng(0)
    frame.loc[rng.random(60) < 0.2, ["x0", "x4"]] = np.nan
    frame.loc[[3, 20, 41], "x2"] = "< LOD"
    who = np.repeat(range(30), np.tile([1, 2, 3], 10))
    return frame.assign(soil=rng.choice(["clay", "sand", "peat", ""], 60), who=who)


@pytest.mark.parametrize(
    "flags",
    [
        {"models": RIVALS, "save": "mixture", "priors": [0.8, 0.2]},
        {"models": ("logistic", "svm", "pls", "sy", "blend"), "p": 70},
        {"models": ("hdrda", "dlda", "centroids", "sparse_lda")},
        {"panel": 2, "covariates": ("x5",), "sensitivity": 0.8},
        {"normalize": "pqn", "gap_features": True, "panel": 3},
        {"normalize": "total", "sensitivity": 0.7, "save": "blend"},
        {"normalize": "snv"},
    ],
    ids=lambda flags: "-".join(flags),
)
def test_changing_a_folds_held_out_rows_or_labels_changes_nothing_in_its_fit(flags):
    main = plan(untidy(flags.pop("p", 6)), group="who", **flags).main
    cohort, (_, train, test) = main.cohort, next(main.splits())
    probe, others = test[:1], test[1:]
    values, labels = cohort.values.copy(), cohort.labels.copy()
    numbers = cohort.columns_of(cohort.measurements)
    values[np.ix_(others, numbers)] = np.random.default_rng(1).uniform(
        1e-3, 500, (len(others), len(numbers))
    )
    values[others[0], 1], labels[test] = np.nan, 1 - labels[test]
    changed = replace(cohort, values=values, labels=labels)
    before, after = (main.procedure.score_fold(x, train, probe) for x in (cohort, changed))
    assert not [x for x in before.scored.values() if isinstance(x, str)]
    assert pickle.dumps(before) == pickle.dumps(after)
    preparations = (prepare(x, train, main.procedure.recipe).preparation for x in (cohort, changed))
    assert len({*map(pickle.dumps, preparations)}) == 1


def test_a_threshold_comes_from_rows_and_subjects_that_its_model_never_saw(monkeypatch):
    main, fits = plan(untidy(), group="who", sensitivity=0.8).main, []
    cohort, rows = main.cohort, np.arange(60)
    monkeypatch.setattr(
        procedure, "prepare", lambda *x: fits.append((x[1], prepare(*x))) or fits[-1][1]
    )
    (rule,) = main.procedure.call_rules(cohort, rows, cohort.priors).values()
    probabilities = np.full(60, np.nan)
    for train, training in fits:
        unseen = np.setdiff1d(rows, train)
        assert not np.isin(cohort.groups[unseen], cohort.groups[train]).any()
        own = training.for_formula
        fitted = main.procedure.contenders[0].fit(own, cohort.priors, cohort.priors)
        scores = fitted.score(own.preparation.of_new_rows(cohort.values[unseen])).values
        probabilities[unseen] = np.exp(scores[:, 1])
    is_late = cohort.labels == 1
    expected = cutoff(probabilities[None, is_late], cohort.groups[is_late], 0.8)
    assert rule.threshold == pytest.approx(expected)


def test_the_rival_blend_is_read_from_the_mixture_and_is_the_blend_itself():
    flags = {"priors": [0.7, 0.3], "repeats": 1}
    read = quick(unequal(36), save="mixture", models=["blend"], **flags).scores["blend"]
    assert read == pytest.approx(quick(unequal(36), save="blend", **flags).scores["blend"])


@pytest.mark.parametrize("name", ["logistic", "svm"])
def test_a_wide_tables_principal_axes_give_the_rivals_own_scores(name):
    cohort = plan(unequal(48, p=120)).data.cohort
    training, new = prepare(cohort, np.arange(39), PreparationSettings()), cohort.values[39:]
    counts = np.bincount(training.labels)
    shares = counts / 39
    scores = (
        Contender(name, name)
        .fit(training, shares, shares)
        .score(training.preparation.of_new_rows(new))
        .values
    )
    direct = configured(
        load_baseline(name), shares if name == "logistic" else np.full(2, 0.5), counts, 0
    )
    expected = direct.fit(cohort.values[:39], training.labels).decision_function(new)
    assert scores[:, 1] - scores[:, 0] == pytest.approx(expected, abs=0.02)


def test_the_repeats_follow_the_shape_or_the_flag():
    shapes = [(60, 4), (100, 30), (178, 13), (200, 189), (40, 5000), (72, 7129)]
    assert [default_repeats(*shape) for shape in shapes] == [5, 4, 2, 1, 2, 1]
    assert quick(unequal(30), repeats=3).scores["formula"].shape == (3, 30, 2)
    few, more = (repeated_folds(np.arange(30) % 3 // 2, np.arange(30), "ab", n) for n in (2, 4))
    assert np.array_equal(few, more[:2])


def test_inner_folds_cannot_tell_noise_from_guessing_at_any_setting():
    """A setting that is scored on rows it was fitted to errs 0 on a wide table."""
    values, labels = np.random.default_rng(0).normal(size=(60, 200)), 1 * (np.arange(60) >= 40)
    model = HDRDA()
    assert model._held_out_errors(values, labels, np.arange(60), model._grid()).min() > 0.3


def test_no_subject_alone_sets_an_end_of_anything_that_the_mixture_keeps():
    """Whatever is blurred without the groups would reach this subject's twelve rows."""
    subject = np.repeat(range(25), [12] + [3] * 24)
    values = np.random.default_rng(0).normal(size=(len(subject), 3))
    values[subject == 0] += 6
    rule = MixedClassifier().fit(values, subject % 3 == 0, subject).rule_
    ranked = rule.forms.of(values[subject == 0], False)[RANKED]
    assert (rule.forms.rank_knots.max(axis=1) < 4.5).all()
    assert (rule.landmarks[0].max(axis=0) < ranked.min(axis=0)).all()
