"""A permutation test (Ojala and Garriga 2010): how often do shuffled labels do as well?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ldrlab.analysis.data.folds import can_be_split, repeated_folds
from ldrlab.analysis.evaluation.experiments import Experiment
from ldrlab.analysis.metrics.predictions import Predictions
from ldrlab.core.duplicates import joined
from ldrlab.core.folds import by_first_row
from ldrlab.core.linalg import Array
from ldrlab.utils.errors import InputError

TRIES = 100  # at a shuffle that can be cross-validated


def shuffled(
    labels: Array, groups: Array, rng: np.random.Generator, sites: Array | None = None
) -> Array:
    """Shuffle the labels.

    Groups of one class swap their labels whole, within a site. One of several classes shuffles its
    own rows.
    """
    _, firsts = np.unique(groups, return_index=True)
    of_group = labels[firsts]
    is_pure = np.bincount(groups, labels != of_group[groups]) == 0
    site_of_group = np.zeros(len(firsts)) if sites is None else sites[firsts]
    for site in np.unique(site_of_group):
        swapping = is_pure & (site_of_group == site)
        of_group[swapping] = rng.permutation(of_group[swapping])
    within = np.empty_like(labels)
    within[np.argsort(groups, kind="stable")] = labels[
        np.lexsort((rng.random(len(labels)), groups))
    ]
    return np.where(is_pure[groups], of_group[groups], within)


def _shuffled_experiment(experiment: Experiment, rng: np.random.Generator) -> Experiment:
    cohort = experiment.cohort
    groups, sites = cohort.groups, cohort.strata
    if cohort.sites is not None and sites is None:  # no site has every class, so whole sites swap
        groups = joined(by_first_row(cohort.sites), groups)
    for _ in range(TRIES):
        labels, folds = shuffled(cohort.labels, groups, rng, sites), experiment.folds
        if can_be_split(labels, cohort.groups):
            if cohort.sites is None:
                folds = repeated_folds(labels, cohort.groups, cohort.classes, repeats=1)
            return Experiment(experiment.procedure, replace(cohort, labels=labels), folds)
    raise InputError("--permutations: shuffling these groups leaves a class too few rows")


def shuffled_experiments(experiment: Experiment, count: int) -> list[Experiment]:
    """Return an experiment for each shuffle, which fits all again in one round of folds."""
    rng = np.random.default_rng(0)
    return [_shuffled_experiment(experiment, rng) for _ in range(count)]


def first_round_error(held_out: Predictions) -> float:
    return round(float(held_out.units.balanced_weights @ held_out.wrong[0]), 12)


def p_value(observed: float, shuffled_errors: Sequence[float]) -> float:
    as_good = sum(error <= observed for error in shuffled_errors)
    return (1 + as_good) / (1 + len(shuffled_errors))
