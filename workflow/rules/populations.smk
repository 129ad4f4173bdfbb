# Make each population: from its parameters, or from a data set.


# A cluster's nodes may have no network.
localrules:
    fetch,


rule fetch:
    """Download a UCI data set and check it against its snapshot."""
    input:
        unpack(
            job(
                "uci.fetch",
                uci=lambda wildcards: int(wildcards.uci),
                offline=study.offline,
            )
        ),
        snapshots=snapshot,
    output:
        rows=results.fetched_rows,
        record=results.fetched_record,
    log:
        results.log("fetch/{uci}"),
    priority: 5  # rows that differ should stop the run at its start
    resources:
        **GATHERING,
    run:
        run_job(input, output, log)


rule estimate:
    """Estimate a population from the rows of a data set."""
    input:
        unpack(
            job(
                "generation.estimate",
                definition=definition,
                kind=lambda wildcards: study.facts[wildcards.population].kind,
                digest=lambda wildcards: study.facts[wildcards.population].digest,
            )
        ),
        data=data_file,
        labels=labels_file,
    output:
        population=results.population,
    log:
        results.log("populations/{population}"),
    wildcard_constraints:
        population=one_of(name for name, facts in study.facts.items() if facts.has_data),
    priority: 4
    resources:
        **GATHERING,
    run:
        run_job(input, output, log)


rule generate:
    """Build a population, or one point of a sweep, from its parameters or its sampler."""
    input:
        unpack(
            job(
                "generation.generate",
                definition=definition,
                kind=lambda wildcards: study.facts[wildcards.population].kind,
                digest=lambda wildcards: study.facts[wildcards.population].digest,
                point=lambda wildcards: study.facts[wildcards.population].point,
            )
        ),
        code=sampler_file,
    output:
        population=results.population,
    log:
        results.log("populations/{population}"),
    wildcard_constraints:
        population=one_of(name for name, facts in study.facts.items() if not facts.has_data),
    priority: 4
    resources:
        **GATHERING,
    run:
        run_job(input, output, log)
