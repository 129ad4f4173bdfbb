# The simulation. A cell is one population, n, method, r and classifier, and one job.
# Later stages go first, which keeps Snakemake's list of waiting jobs short.


rule draws:
    """Draw the training samples that all methods share."""
    input:
        unpack(job("simulation.jobs.write_draws", task=DRAWS.task)),
        population=results.population,
    output:
        draws=results.draws,
    log:
        results.log(DRAWS.name),
    priority: 1
    group:
        DRAWS.group
    resources:
        **DRAWS.resources,
    run:
        run_job(input, output, log)


rule directions:
    """Find one method's directions for every sample: once for all r, or for each if it must."""
    input:
        unpack(job("simulation.jobs.write_directions", task=DIRECTIONS.task)),
        population=results.population,
        draws=results.draws,
        code=DIRECTIONS.code,
        parts=DIRECTIONS.parts,
    output:
        directions=results.directions,
    log:
        results.log(DIRECTIONS.name),
    wildcard_constraints:
        n="[0-9+]+",
    priority: 2
    group:
        DIRECTIONS.group
    resources:
        **DIRECTIONS.resources,
    run:
        run_job(input, output, log)


rule cell:
    """Find the conditional error of every sample's classifier, after any reduction."""
    input:
        unpack(job("simulation.jobs.write_cell", key=cell_key, task=CELL.task)),
        population=results.population,
        draws=results.draws,
        directions=CELL.directions,
        code=CELL.code,
        parts=CELL.parts,
    output:
        cell=results.cell,
    log:
        results.log(CELL.name),
    priority: 3
    group:
        CELL.group
    resources:
        **CELL.resources,
    run:
        run_job(input, output, log)


rule choice:
    """Let criteria pick r from each sample, and find the errors that follow."""
    input:
        unpack(job("simulation.jobs.write_choice", task=CHOICE.task)),
        population=results.population,
        draws=results.draws,
        directions=CHOICE.directions,
        code=CHOICE.code,
        parts=CHOICE.parts,
    output:
        choice=results.choice,
    log:
        results.log(CHOICE.name),
    priority: 3
    resources:
        **CHOICE.resources,
    run:
        run_job(input, output, log)


rule part:
    """Compute a share of the replicates of a slow job above, on a core or a node of its own."""
    input:
        unpack(job("simulation.jobs.write_part", task=lambda w: tasks.part(w.task, int(w.part)))),
        population=lambda w: results.population.format(population=tasks[w.task].population),
        draws=lambda w: [results.draws.format(**vars(tasks[w.task]))],
        directions=PART.directions,
        code=PART.code,
    output:
        part=results.part,
    log:
        results.log("parts/{task}/{part}"),
    wildcard_constraints:
        part="[0-9]+",
    priority: 2
    resources:
        **PART.resources,
    run:
        run_job(input, output, log)
