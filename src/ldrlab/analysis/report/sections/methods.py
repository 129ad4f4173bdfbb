"""A methods paragraph that covers what was run and nothing else, with the works that it cites."""

from collections.abc import Iterator
from importlib.metadata import version

from ldrlab import __version__
from ldrlab.analysis.evaluation.findings import ComparisonFindings, Findings, ValidationFindings
from ldrlab.analysis.metrics.rivals import BETTER, with_verdict
from ldrlab.analysis.metrics.strata import AUC
from ldrlab.analysis.models.calls import BALANCED
from ldrlab.analysis.models.saved import shares_text
from ldrlab.analysis.options import LIKELIEST
from ldrlab.analysis.report.sections import Section
from ldrlab.analysis.report.sections.works import WORKS
from ldrlab.core.disclosure import FEWEST_SUBJECTS
from ldrlab.tables.imputation import MedianImputer
from ldrlab.tables.normalisation import NORMALISATION_DESCRIPTIONS, PQN
from ldrlab.tables.schema import ID, UNUSED
from ldrlab.utils.errors import counted, listed

# The models in the field's words, since a paper's reader does not know our names for them.
CLASSIFIERS = {
    "mixture": "an ensemble of linear, quadratic and kernel discriminant rules",
    "blend": "an ensemble of quadratic discriminant rules",
    "formula": "ridge logistic regression with skewed features logged",
}
AFTER_REDUCTION = "quadratic discriminant analysis after linear dimension reduction"
REDUCTIONS = {
    "sy": "the method of Ounpraseuth et al. 2015",
    "sy_shrunk": "the method of Ounpraseuth et al. 2015 with shrunken covariances",
    "be": "the method of Brunzell and Eriksson",
    "sir": "sliced inverse regression",
    "save": "sliced average variance estimation",
    "chernoff": "the Chernoff criterion",
    "dr": "directional regression",
    "lda": "Fisher's linear discriminants",
    "pca": "principal component analysis",
    "lad": "likelihood acquired directions",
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
    if any(feature.is_pooled for feature in cohort.features):
        yield f"Levels that fewer than {FEWEST_SUBJECTS} subjects had in development were pooled."
    if data.rows.censored:
        yield (
            f"We kept {counted(data.rows.censored, 'value')} beyond a detection limit; one below it "
            "was set to half the limit, or else to about half the least training value."
        )
    if normaliser := preparation.normaliser:
        source = " (probabilistic quotient normalization; Dieterle et al. 2006)" * (
            normaliser.method == PQN
        )
        yield f"Each row's {len(normaliser.columns):,} measurements were {NORMALISATION_DESCRIPTIONS[normaliser.method]}{source}."
    if not (gaps := cohort.is_missing).any():
        yield "No value was missing."
        return
    if preparation.imputer is None:
        how = "with the mean of their term in the training rows"
    elif isinstance(preparation.imputer, MedianImputer):
        how = "with the medians of the development cohort"
    elif isinstance(findings, ValidationFindings):
        how = "without the outcome, at the conditional mean of a Gaussian copula that had been fitted to the development cohort alone"
    else:
        how = (
            "from a Gaussian copula of the features, at the conditional mean of the normal scores; "
            "where one class had more gaps than another, its excess in the training rows was drawn "
            "at random"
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
        if logged := fitted.logged_.sum():
            yield f"We took the logarithms of {counted(logged, 'skewed feature')}."
        yield "Classes were weighted alike, and the penalty on standardized terms was picked by an inner cross-validation."
    elif r := findings.model.dimensions:
        count = fitted.principal_components
        inputs = f"first {count} principal components of the " if count else ""
        chosen = "fixed beforehand" if options.dimensions else "chosen by an inner cross-validation"
        yield (
            f"The {inputs}standardized features were reduced to {counted(r, 'dimension')} by "
            f"{REDUCTIONS.get(options.save, options.save)}; that number was {chosen}. Classes were "
            "weighted alike, and the quadratic rule's log odds were calibrated in inner folds."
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
    if options.sensitivity:
        yield (
            f"The threshold was set for a sensitivity of {options.sensitivity:g} by an inner "
            "cross-validation, anew in each training fold."
        )
    repeated = f", repeated {len(folds)} times" if len(folds) > 1 else ""
    design = f"stratified {folds.max() + 1}-fold cross-validation{repeated}"
    if sites := len(findings.sites):
        how = "in turn" if folds.max() + 1 == sites else f"whole, in {folds.max() + 1} folds"
        design = f"holding out each of {sites:,} sites ({options.site}) {how}"
    yield f"We estimated performance by {design}. All preprocessing and tuning used the training folds alone."


def _probability_and_call(findings: Findings) -> Iterator[str]:
    model, rule = findings.model, findings.model.call_rule
    if training := model.training:
        shares = shares_text(model.classes, training.priors, training.positive)
        yield f"The model's probabilities assumed a prevalence of {shares}."
        if (
            findings.sites
            and findings.held_out.folds is not None
            and findings.data.population is None
        ):
            yield "The probabilities for a held-out site assumed the prevalence of the other sites."
    if rule.kind == LIKELIEST:
        yield "Each observation was assigned to its likeliest class."
    elif rule.positive is None:
        yield "Each observation was assigned to the class with the greatest ratio of probability to prevalence."
    else:
        why = ", the prevalence" if rule.kind == BALANCED else ""
        name = repr(model.classes[rule.positive])
        if ends := findings.fold_thresholds:
            how = "the prevalence in" if rule.kind == BALANCED else "set in"
            yield (
                f"A held-out observation was called {name} from its fold's own threshold, which was "
                f"{how} that fold's training rows and ranged from {ends[0]:.3g} to {ends[1]:.3g}; "
                f"the final model's was {rule.threshold:.3g}."
            )
        else:
            yield f"An observation was called {name} from a threshold probability of {rule.threshold:.3g}{why}."


def _validation(findings: ValidationFindings) -> Iterator[str]:
    size = ""
    if training := findings.model.training:
        each = ", ".join(
            f"{n:,} {name!r}"
            for name, n in zip(findings.model.classes, training.counts, strict=True)
        )
        size = f" to a development cohort of {training.counts.sum():,} observations ({each})"
        size += "".join(
            f", and recalibrated to {x.counts.sum():,} others" for x in training.updates
        )
    yield f"The model had been fitted beforehand{size}, and was applied unchanged."
    yield from _results(findings)
    if update := findings.update:
        refitted = "intercept" if update.step.slope == 1 else "intercept and slope"
        yield (
            f"We then refitted the model's {refitted} to this cohort. In cross-validation of that step, the "
            f"balanced error was {update.held_out.error.text()} and the Brier score {update.measures['plain_brier'].text()}."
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
    yield (
        f"With 95% intervals, the balanced error was {findings.held_out.error.text()}, the AUC "
        f"{measures['auc'].text()} and the Brier score {measures['plain_brier'].text()}."
    )
    if data.positive is not None:
        yield (
            f"For “{findings.cohort.classes[data.positive]}”, sensitivity was {measures['sensitivity'].text()} "
            f"and specificity {measures['specificity'].text()}. At a prevalence of {data.prevalence:.3g}, the "
            f"positive predictive value was {measures['ppv'].text()} and the negative {measures['npv'].text()}."
        )
        weighted = (
            ""
            if data.population is None
            else ", with the observations weighted to that prevalence,"
        )
        yield (
            f"For the probabilities as issued{weighted or ','} the ratio of observed to expected cases was "
            f"{measures['observed_to_expected'].text(2)}, the "
            f"calibration slope {measures['calibration_slope'].text(2)} and the intercept "
            f"{measures['calibration_intercept'].text(2)} (Van Calster et al. 2019); net benefit follows "
            "Vickers and Elkin 2006."
        )
    if findings.held_out.units.strata.any():
        yield (
            "Rows were compared only within a site: these measures are means of the sites' own, "
            "weighted by the harmonic mean of their classes' sizes, and the calibration slope had "
            "an intercept for each site."
        )
        if reach := findings.site_spreads[AUC].at_a_new_site:
            yield (
                "On the logit scale (Snell et al. 2018), a 95% prediction interval for the AUC at "
                "a new site was {:.3f} to {:.3f}.".format(*reach)
            )
    by_groups = "; Obuchowski 1997" if is_grouped else ""
    yield (
        "Intervals of rates are score intervals (Wilson 1927), combined over classes (Zou and Donner 2008); "
        f"that of the AUC takes its variance from placements (DeLong et al. 1988{by_groups})."
    )
    if units.is_cross_validated:
        yield (
            "The AUC was pooled over the folds of each repeat. " * (not findings.sites)
            + "All intervals were widened by an empirical factor, for the dependence between folds."
        )


def _comparisons(findings: ComparisonFindings) -> Iterator[str]:
    if added := findings.added_value:
        yield (
            f"On the same folds, the covariates alone ({', '.join(sorted(findings.cohort.covariates))}) had an AUC of "
            f"{added.covariates_alone.auc.text()}, and the other features changed it by {added.auc.text()}. "
            f"A score test of their coefficients in a logistic regression, with a simulated null distribution, gave p = {added.p_value:.2g}."
        )
    within = ["sites"] * bool(findings.sites) + [
        "subjects with several classes"
    ] * findings.held_out.has_pairs
    yield (
        f"Single features had Kruskal–Wallis tests{' within ' * bool(within)}{' and within '.join(within)}, with a saddlepoint "
        "correction for heavy ties, and q-values (Benjamini and Hochberg 1995)."
    )
    if findings.permutation_p:
        yield (
            f"In a permutation test (Ojala and Garriga 2010) with {findings.options.permutations:,} "
            f"shuffles, each repeating all fitting, p = {findings.permutation_p:.3g}."
        )
    if not (rivals := [standing.contender for standing in findings.standings[1:]]):
        return
    ours = [
        CLASSIFIERS.get(x.entry, x.title) + " (Barker and Rayens 2003)" * (x.entry == "pls")
        for x in rivals
        if not (x.is_reduction or x.is_users or x.entry in FROM_SCIKIT_LEARN)
    ]
    if reductions := [REDUCTIONS.get(x.name, x.name) for x in rivals if x.is_reduction]:
        ours.append(f"quadratic rules after linear reduction ({', '.join(reductions)})")
    by_source = {
        ", as ldrlab implements them": ours,
        f", from scikit-learn {version('scikit-learn')} (Pedregosa et al. 2011)": [
            x.title for x in rivals if x.entry in FROM_SCIKIT_LEARN
        ],
        "": [f"a classifier of our own ({x.name})" for x in rivals if x.is_users],
    }
    lists = ["; ".join(names) + source for source, names in by_source.items() if names]
    better = [
        (REDUCTIONS | CLASSIFIERS).get(x.contender.entry, x.contender.title)
        for x in with_verdict(findings.standings, BETTER)
    ]
    yield (
        "By corrected paired intervals on the same folds (Nadeau and Bengio 2003), with Bonferroni's "
        f"adjustment, we compared the model with {'; and with '.join(lists)}."
    )
    if better:
        yield f"The balanced error was clearly lower with {', and with '.join(better)}."
    else:
        yield "No alternative had a clearly lower balanced error."


def _limitations(findings: Findings) -> Iterator[str]:
    """State what the checks found, as a reader of the paper should know it."""
    found = []
    for outcome in findings.outcomes:
        columns = [*dict.fromkeys(name for x in outcome.cautions for name in x.columns)]
        if outcome.cautions:
            found.append(
                outcome.looks_for.partition(". ")[0] + f" ({listed(columns)})" * bool(columns)
            )
    if found:
        yield f"As a limitation of these results, automatic checks found {'; and '.join(found)}."


def paragraph(findings: Findings) -> str:
    cohort = findings.cohort
    sentences = [
        f"We predicted {findings.options.label} ({len(findings.held_out.present)} classes, "
        f"{counted(len(cohort.labels), 'observation')}) from "
        f"{counted(len(cohort.features), 'feature')} by "
        f"{CLASSIFIERS.get(findings.model.kind, AFTER_REDUCTION)}, in ldrlab {__version__}.",
        *_preparation(findings),
    ]
    if isinstance(findings, ComparisonFindings):
        sentences += [*_fitting(findings), *_probability_and_call(findings)]
        sentences += [*_results(findings), *_comparisons(findings)]
    else:
        assert isinstance(findings, ValidationFindings)
        sentences += [*_probability_and_call(findings), *_validation(findings)]
    return " ".join([*sentences, *_limitations(findings)])


def references(findings: Findings) -> list[tuple[str, str, str]]:
    """List the works that the paragraph cites, and the one that the section on markers does."""
    text = paragraph(findings) + "Ambroise and McLachlan 2002" * isinstance(
        findings, ComparisonFindings
    )
    return [work for citation, work in WORKS.items() if citation in text]


METHODS_SECTION = Section(
    "methods",
    title="Methods, for a paper",
    helpers={"paragraph": paragraph, "references": references},
    template="""
<blockquote><p>{{ helpers.paragraph(findings) }}</p></blockquote>
<details><summary>References</summary><ul class="note">
{% for work, journal, pages in helpers.references(findings) %}<li>{{ work }} <i>{{ journal }}</i> {{ pages }}.</li>
{% endfor %}
</ul></details>
""",
)
