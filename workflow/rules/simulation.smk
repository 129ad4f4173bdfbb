# The simulation. A cell is one population, n, method, r and classifier, and one job.
# Later stages go first, which keeps Snakemake's list of waiting jobs short.


rule draws:
    """Draw the training samples that all methods share."""
    input:
        if_stale("draws"),
        population=results.population,
    output:
        draws=results.draws,
    log:
        results.log("draws/{population}/n{n}"),
    priority: 1
    group:
        if_short("samples")
    resources:
        **SIMULATING,
    params:
        n=lambda wildcards: as_size(wildcards.n),
        seed=study.seed,
        replicates=study.replicates,
        is_adaptive=bool(study.precision),
    run:
        call("study/simulation/stages.py", "write_draws", input, output, params, log)


rule directions:
    """Find one method's directions for every sample, once for all r."""
    input:
        if_stale("directions"),
        population=results.population,
        draws=results.draws,
    output:
        directions=results.directions,
    log:
        results.log("directions/{population}/n{n}/{method}"),
    wildcard_constraints:
        n="[0-9+]+",
        method=one_of(set(study.method_names) - {*study.each_r, *study.tuned}),
    priority: 2
    group:
        if_short("samples")
    resources:
        **SIMULATING,
    params:
        n=lambda wildcards: as_size(wildcards.n),
        method=lambda wildcards: study.method(wildcards.method),
        seed=study.seed,
        replicates=study.replicates,
        is_adaptive=bool(study.precision),
    run:
        call("study/simulation/stages.py", "write_directions", input, output, params, log)


rule directions_at_r:
    """The same, for a method that fits each r apart."""
    input:
        if_stale("directions_at_r"),
        population=results.population,
        draws=results.draws,
    output:
        directions=results.directions_at_r,
    log:
        results.log("directions/{population}/n{n}/{method}/r{r}"),
    wildcard_constraints:
        method=one_of(study.each_r),
    priority: 2
    group:
        if_short("samples")
    resources:
        **SIMULATING,
    params:
        n=lambda wildcards: as_size(wildcards.n),
        method=lambda wildcards: study.method(wildcards.method),
        r=lambda wildcards: int(wildcards.r),
        seed=study.seed,
        replicates=study.replicates,
        is_adaptive=bool(study.precision),
    run:
        call("study/simulation/stages.py", "write_directions", input, output, params, log)


rule cell:
    """Find the conditional error of every sample's rule."""
    input:
        if_stale("cell"),
        population=results.population,
        draws=results.draws,
        directions=directions_file,
    output:
        cell=results.cell,
    log:
        results.log("cells/{population}/n{n}/{method}/r{stem}"),
    wildcard_constraints:
        stem=stems(study.classifier_names),
    priority: 3
    group:
        if_short("cells")
    resources:
        **SIMULATING,
    params:
        key=cell_key,
        method=lambda wildcards: study.method(wildcards.method),
        classifier=lambda wildcards: study.classifier(cell_key(wildcards).classifier),
        seed=study.seed,
        replicates=study.replicates,
        precision=study.precision,
    run:
        call("study/simulation/stages.py", "write_cell", input, output, params, log)


rule baseline:
    """Find the error of a classifier that takes each sample's rows, in full dimension."""
    input:
        if_stale("baseline"),
        population=results.population,
        draws=results.draws,
    output:
        cell=results.cell,
    log:
        results.log("cells/{population}/n{n}/{method}/r{stem}"),
    wildcard_constraints:
        stem=stems(study.baseline_names),
    priority: 3
    group:
        if_short("cells")
    resources:
        **SIMULATING,
    params:
        key=cell_key,
        baseline=lambda wildcards: study.classifier(cell_key(wildcards).classifier),
        seed=study.seed,
        replicates=study.replicates,
        precision=study.precision,
        most_replicates=lambda wildcards: study.most_replicates[cell_key(wildcards).classifier],
    run:
        call("study/simulation/baseline.py", "write_baseline", input, output, params, log)


rule choice:
    """Let criteria pick r from each sample, and find the errors that follow."""
    input:
        if_stale("choice"),
        population=results.population,
        draws=results.draws,
        directions=directions_already_fitted,
    output:
        choice=results.choice,
    log:
        results.log("choices/{population}/n{n}/{method}/{criteria}"),
    priority: 3
    resources:
        **SIMULATING,
    params:
        choice_keys=choice_keys,
        method=lambda wildcards: study.method(wildcards.method),
        plugins=choice_plugins,
        seed=study.seed,
        replicates=study.replicates,
        precision=study.precision,
    run:
        call("study/simulation/choice.py", "write_choice", input, output, params, log)
