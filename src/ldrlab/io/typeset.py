"""Write a table for readers: as CSV, Markdown and LaTeX."""

import re

from ldrlab.io.atomic import write_text
from ldrlab.io.tables import write_table

LATEX_COLUMNS = 8  # beside the first; more go in a further block, to fit the page
LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "-": "-{}",
        "\n": " ",
    }
)


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", text).replace("\n", " ")


def _markdown_table(caption: str, rows: list[list[str]]) -> str:
    header, *body = (f"| {' | '.join(map(_markdown, row))} |" for row in rows)
    rule = "|:--|" + "--:|" * (len(rows[0]) - 1)
    return "\n".join([_markdown(caption), "", header, rule, *body, ""])


def _latex_table(caption: str, rows: list[list[str]]) -> str:
    lines = [r"% Needs \usepackage{booktabs}.", r"\begin{table}", r"\centering\footnotesize"]
    lines.append(rf"\caption{{{caption.translate(LATEX_ESCAPES)}}}\smallskip")
    lines.append(r"\setlength{\tabcolsep}{4pt}")
    for start in range(1, max(len(rows[0]), 2), LATEX_COLUMNS):
        block = [[row[0], *row[start : start + LATEX_COLUMNS]] for row in rows]
        header, *body = ([cell.translate(LATEX_ESCAPES) for cell in row] for row in block)
        header = [r"\shortstack[r]{" + cell.replace(", ", r"\\ ") + "}" for cell in header]
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}", r"\toprule"]
        lines += [" & ".join(header) + r" \\ \midrule", *(" & ".join(row) + r" \\" for row in body)]
        lines += [r"\bottomrule", r"\end{tabular}\par"]
    return "\n".join([*lines, r"\end{table}", ""])


def write_typeset(paths: list[str], caption: str, header: list[str], rows: list[list[str]]) -> None:
    """`paths` are those of the CSV, the Markdown and the LaTeX."""
    write_table(paths[0], header, rows)
    write_text(paths[1], _markdown_table(caption, [header, *rows]))
    write_text(paths[2], _latex_table(caption, [header, *rows]))
