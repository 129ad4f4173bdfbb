# The simulation. A cell is one population, n, method and r, and one job.
# These rules have priority, so that figures that need no cell fill the cores at the end.


rule draws:
    """Draw the training samples that all methods share."""
    input:
        STAGE_FILES["population"],
        plan.stamps("draws"),
    output:
        STAGE_FILES["draws"],
    log:
        "results/logs/draws/{population}/n{n}.log",
    priority: 1
    group:
        plan.group("samples")
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("draws"),
    params:
        recipe=plan.recipe("draws"),
    shell:
        JOB


rule directions:
    """Find one method's directions for every sample, once for all r."""
    input:
        STAGE_FILES["draws"],
        plan.stamps("directions"),
    output:
        STAGE_FILES["directions"],
    log:
        "results/logs/directions/{population}/n{n}/{method}.log",
    priority: 1
    group:
        plan.group("samples")
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("directions"),
    params:
        recipe=plan.recipe("directions"),
    shell:
        JOB


rule cell:
    """Find the conditional error of every sample's rule."""
    input:
        STAGE_FILES["draws"],
        plan.directions_for,
        plan.stamps("cell"),
    output:
        STAGE_FILES["cell"],
    log:
        "results/logs/cells/{population}/n{n}/{method}/r{r}.log",
    priority: 1
    group:
        plan.group("cells")
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("cell"),
    params:
        recipe=plan.recipe("cell"),
    shell:
        JOB
