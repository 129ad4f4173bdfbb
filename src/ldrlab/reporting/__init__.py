"""What the reports of both products share: the figure style, typeset tables and the page."""

FIGURE_FORMATS = ("png", "pdf")
