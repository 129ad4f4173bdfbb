# Draw the figures, each as PNG and PDF.


rule error_figures:
    """Each method's error at each r: the paper's Figures 3-8."""
    input:
        outputs.table("epmc"),
        outputs.table("separability"),
        plan.stamps("error_figures"),
    output:
        figures("error_figures"),
    log:
        "results/logs/error_figures.log",
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("error_figures"),
    params:
        recipe=plan.recipe("error_figures"),
    shell:
        JOB


rule separability_figures:
    """What each reduction keeps, and the ROC areas and curves."""
    input:
        plan.files("population"),
        rules.separability_tables.output,
        plan.stamps("separability_figures"),
    output:
        figures("separability_figures"),
    log:
        "results/logs/separability_figures.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("separability_figures"),
    params:
        recipe=plan.recipe("separability_figures"),
    shell:
        JOB


FIGURES = [*rules.error_figures.output, *rules.separability_figures.output]


if plan.has_paper:

    rule example_figures:
        """A stand-in for the paper's Figures 1 and 2."""
        input:
            STAGE_FILES["population"].format(population=outputs.EXAMPLE),
            plan.stamps("example_figures"),
        output:
            figures("example_figures"),
        log:
            "results/logs/example_figures.log",
        conda:
            ENVIRONMENT
        resources:
            **plan.resources("example_figures"),
        params:
            recipe=plan.recipe("example_figures"),
        shell:
            JOB

    FIGURES += rules.example_figures.output


if plan.study["teaching"]:

    rule teaching_figures:
        """Two figures that explain the separability measures."""
        input:
            plan.stamps("teaching_figures"),
        output:
            figures("teaching_figures"),
        log:
            "results/logs/teaching_figures.log",
        conda:
            ENVIRONMENT
        resources:
            **plan.resources("teaching_figures"),
        params:
            recipe=plan.recipe("teaching_figures"),
        shell:
            JOB

    FIGURES += rules.teaching_figures.output
