"""A methods paragraph that covers what was run and nothing else, with the works that it cites."""

from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from ldrlab import __version__
from ldrlab.analysis.data.schema import ID, UNUSED
from ldrlab.analysis.measures.standings import BETTER, with_verdict
from ldrlab.analysis.report.findings import ComparisonFindings, Findings
from ldrlab.analysis.report.sections._works import WORKS
from ldrlab.errors import counted
from ldrlab.preprocessing.imputation import MedianImputer
from ldrlab.preprocessing.normalisation import DESCRIPTIONS, PQN

TITLE = "Methods, for a paper"
CLASSIFIERS = {
    "mixture": "mixed classifier",
    "blend": "blended quadratic classifier",
    "formula": "ridge logistic regression",
}
FROM_SCIKIT_LEARN = ("logistic", "svm", "forest")
BLEND = (
    "regularized discriminant rules (Friedman 1989) and quadratic rules after linear dimension "
    "reduction (Loog and Duin 2004; Ounpraseuth et al. 2015)"
)


def _preparation(findings: Findings) -> Iterator[str]:
    cohort, data, preparation = findings.cohort, findings.data, findings.model.preparation
    if data.rows.left_out:
        yield f"We left out {counted(data.rows.left_out, 'row')} with no label or of other classes."
    unused = len(data.schema.with_role(UNUSED) + data.schema.with_role(ID))
    if unused and isinstance(findings, ComparisonFindings):
        yield f"{counted(unused, 'other column')} {'was' if unused == 1 else 'were'} not used."
    if categories := sum(bool(feature.levels) for feature in cohort.features):
        yield f"We coded {counted(categories, 'categorical feature')} as indicators."
    if data.rows.censored:
        yield (
            f"We kept {counted(data.rows.censored, 'value')} beyond a detection limit; one below it "
            "was set to half the limit, or else to half the least training value."
        )
    if normaliser := preparation.normaliser:
        source = " (probabilistic quotient normalization; Dieterle et al. 2006)" * (
            normaliser.method == PQN
        )
        yield f"Each row's {len(normaliser.columns):,} measurements were {DESCRIPTIONS[normaliser.method]}{source}."
    if not (gaps := cohort.is_missing).any():
        yield "No value was missing."
        return
    how = (
        "with the training medians"
        if isinstance(preparation.imputer, MedianImputer)
        else "without the outcome, from a Gaussian copula of the features: by a random draw in "
        "training rows, and at the conditional mean of the normal scores in test rows"
    )
    yield (
        f"We imputed {counted(gaps.sum(), 'missing value')} ({gaps.mean():.1%}, in "
        f"{counted(gaps.any(axis=1).sum(), 'row')} and {counted(gaps.any(axis=0).sum(), 'feature')}) {how}."
    )
    if len(preparation.gap_columns):
        yield f"{counted(len(preparation.gap_columns), 'indicator')} of a missing value served as features too."


def _fitting(findings: ComparisonFindings) -> Iterator[str]:
    options, folds, fitted = findings.options, findings.held_out.folds, findings.final.classifier
    assert folds is not None
    if options.save == "formula":
        yield (
            f"Skewed features with no negative value were logged ({fitted.logged_.sum():,} of them), classes "
            "were weighted alike, and the penalty on standardized terms was picked by an inner cross-validation."
        )
    elif options.save == "blend":
        yield f"The classifier averages {BLEND}, weighted by their fit in an inner cross-validation."
    else:
        yield (
            f"The classifier averages the probabilities of three parts: a blend of {BLEND}; ridge "
            "regressions of the class indicators; and penalized discriminants (Hastie et al. 1994) "
            "with Laplacian kernels. All weights came from an inner cross-validation."
        )
    if findings.panel:
        yield (
            f"A panel of {counted(len(findings.panel), 'feature')} was picked by stepwise discriminant "
            "analysis of normal scores, anew in each training fold (Ambroise and McLachlan 2002); on "
            f"all observations it was {', '.join(findings.panel)}."
        )
    if threshold := findings.model.threshold:
        yield (
            f"The threshold for a sensitivity of {options.sensitivity:g} was set by an inner "
            f"cross-validation of each training fold; on all observations it was {threshold.probability:.3g}."
        )
    repeated = f", repeated {len(folds)} times" if len(folds) > 1 else ""
    yield (
        f"We estimated performance by stratified {folds.max() + 1}-fold cross-validation{repeated}. "
        "All preprocessing and tuning used the training folds alone."
    )


