# Tables of what the training samples chose, and of the methods' ranks over the populations.

TUNED = {
    file: cell
    for file, cell in CELL_KEYS.items()
    if cell.method in study.tuned or cell.classifier in study.tuned_classifiers
}


if study.choices:

    rule choice_table:
        """How often each criterion picks each r, and the error that follows."""
        input:
            unpack(
                job(
                    "results.choices.write_choice_table",
                    choice_keys=study.choices,
                    choice_groups=study.choice_groups,
                    study=study.for_tables(),
                )
            ),
            choices=CHOICES,
        output:
            choice_of_r=table("choice_of_r"),
            choice_table=typeset("choice_table"),
        log:
            results.log("choice_table"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    TABLES += rules.choice_table.output


if TUNED:

    rule tuning_table:
        """How often each value of a tuned parameter is picked."""
        input:
            unpack(
                job(
                    "results.choices.write_tuning_table",
                    cell_keys=tuple(TUNED.values()),
                    study=study.for_tables(),
                )
            ),
            cells=[*TUNED],
        output:
            tuning=table("tuning"),
            tuning_table=typeset("tuning_table"),
        log:
            results.log("tuning_table"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    TABLES += rules.tuning_table.output


if study.may_select:

    rule selection_table:
        """The features that sparse rules use, against the true set."""
        input:
            unpack(
                job(
                    "results.choices.write_selection_table",
                    cell_keys=study.cells,
                    study=study.for_tables(),
                )
            ),
            cells=CELLS,
        output:
            selection=table("selection"),
        log:
            results.log("selection_table"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    TABLES += rules.selection_table.output


if study.is_ranked:

    rule rank_tables:
        """Mean ranks over the populations, and tests of which methods differ."""
        input:
            unpack(
                job(
                    "results.ranking.write_rank_tables",
                    study=study.for_tables(),
                )
            ),
            epmc=results.table("epmc"),
            choice_of_r=CHOICE_OF_R,
        output:
            mean_ranks=table("mean_ranks"),
            rank_tests=table("rank_tests"),
            rank_table=typeset("rank_table"),
        log:
            results.log("rank_tables"),
        resources:
            **GATHERING,
        run:
            run_job(input, output, log)

    TABLES += rules.rank_tables.output
