"""Write mean_ranks.csv, rank_tests.csv, and the ranks in typeset form."""

from ldrlab.errors import counted
from ldrlab.pages.typeset import write_typeset
from ldrlab.storage.csv_file import read_csv
from ldrlab.study.results.error_table import NO_RESULT, Notes, headings, in_order
from ldrlab.study.results.headline import headline_rows
from ldrlab.study.results.ranking import Pair, Ranking, rankings
from ldrlab.study.results.table_file import write_table
from ldrlab.study.study import Design

CAPTION = (
    "Mean rank of the expected error over the populations, with n training observations per class; "
    "1 is the least error, and a sweep counts once. A dagger marks what differs from {}, by "
    "Wilcoxon's signed-rank test with Holm's correction over {}."
)
ALL_PAIRS = "the first-ranked, which is picked with hindsight", "all pairs"


def _write_typeset(files: list[str], every: list[Ranking], design: Design) -> None:
    notes, texts = Notes(), []
    for ranking in every:
        differing = ranking.differing
        texts.append(
            {c: f"{rank:.2f}{'†' * (c in differing)}" for c, rank in ranking.mean_ranks.items()}
        )
        for contender, name in ranking.left_out.items():
            texts[-1][contender] = notes.mark(
                f"it has no result for {design.names.population(name)}"
            )
    rows = [
        [
            *c.words(design),
            *(by_contender.get(c) or notes.mark(NO_RESULT) for by_contender in texts),
        ]
        for c in in_order(
            (contender for by_contender in texts for contender in by_contender), design
        )
    ]
    header = [
        *headings(design),
        *(f"n = {x.n}, {counted(len(x.units), 'population')}" for x in every),
    ]
    against = (
        (design.names.method(design.reference), "its rivals") if design.reference else ALL_PAIRS
    )
    sentences = [
        CAPTION.format(*against),
        *dict.fromkeys(ranking.why_untestable for ranking in every if ranking.why_untestable),
        *(f"No criterion chose r for {design.names.method(x)}." for x in design.unchosen_methods),
    ]
    write_typeset(files, " ".join(sentences) + notes.text, header, rows, len(headings(design)))


def write(
    epmc: str,
    choice_of_r: list[str],
    mean_ranks: str,
    rank_tests: str,
    rank_table: list[str],
    design: Design,
) -> None:
    picks = [row for file in choice_of_r for row in read_csv(file)]
    headline = headline_rows(read_csv(epmc), picks, design)
    every = list(rankings(headline, design.reference, design.baselines))
    write_table(
        mean_ranks,
        ["method", "r", "classifier", "n", "mean_rank", "populations", "friedman_p"],
        (
            [*contender, ranking.n, rank, len(ranking.units), ranking.friedman_p]
            for ranking in every
            for contender, rank in ranking.mean_ranks.items()
        ),
        design.names,
    )
    contenders = [
        f"{side}{key}" for side in ("", "other_") for key in ("method", "r", "classifier")
    ]
    write_table(
        rank_tests,
        ["n", *contenders, *Pair._fields[2:]],
        (
            [ranking.n, *pair.ahead, *pair.behind, *pair[2:]]
            for ranking in every
            for pair in ranking.pairs
        ),
        design.names,
    )
    _write_typeset(rank_table, every, design)