def _results(findings: Findings) -> Iterator[str]:
    data, units, measures = findings.data, findings.held_out.units, findings.measures
    is_grouped = units.count < len(units.labels)
    if is_grouped:
        by = (
            f"by {data.schema.subjects.column}"
            if data.schema.subjects
            else "exact duplicates were joined"
        )
        kept = "each kept in one fold and " if units.is_cross_validated else ""
        yield f"The observations formed {units.count:,} independent groups ({by}), {kept}allowed for in every interval."
    yield from (f"[To be addressed: {caution.text}]" for caution in findings.cautions)
    yield (
        f"With 95% intervals, the balanced error was {findings.held_out.error.text()}, the AUC "
        f"{measures['auc'].text()} and the Brier score {measures['plain_brier'].text()}"
        + (
            "."
            if np.allclose(measures["brier"], measures["plain_brier"])
            else f", or {measures['brier'].text()} with classes weighted by the priors."
        )
    )
    if data.positive is not None:
        yield (
            f"For “{findings.cohort.classes[data.positive]}”, sensitivity was {measures['sensitivity'].text()} "
            f"and specificity {measures['specificity'].text()}. At a prevalence of {data.prevalence:.3g}, the "
            f"positive predictive value was {measures['ppv'].text()}, the negative {measures['npv'].text()}, the "
            f"calibration slope {measures['calibration_slope'].text(2)} and the intercept "
            f"{measures['calibration_intercept'].text(2)} (Van Calster et al. 2019); net benefit follows "
            "Vickers and Elkin 2006."
        )
    by_groups = "; Obuchowski 1997" if is_grouped else ""
    yield (
        "Intervals of rates are score intervals (Wilson 1927), combined over classes (Zou and Donner 2008); "
        f"that of the AUC takes its variance from placements (DeLong et al. 1988{by_groups})."
    )
    if units.is_cross_validated:
        yield "All were widened for the dependence between folds (see Bates et al. 2024)."


def _comparisons(findings: ComparisonFindings) -> Iterator[str]:
    if added := findings.added_value:
        yield (
            f"On the same folds, the covariates alone ({', '.join(sorted(findings.cohort.covariates))}) had an AUC of "
            f"{added.covariates_alone.auc.text()}, and the other features changed it by {added.auc.text()}."
        )
    yield "Single features had Kruskal–Wallis tests, with q-values (Benjamini and Hochberg 1995)."
    if findings.permutation_p:
        yield (
            f"In a permutation test (Ojala and Garriga 2010) with {findings.options.permutations:,} "
            f"shuffles, each repeating all fitting, p = {findings.permutation_p:.3g}."
        )
    if not (rivals := [standing.contender for standing in findings.standings[1:]]):
        return
    ours = [
        x.title + " (Barker and Rayens 2003)" * (x.entry == "pls")
        for x in rivals
        if not (x.is_reduction or x.is_users or x.entry in FROM_SCIKIT_LEARN)
    ]
    if reductions := [x.name for x in rivals if x.is_reduction]:
        ours.append(f"quadratic rules after linear reduction ({', '.join(reductions)})")
    by_source = {
        ", as ldrlab implements them": ours,
        f", from scikit-learn {version('scikit-learn')} (Pedregosa et al. 2011)": [
            x.title for x in rivals if x.entry in FROM_SCIKIT_LEARN
        ],
        "": [x.title for x in rivals if x.is_users],
    }
    lists = [", ".join(names) + source for source, names in by_source.items() if names]
    better = [x.contender.title for x in with_verdict(findings.standings, BETTER)]
    yield (
        "By corrected paired intervals on the same folds (Nadeau and Bengio 2003), with Bonferroni's "
        f"adjustment, we compared it with {'; and with '.join(lists)}."
    )
    yield f"Clearly better: {', '.join(better)}." if better else "None was clearly better."


def paragraph(findings: Findings) -> str:
    cohort = findings.cohort
    sentences = [
        f"We predicted {findings.options.label} ({len(findings.held_out.present)} classes, "
        f"{counted(len(cohort.labels), 'observation')}) from {counted(len(cohort.features), 'feature')} with "
        f"the {CLASSIFIERS[findings.model.kind]} of ldrlab {__version__}, under {findings.priors}.",
        *_preparation(findings),
    ]
    if isinstance(findings, ComparisonFindings):
        return " ".join(
            [*sentences, *_fitting(findings), *_results(findings), *_comparisons(findings)]
        )
    fixed = "The model had been fitted beforehand, and was applied unchanged."
    return " ".join([*sentences, fixed, *_results(findings)])


def references(findings: Findings) -> list[tuple[str, str, str]]:
    """The section on markers cites one work besides."""
    text = paragraph(findings) + "Ambroise and McLachlan 2002" * isinstance(
        findings, ComparisonFindings
    )
    return [work for citation, work in WORKS.items() if citation in text]


TEMPLATE = """
<blockquote><p>{{ section.paragraph(findings) }}</p></blockquote>
<details><summary>References</summary><ul class="note">
{% for work, journal, pages in section.references(findings) %}<li>{{ work }} <i>{{ journal }}</i> {{ pages }}.</li>
{% endfor %}
</ul></details>
"""
