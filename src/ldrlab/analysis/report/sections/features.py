"""How much the saved model leans on each feature."""

from ldrlab.analysis.report.findings import ComparisonFindings
from ldrlab.analysis.report.sections._style import is_comparison
from ldrlab.pages.sheet import WIDE, Sheet, shortened

TITLE = "Feature importance"
IS_FOLDED = True
SHOWN = 15
applies = is_comparison


def draw(findings: ComparisonFindings) -> Sheet:
    shown = findings.features.head(SHOWN)
    places = range(len(shown))
    sheet = Sheet(1, {}, height=0.19 * len(shown) + 0.1, left=2.1, width=WIDE)
    (axes,) = sheet.axes
    axes.barh(places, 100 * shown["importance"], 0.7, color="0.7")
    axes.hlines(places, 100 * shown["importance_low"], 100 * shown["importance_high"], "black")
    axes.set_yticks(places, [shortened(name, 32) for name in shown["feature"]])
    axes.set(
        xlabel="Share of the influence on the log odds, %",
        ylim=(len(shown) - 0.4, -0.6),
        xlim=(0, None),
    )
    axes.grid(axis="x")
    return sheet


FIGURES = {"features": draw}
TEMPLATE = """
{% if not held_out.has_signal %}<p class="caution">The model can't be told from guessing, so this order may be noise.</p>{% endif %}
{% call figure("features", "Each feature's influence") %}
Bars show how far one standard deviation of a feature moves the saved model's log odds, and lines where 80% of the folds put it.
The folds share most of their rows, so they agree even on noise.
Correlated features share their influence, and influence is not cause.
{% endcall %}
"""
