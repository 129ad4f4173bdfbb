"""The experiments that a comparison needs. Whatever can't be done is refused before any is run."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from ldrlab.analysis.checks import Inspection, Variant
from ldrlab.analysis.data.dataset import Dataset
from ldrlab.analysis.evaluation import panel, reliance
from ldrlab.analysis.evaluation.contenders import Contender
from ldrlab.analysis.evaluation.experiments import (
    CrossValidation,
    Experiment,
    Runner,
    run_experiments,
)
from ldrlab.analysis.evaluation.folds import default_repeats, repeated_folds
from ldrlab.analysis.evaluation.permutation import shuffled_experiments
from ldrlab.analysis.evaluation.procedure import FinalFit, Procedure
from ldrlab.analysis.evaluation.training_set import Recipe, unimputed_preparation
from ldrlab.analysis.evaluation.workers import WorkerDiedError
from ldrlab.analysis.measures.markers import strongest_features
from ldrlab.analysis.measures.predictions import Predictions
from ldrlab.core.linalg import Array
from ldrlab.errors import InputError

CURVE_REPEATS = 2  # for the error against a panel's size


class Results(NamedTuple):
    final: FinalFit
    cross_validations: Mapping[Experiment, CrossValidation]
    of_models: Mapping[Contender, Predictions | str]  # with no threshold; or why one was not run

    def predictions(self, experiment: Experiment | None) -> Predictions | None:
        """Those of its leading model, if it could be run."""
        held_out = experiment and self.cross_validations[experiment].of_the_lead()
        return held_out if isinstance(held_out, Predictions) else None

    def error(self, experiment: Experiment | None) -> float | None:
        held_out = self.predictions(experiment)
        return held_out.error.value if held_out else None


@dataclass(frozen=True)
class Design:
    data: Dataset
    contenders: list[Contender]  # the first is saved
    inspections: list[Inspection]
    batches: tuple[str, Array] | None  # a column of sites or batches, and each row's

    @cached_property
    def recipe(self) -> Recipe:
        options = self.data.options
        return Recipe(options.normalize, options.panel, options.gap_features)

    @cached_property
    def normalised_values(self) -> Array:
        """Of the whole table, for what describes it."""
        cohort = self.data.cohort
        preparation = unimputed_preparation(cohort, slice(None), self.recipe.normalize)
        return preparation.measured(cohort.values)

    @cached_property
    def folds(self) -> Array:
        cohort = self.data.cohort
        repeats = self.data.options.repeats or default_repeats(*cohort.values.shape)
        try:
            return repeated_folds(cohort.labels, cohort.groups, cohort.classes, repeats)
        except InputError as error:  # a class of one or two rows is often a slip in typing
            slips = (x for x in self.inspections if x.kind == "similar_labels")
            hints = [suspicion.text(math.nan) or "" for x in slips for suspicion in x.suspicions]
            raise InputError(". ".join([str(error), *hints])) from None

    @cached_property
    def _saved_alone(self) -> Procedure:
        sensitivity, positive = self.data.options.sensitivity, self.data.positive or 0
        return Procedure((self.contenders[0],), self.recipe, sensitivity, positive)

    @cached_property
    def main(self) -> Experiment:
        built_in = tuple(contender for contender in self.contenders if not contender.is_users)
        procedure = replace(self._saved_alone, contenders=built_in, describes_fits=True)
        return Experiment(procedure, self.data.cohort, self.folds)

    def _varied(self, variant: Variant) -> Experiment | None:
        """None if the rows do not allow it."""
        cohort, recipe = variant.of(self.data.cohort), self.recipe._replace(**variant.recipe)
        if recipe.panel:
            markers = len({*cohort.names} - cohort.covariates)
            recipe = recipe._replace(panel=min(recipe.panel, markers))
        with suppress(InputError):
            folds = repeated_folds(cohort.labels, cohort.groups, cohort.classes, len(self.folds))
            procedure = replace(self._saved_alone, recipe=recipe)
            return Experiment(procedure, cohort, folds) if cohort.features else None
        return None

    @cached_property
    def strongest(self) -> list[str]:
        ranked = strongest_features(
            self.data.cohort, self.normalised_values, self.recipe.gap_features
        )
        return ranked[: reliance.MOST_COLUMNS]

    @cached_property
    def quick_errors(self) -> list[float]:
        return reliance.quick_errors(
            self.data.cohort, self.recipe, self.folds, self.strongest
        ).tolist()

    @cached_property
    def without_strongest(self) -> list[Variant]:
        """None where no one column matters, as the quick model's word is then enough."""
        count = reliance.count_that_matter(self.quick_errors, 1 - 1 / len(self.data.cohort.classes))
        return [Variant(without=tuple(self.strongest[: i + 1])) for i in range(count)]

    @cached_property
    def covariates_alone(self) -> Variant | None:
        cohort = self.data.cohort
        markers = tuple(name for name in cohort.names if name not in cohort.covariates)
        return Variant(without=markers) if cohort.covariates else None

    @cached_property
    def variants(self) -> dict[Variant, Experiment | None]:
        """Those that leave out the same columns, and change nothing else, share an experiment."""
        suspicions = (x for inspection in self.inspections for x in inspection.suspicions)
        asked = [*self.without_strongest, *(x for y in suspicions for x in y.variants)]
        shared, variants = dict[object, Experiment | None](), {}
        for variant in filter(None, [self.covariates_alone, *asked]):
            is_plain = variant.groups is None and variant.rows is None and not variant.recipe
            if (key := frozenset(variant.without) if is_plain else variant) not in shared:
                shared[key] = self._varied(variant)
            variants[variant] = shared[key]
        return variants

    @cached_property
    def panels(self) -> dict[int, Experiment]:
        """By their size."""
        cohort, plain = self.data.cohort, replace(self._saved_alone, sensitivity=None)
        markers, size = len(cohort.features) - len(cohort.covariates), self.recipe.panel
        return {
            other: Experiment(
                replace(
                    plain, recipe=self.recipe._replace(panel=other if other < markers else None)
                ),
                cohort,
                self.folds[:CURVE_REPEATS],
            )
            for other in (panel.sizes_around(size, markers) if size else [])
        }

    @cached_property
    def shuffles(self) -> list[Experiment]:
        plain = replace(self.main, procedure=replace(self._saved_alone, sensitivity=None))
        return shuffled_experiments(plain, self.data.options.permutations or 0)

    @cached_property
    def experiments(self) -> list[Experiment]:
        variants = dict.fromkeys(filter(None, self.variants.values()))
        return [self.main, *variants, *self.panels.values(), *self.shuffles]

    def _users_rival(self, rival: Contender, runner: Runner) -> Predictions | str:
        """It has tasks of its own, so that it takes nothing with it if its process dies."""
        experiment = replace(self.main, procedure=Procedure((rival,), self.recipe))
        try:
            return run_experiments([experiment], runner)[0][experiment].predictions(rival)
        except WorkerDiedError:
            return "its process died; it may need more memory"

    def run(self, runner: Runner) -> Results:
        fit_final = partial(self._saved_alone.fit_final, self.data.cohort)
        cross_validations, (final,) = run_experiments(self.experiments, runner, [fit_final])
        main, saved = cross_validations[self.main], self.contenders[0]
        for outcome in (main.predictions(saved), final):
            if isinstance(outcome, str):
                raise InputError(f"the {saved.name} could not be fitted: {outcome}")
        of_models = {
            model: self._users_rival(model, runner) if model.is_users else main.predictions(model)
            for model in self.contenders
        }
        return Results(final, cross_validations, of_models)
