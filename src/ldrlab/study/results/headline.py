"""The results that lead a study. With `choose_r` they are the fair ones: one for each method."""

from ldrlab.storage.csv_file import Row, grouped
from ldrlab.study.keys import FULL
from ldrlab.study.results.error_rates import ROUNDING, Difference
from ldrlab.study.study import Design

CELL = ("population", "n", "method", "r", "classifier")


def headline_rows(epmc: list[Row], choice_of_r: list[Row], design: Design) -> list[Row]:
    """Like the rows of epmc.csv. A criterion's name stands as the r that it chose."""
    chosen = [
        rows[0] | {"r": rows[0]["criterion"]}
        for rows in grouped(
            choice_of_r, "population", "n", "method", "criterion", "classifier"
        ).values()
    ]
    return [row for row in epmc + chosen if design.is_headline(row["method"], row["r"])]


def headline_standings(headline: list[Row], paired: list[Row]) -> list[Row]:
    """Like the rows of best.csv, for the methods whose r was chosen."""
    gaps = {}
    for row in paired:
        cell = tuple(row[key] for key in CELL)
        other = (*cell[:2], *(row[f"other_{key}"] for key in CELL[2:]))
        gaps[cell, other] = Difference(float(row["difference"]), float(row["se"]))
        gaps[other, cell] = Difference(-float(row["difference"]), float(row["se"]))
    standings = []
    for rows in grouped(headline, "population", "n").values():
        rows = sorted(rows, key=lambda row: round(float(row["epmc"]) / ROUNDING))
        best = next((row for row in rows if row["method"] != FULL), rows[0])
        for row in rows:
            cell, leader = (tuple(side[key] for key in CELL) for side in (row, best))
            gap = Difference(0, 0) if row is best else gaps[cell, leader]
            standing = "baseline" if row["method"] == FULL else "best" if row is best else "tied"
            if standing != "tied" or not gap.is_clear:
                behind = {"difference": str(gap.mean), "se": str(gap.se)}
                standings.append(row | behind | {"standing": standing})
    return standings
