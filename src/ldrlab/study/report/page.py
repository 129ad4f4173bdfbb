"""Fill the template of report.html, and keep the page small enough to mail."""

from pathlib import Path

from ldrlab.pages.html import data_uri, environment
from ldrlab.storage.csv_file import grouped, select
from ldrlab.study import paths
from ldrlab.study.names import Names
from ldrlab.study.paper.claims import SAME

MOST_BYTES = 9_500_000


def _number(text: str, places: int = 3) -> str:
    """A table's value, for a reader. Tiny and huge ones get an exponent."""
    if not text:
        return ""
    value = float(text)
    return f"{value:.2e}" if abs(value) >= 1e6 else f"{round(value, places) + 0:.{places}f}"


def _images(files: list[Path], budget: int) -> dict[str, str]:
    """All figures at full size; failing that, as many as fit at half size."""
    images: dict[str, str] = {}
    for small in (False, True):
        images, left = {}, budget
        for file in files:
            uri = data_uri(file.read_bytes(), small)
            if (left := left - len(uri)) < 0:
                break
            images[file.stem] = uri
        else:
            break
    return images


def render(
    templates: dict[str, str],
    figures: list[Path],
    captions: dict[str, str],
    names: Names,
    **context: object,
) -> str:
    """The most important figures come first. `captions` names each one's file in `templates`."""
    filters = {"number": _number, "where": select, "grouped": grouped}
    filters |= {"method": names.method, "population": names.population}
    template = environment(templates, filters).get_template("report.html.j2")
    context |= {
        "captions": {name: templates[f"{file}.rst"].strip() for name, file in captions.items()},
        "paths": paths,
        "names": names,
        "same_error": SAME,
    }
    for detail in (True, False):  # a study of thousands of cells leaves its tables to the CSV files
        size = len(template.render(context, images={}, detail=detail).encode())
        if size < MOST_BYTES / 2:
            break
    images = _images(figures, MOST_BYTES - size - 1000 * len(figures))
    return template.render(context, images=images, detail=detail)
