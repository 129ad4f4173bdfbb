"""Draw each population's error rates."""

from ldrlab.figures.errors import error_figure
from ldrlab.figures.style import method_styles
from ldrlab.method import FULL
from ldrlab.plan import outputs
from ldrlab.store import Recipe
from ldrlab.tables.files import column, read_table, select


def run(study: Recipe) -> None:
    epmc, separability, styles = (
        read_table("epmc"),
        read_table("separability"),
        method_styles(study),
    )
    for facts in study["populations"]:
        name = facts["population"]
        (bpmc,) = column(select(separability, population=name, method=FULL), "bpmc")
        sheet = error_figure(study, facts, select(epmc, population=name), bpmc, styles)
        sheet.save(outputs.error_figure(name))
