"""The report's sections on the measures at each site, and within each subgroup."""

from typing import Any

import numpy as np
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullFormatter

from ldrlab.analysis.evaluation.findings import Findings
from ldrlab.analysis.metrics.strata import AUC, ERROR, RATIO
from ldrlab.analysis.report.sections import COLUMN, SAVED_COLOUR, Section
from ldrlab.reporting.figures import BAYES_LINE, Sheet, room_for, shortened

SITE_MEASURES = {AUC: "AUC", ERROR: "Balanced error", RATIO: "Observed to expected"}
MOST_DRAWN = 20  # the largest sites
RATIOS = (0.05, 20)  # the axis reaches no further


def has_sites(findings: Findings) -> bool:
    return bool(findings.sites)


def site_measures(findings: Findings) -> list[str]:
    return [key for key in SITE_MEASURES if key != RATIO or findings.data.positive is not None]


def draw_sites(findings: Findings) -> Sheet:
    largest = sorted(findings.shown_sites, key=lambda site: -site.rows)[:MOST_DRAWN]
    sites = [site for site in findings.shown_sites if site in largest]
    names = [*(shortened(site.name, 16) for site in sites), "Mean", "A new site"]
    # One above another, the panels can be read on a phone.
    panels, height = len(site_measures(findings)), 0.17 * len(names) + 0.1
    sheet = Sheet(panels, {}, columns=1, height=height, left=room_for(names), width=COLUMN)
    for axes, key in zip(sheet.axes, site_measures(findings), strict=True):
        least = RATIOS[0] if key == RATIO else 0
        for place, site in enumerate(sites):
            if interval := site.measures.get(key):
                value, *ends = (max(x, least) for x in interval)
                axes.plot(ends, [place, place], color="0.25")
                axes.plot(value, place, "s", color="0.25", clip_on=False)
        value, *ends = (max(x, least) for x in findings.headlines[key])
        axes.plot(ends, [len(sites)] * 2, color=SAVED_COLOUR)
        axes.plot(value, len(sites), "D", color=SAVED_COLOUR, clip_on=False)
        if reach := findings.site_spreads[key].at_a_new_site:
            style: dict[str, Any] = {
                "color": SAVED_COLOUR,
                "lw": 4,
                "alpha": 0.4,
                "solid_capstyle": "butt",
            }
            axes.plot(reach, [len(sites) + 1] * 2, **style)
        axes.axvline({AUC: 0.5, ERROR: findings.held_out.chance, RATIO: 1}[key], **BAYES_LINE)
        if key == RATIO:
            axes.set_xscale("log")
            low, high = axes.get_xlim()
            axes.set_xlim(max(min(low, 0.5), RATIOS[0]), min(max(high, 2), RATIOS[1]))
            ticks = [0.5, 1, 2] if np.ptp(np.log10(axes.get_xlim())) < 1 else [0.1, 0.3, 1, 3, 10]
            axes.xaxis.set(major_locator=FixedLocator(ticks), minor_formatter=NullFormatter())
            axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.set(xlabel=SITE_MEASURES[key], ylim=(len(names) - 0.5, -0.5))
        axes.set_yticks(range(len(names)), names)
    return sheet


SITES_SECTION = Section(
    "sites",
    title="Sites",
    applies=has_sites,
    figures={"sites": draw_sites},
    helpers={
        "site_measures": site_measures,
        "MOST_DRAWN": MOST_DRAWN,
        "SITE_MEASURES": SITE_MEASURES,
    },
    template="""
{% set keys = helpers.site_measures(findings) %}
<p>{% if held_out.folds is not none %}Each site was predicted by a model that saw none of its rows. {% endif %}
A model is used at one site at a time, so the headline compares rows only within a site. It is the mean of the sites' own measures, in which a site
counts for more the more rows it has of its smaller class. Any one new site may differ by more than the mean's interval, and its 95% range needs three sites.</p>
{% if findings.known_sites is defined and findings.known_sites %}
<p class="note">For new rows of the sites that it was trained on, the error within a site is {{ findings.known_sites.error.text() }} and the AUC {{ findings.known_sites.auc.text() }}.</p>
{% endif %}
{% call figure("sites", "A forest plot of the sites") %}
Each site's measures with 95% intervals{{ ", for the %d largest" % helpers.MOST_DRAWN if findings.sites | length > helpers.MOST_DRAWN }}. A dotted line marks guessing, or risks that add up to the cases.
{% endcall %}
{% call table(["Site", "Rows"] + (helpers.SITE_MEASURES.values() | list)[: keys | length]) %}
<tbody>
{% for site in findings.shown_sites %}
<tr><td class="label">{{ site.name }}</td><td>{{ "{:,}".format(site.rows) }}</td>
{% for key in keys %}<td>{{ interval(site.measures[key], 2) if key in site.measures else "lacks a class" }}</td>{% endfor %}</tr>
{% endfor %}
</tbody><tbody>
<tr><td class="name">Mean</td><td></td>{% for key in keys %}<td>{{ interval(findings.headlines[key], 2) }}</td>{% endfor %}</tr>
<tr><td class="name">A new site</td><td></td>
{% for key in keys %}<td>{{ "%.2f to %.2f" % findings.site_spreads[key].at_a_new_site if findings.site_spreads[key].at_a_new_site else "not bounded" }}</td>{% endfor %}</tr>
</tbody>
{% endcall %}
""",
)


SUBGROUP_MEASURES = {
    "balanced_error": "Balanced error",
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}


def has_subgroups(findings: Findings) -> bool:
    return bool(findings.subgroups)


SUBGROUPS_SECTION = Section(
    "subgroups",
    title="Subgroups",
    applies=has_subgroups,
    helpers={"SUBGROUP_MEASURES": SUBGROUP_MEASURES},
    template="""
{% set keys = (helpers.SUBGROUP_MEASURES | list)[: 2 if data.positive is none else 4] %}
{% call table(["Column", "Value", "Rows"] + (helpers.SUBGROUP_MEASURES.values() | list)[: keys | length], names=2) %}
<tbody>
{% for subgroup in findings.subgroups %}
<tr><td class="label">{{ subgroup.column }}</td><td class="label">{{ subgroup.value }}</td><td>{{ subgroup.rows }}</td>
{% for key in keys %}<td>{{ interval(subgroup.measures[key], 2) if key in subgroup.measures else "too few" }}</td>{% endfor %}</tr>
{% endfor %}
</tbody>
{% endcall %}
<p class="note">These are the same model's predictions, with 95% intervals. Small subgroups differ by chance, so compare the intervals.
A measure needs five subjects of its classes here; the private file subgroups.csv has them all.</p>
""",
)
