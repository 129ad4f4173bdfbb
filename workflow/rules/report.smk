# Gather everything into one page, and end the run with a few lines.

DRAWN = {Path(file).stem for file in FIGURES}


rule write_report:
    """The report, the summary and the provenance."""
    input:
        if_stale("write_report"),
        tables=[*TABLES, *CHECKS],
        figures=FIGURES,
        populations=POPULATIONS,
        cells=CELLS,
        fetches=FETCHES,
        templates=[*bundled("workflow/report"), *map(source, SHARED_TEMPLATES)],
    output:
        page=reported(results.report, "report", "Report"),
        summary=results.summary,
        provenance=results.provenance,
    log:
        results.log("write_report"),
    resources:
        **GATHERING,
    params:
        study=study,
        captions=tuple((name, file) for name, file in CAPTIONS.items() if name in DRAWN),
    run:
        call("study/report/page.py", "write_report", input, output, params, log)


onstart:
    check_writable(Path(results.folder))
    wanted = {*TABLES, *CHECKS, *FIGURES, *TIMINGS}.union(*ON_REQUEST.values())
    if removed := remove_leftovers(Path(results.folder), wanted):
        logger.warning(
            f"Removed {len(removed)} tables and figures that are no longer in the study: "
            f"{listed(sorted({Path(file).stem for file in removed}), 20)}. Their cells are kept. "
            "To keep two studies apart, give each a folder with `results:`."
        )
    if not workflow.use_threads:
        logger.warning(
            "This run will be several times as fast with the line "
            "`force-use-threads: true` in profiles/default/config.yaml."
        )


onsuccess:
    if workflow.touch:
        runner.accept_stale_results()
    # An earlier run's summary may be of other settings.
    is_fresh = not runner.job("write_report", {}).changes()
    closing = (
        Path(results.summary).read_text("utf-8")
        if is_fresh
        else f"The results are in {results.folder}/."
    )
    logger.info(f"\n{closing.rstrip()}", extra={"closing": True})
