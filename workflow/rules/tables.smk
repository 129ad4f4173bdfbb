# Gather the tables, and check them against the paper.

HAS_SUBSPACES = study.methods and any(facts.has_parameters for facts in study.populations)


rule error_tables:
    """Error rates, their paired differences, the best reductions, and their subspaces."""
    input:
        unpack(
            job(
                "results.error_tables.write_error_tables",
                cell_keys=study.cells,
                choice_groups=study.choice_groups,
                undefined=study.skipped,
                undefined_choices=study.skipped_choices,
                facts=study.populations,
                study=study.for_tables(),
            )
        ),
        cells=CELLS,
        choices=CHOICES,
    output:
        epmc=table("epmc"),
        paired=table("paired"),
        best=table("best"),
        skipped=table("skipped"),
        failures=table("failures"),
        subspace=[table("subspace")] if HAS_SUBSPACES else [],
        error_table=typeset("error_table"),
        subspace_table=typeset("subspace_table") if HAS_SUBSPACES else [],
    log:
        results.log("error_tables"),
    priority: 3
    resources:
        **GATHERING,
    run:
        run_job(input, output, log)


rule spectrum_tables:
    """Ranks and singular values: the paper's Tables 1-7."""
    input:
        unpack(
            job(
                "results.spectra.write_spectrum_tables",
                methods=study.methods,
                names=study.names,
            )
        ),
        populations=POPULATIONS,
        directions=tasks.nested_directions(),
    output:
        singular_values=table("singular_values"),
        ranks=table("ranks"),
        table1=typeset("table1") if set(study.population_names) & set(paths.TABLE_1) else [],
        typeset=typeset(*map(paths.spectrum_table, study.population_names)),
    log:
        results.log("spectrum_tables"),
    resources:
        **GATHERING,
    run:
        run_job(input, output, log)


rule separability_tables:
    """How far apart the classes are, before and after each reduction."""
    input:
        unpack(
            job(
                "results.separability.write_separability_tables",
                methods=study.methods,
                dimensions=study.dimensions,
                names=study.names,
            )
        ),
        populations=POPULATIONS,
    output:
        separability=table("separability", "Separability"),
        feature_roc=table("feature_roc", "Separability"),
        roc=table("roc", "Separability"),
        roc_curves=table("roc_curves", "Separability"),
    log:
        results.log("separability_tables"),
    priority: 3
    resources:
        **GATHERING,
    run:
        run_job(input, output, log)


rule theorem:
    """Does SY's projection keep the Bayes rule?"""
    input:
        unpack(
            job(
                "results.theorem.write_theorem",
                names=study.names,
            )
        ),
        populations=POPULATIONS,
    output:
        theorem=table("theorem", "Checks"),
    log:
        results.log("theorem"),
    resources:
        **GATHERING,
    run:
        run_job(input, output, log)


rule timings:
    """Each method's time for a fit."""
    input:
        unpack(
            job(
                "results.timings.write_timings",
                cell_keys=study.cells,
                methods=study.methods,
                baselines=study.estimators,
                seed=study.seed,
                names=study.names,
            )
        ),
        populations=POPULATIONS,
    output:
        timings=table("timings"),
    log:
        results.log("timings"),
    resources:
        **GATHERING,
    run:
        run_job(input, output, log)


TIMINGS = [*rules.timings.output]  # a target, but no job's input
TABLES = [
    *rules.error_tables.output,
    *extras("tables", rules.spectrum_tables.output),
    *extras("tables", rules.separability_tables.output),
]
CHECKS = extras("checks", rules.theorem.output)
MODELLED = tuple(p for p in study.populations if p.has_data and p.evaluation == "normal")


if study.target_error:

    rule sample_size:
        """The n at which each method reaches the target error."""
        input:
            unpack(
                job(
                    "results.sample_size.write_sample_size",
                    target_error=study.target_error,
                    names=study.names,
                )
            ),
            epmc=results.table("epmc"),
        output:
            sample_size=table("sample_size"),
        log:
            results.log("sample_size"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    TABLES += rules.sample_size.output


if study.published:

    rule published:
        """Set the error rates that others have published beside ours."""
        input:
            unpack(
                job(
                    "results.published.write_published",
                    study=study.for_tables(),
                )
            ),
            stated=source(paths.published_file(study.published)),
            epmc=results.table("epmc"),
            choice_of_r=CHOICE_OF_R,
        output:
            published=table("published", "Checks"),
            published_table=typeset("published_table"),
        log:
            results.log("published"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    CHECKS += rules.published.output


if MODELLED:

    rule normality:
        """Do a data set's real rows agree with the normal classes that stand for them?"""
        input:
            unpack(
                job(
                    "results.normality.write_normality",
                    facts=MODELLED,
                    sample_sizes=study.sample_sizes,
                    seed=study.seed,
                    names=study.names,
                )
            ),
            populations=[results.population.format(population=p.population) for p in MODELLED],
        output:
            normality=table("normality", "Checks"),
        log:
            results.log("normality"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    CHECKS += rules.normality.output


if study.example:

    rule check:
        """Set the paper's numbers and claims beside ours."""
        input:
            unpack(
                job(
                    "results.paper.write_checks",
                    cell_keys=study.cells,
                    replicates=0 if study.precision else study.replicates,  # that every cell has
                    standardize=study.standardize,
                    names=study.names,
                )
            ),
            populations=POPULATIONS,
            cells=CELLS,
            epmc=results.table("epmc"),
            singular_values=results.table("singular_values"),
            ranks=results.table("ranks"),
            published=bundled("data/paper"),
        output:
            fidelity=table("fidelity", "Checks"),
            claims=table("claims", "Checks"),
            reference=table("reference", "Checks"),
        log:
            results.log("check"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    CHECKS += rules.check.output
