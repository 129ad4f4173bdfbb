# Draw the figures, each as PNG and PDF.

# Each of these has a figure of its errors against r.
PLAIN = tuple(p.population for p in study.populations if study.methods and not p.point)
POINTS = tuple(p.population for p in study.populations if study.methods and p.point)
FEATURED = [p.population for p in study.populations if p.has_truth or not p.has_parameters]
MEASURED = [facts.population for facts in study.populations if facts.has_truth]
TWO_CLASS = [name for name in MEASURED if study.facts[name].m == 2]


rule error_figures:
    """Each method's error at each r: the paper's Figures 3-8."""
    input:
        unpack(
            job(
                "figures.errors.draw_error_figures",
                drawn=PLAIN,
                study=study.for_tables(),
                growing=study.growing,
                target_error=study.target_error,
            )
        ),
        epmc=results.table("epmc"),
        paired=results.table("paired"),
        choice_of_r=CHOICE_OF_R,
        populations=POPULATIONS,
    output:
        figures=figures("figure_errors", *map(paths.error_figure, PLAIN)),
        rivals=(
            figures("figure_rivals", "classifiers")
            if study.has_rivals or not study.methods
            else []
        ),
        sweeps=figures("figure_sweep", *expand("sweep_{name}", name=study.sweeps)),
        sizes=figures("figure_sizes", *expand("sizes_{name}", name=study.growing)),
        ranks=figures("figure_ranks", "mean_ranks") if study.is_ranked else [],
    log:
        results.log("error_figures"),
    priority: 3
    resources:
        **GATHERING,
    run:
        run_job(input, output, log)


rule separability_figures:
    """What each reduction keeps, and the ROC areas and curves."""
    input:
        unpack(
            job(
                "figures.separability.draw_separability_figures",
                methods=study.method_names,
                dimensions=study.dimensions,
                names=study.names,
            )
        ),
        populations=POPULATIONS,
        separability=results.table("separability"),
        feature_roc=results.table("feature_roc"),
        roc_curves=results.table("roc_curves"),
    output:
        kept=figures("figure_separability", *expand("separability_{name}", name=MEASURED)),
        features=figures("figure_features", *expand("features_{name}", name=FEATURED)),
        curves=figures("figure_roc", *expand("roc_{name}", name=TWO_CLASS)),
    log:
        results.log("separability_figures"),
    resources:
        **GATHERING,
    run:
        run_job(input, output, log)


FIGURES = [*rules.error_figures.output, *extras("figures", rules.separability_figures.output)]


if POINTS:

    rule point_figures:
        """Each method's error at each r, at every point of a sweep."""
        input:
            unpack(
                job(
                    "figures.errors.draw_point_figures",
                    drawn=POINTS,
                    study=study.for_tables(),
                )
            ),
            epmc=results.table("epmc"),
            populations=[results.population.format(population=name) for name in POINTS],
        output:
            figures=figures("figure_errors", *map(paths.error_figure, POINTS)),
        log:
            results.log("point_figures"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    FIGURES += extras("figures", rules.point_figures.output)


if study.published:

    rule published_figure:
        """How far our error rates are from the published ones."""
        input:
            unpack(
                job(
                    "figures.errors.draw_published_figure",
                    names=study.names,
                )
            ),
            published=results.table("published"),
        output:
            figure=figures("figure_published", "published"),
        log:
            results.log("published_figure"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    FIGURES += rules.published_figure.output


if study.example:

    rule example_figures:
        """A stand-in for the paper's Figures 1 and 2."""
        input:
            unpack(job("figures.teaching.draw_example_figures")),
            population=results.population.format(population=paths.EXAMPLE),
        output:
            plane=figures("figure_plane", "figure1"),
            line=figures("figure_line", "figure2"),
        log:
            results.log("example_figures"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    FIGURES += rules.example_figures.output


if study.teaching:

    rule teaching_figures:
        """Two figures that explain the separability measures."""
        input:
            unpack(
                job(
                    "figures.teaching.draw_teaching_figures",
                    teaching=study.teaching,
                    seed=study.seed,
                )
            ),
        output:
            scatter=figures("figure_scatter", "teaching_scatter"),
            overlap=figures("figure_overlap", "teaching_roc"),
        log:
            results.log("teaching_figures"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    FIGURES += extras("figures", rules.teaching_figures.output)
