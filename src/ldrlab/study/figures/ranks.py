"""Mean ranks over the populations: a panel for each n."""

from typing import Any

from matplotlib.ticker import MaxNLocator

from ldrlab.errors import counted
from ldrlab.pages.sheet import CHARACTER, Sheet, name_rows, shortened
from ldrlab.pages.style import Styles
from ldrlab.study.results.ranking import LEVEL, Ranking
from ldrlab.study.study import Design

MOST_PANELS, MOST_LINES, LONGEST_NAME = 6, 20, 40
UNDECIDED: dict[str, Any] = {"color": "black", "marker": "o", "linestyle": ""}
BEHIND = UNDECIDED | {"mfc": "white"}


def rank_figure(every: list[Ranking], design: Design, failures: Styles) -> Sheet:
    every = every[:MOST_PANELS]
    shown = [[*ranking.mean_ranks][:MOST_LINES] for ranking in every]
    names = [[shortened(c.text(design), LONGEST_NAME) for c in panel] for panel in shown]
    against = design.names.method(design.reference) if design.reference else "the first"
    legend = {f"Not shown to differ from {against}": UNDECIDED}
    if any(ranking.differing for ranking in every):
        legend[f"Differs from {against}, at {LEVEL:.0%}"] = BEHIND
    left = 0.25 + CHARACTER * max(len(name) for panel in names for name in panel)
    sheet = Sheet(
        len(every), legend | failures, columns=1, height=0.16 * max(map(len, shown)), left=left
    )
    for axes, ranking, contenders, texts in zip(sheet.axes, every, shown, names, strict=True):
        behind, count = ranking.differing, len(ranking.contenders)
        for style, wanted in ((UNDECIDED, False), (BEHIND, True)):
            places = [
                i for i, contender in enumerate(contenders) if (contender in behind) == wanted
            ]
            axes.plot([ranking.mean_ranks[contenders[i]] for i in places], places, **style)
        some = f" (the first {len(texts)})" if len(texts) < count else ""
        name_rows(axes, texts)
        axes.set(title=f"n = {ranking.n}{some}", ylim=(len(texts) - 0.5, -0.5))
        axes.set_xlim(0.5, 0.5 + ranking.mean_ranks[contenders[-1]])
        axes.set_xlabel(
            f"Mean rank among {count}, over {counted(len(ranking.units), 'population')}"
        )
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(axis="y")
    return sheet
