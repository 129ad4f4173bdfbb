# Gather everything into one page, and end the run with a few lines.

DRAWN = {Path(file).stem for file in FIGURES}


rule write_report:
    """The report, the summary and the provenance."""
    input:
        unpack(
            job(
                "report.page.write_report",
                study=study,
                captions=tuple((name, file) for name, file in CAPTIONS.items() if name in DRAWN),
            )
        ),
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
    run:
        run_job(input, output, log)


onstart:
    check_writable(results_folder())
    wanted = {*TABLES, *CHECKS, *FIGURES, *TIMINGS}.union(*EXTRAS.values())
    say_removed(
        remove_leftovers(results_folder(), wanted),
        "that are no longer in the study: {}. Their cells are kept. To keep two studies apart, "
        "give each a folder with `results:`.",
    )


onsuccess:
    jobs, optional = runner.single_jobs(), [] if study.extras else sum(EXTRAS.values(), [])
    say_removed(
        remove_stale(results_folder(), jobs.values(), {*optional}),
        "that were made on request, and are now out of date: {}. `extras: true` keeps them fresh.",
    )
    # An earlier run's summary may be of other settings.
    summary = results_folder() / "summary.txt"
    is_fresh = (
        "write_report" in jobs and not jobs["write_report"].changes() and summary.exists()
    )
    closing = (
        summary.read_text("utf-8") if is_fresh else f"The results are in {results.folder}/."
    )
    logger.info(f"\n{closing.rstrip()}", extra={"closing": True})
