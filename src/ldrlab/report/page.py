"""Fill the template of report.html, and keep the page small enough to mail."""

import base64
import io
from collections.abc import Callable
from functools import cache

import jinja2
from PIL import Image

from ldrlab.layout import BUNDLE
from ldrlab.method import display_name
from ldrlab.plan import outputs
from ldrlab.seal import read_sealed
from ldrlab.tables.files import grouped, select

TEMPLATES = BUNDLE / "workflow/report"
MOST_BYTES = 9_500_000


def _number(text: str, places: int = 3) -> str:
    """A table's value, for a reader. Tiny and huge ones get an exponent."""
    if not text:
        return ""
    value = float(text)
    return f"{value:.2e}" if abs(value) >= 1e6 else f"{round(value, places) + 0:.{places}f}"


def _data_uri(name: str, small: bool) -> str:
    content = read_sealed(outputs.figure(name))
    if small:
        buffer = io.BytesIO()
        image = Image.open(io.BytesIO(content)).convert("RGB")
        image.reduce(2).quantize(64).save(buffer, "png")
        content = buffer.getvalue()
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"


def _images(names: list[str], budget: int) -> dict[str, str]:
    """All figures at full size; failing that, as many as fit at half size."""
    images: dict[str, str] = {}
    for small in (False, True):
        images, left = {}, budget
        for name in names:
            uri = _data_uri(name, small)
            if (left := left - len(uri)) < 0:
                break
            images[name] = uri
        else:
            break
    return images


def render(figures: dict[str, str], **context: object) -> str:
    """`figures` gives each figure's caption file, the most important first."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Callable[..., object]] = {
        "number": _number,
        "method": display_name,
        "where": select,
        "grouped": grouped,
    }
    environment.filters.update(filters)
    caption = cache(lambda name: (TEMPLATES / f"{name}.rst").read_text(encoding="utf-8").strip())
    template = environment.get_template("report.html.j2")
    context |= {
        "captions": {name: caption(file) for name, file in figures.items()},
        "outputs": outputs,
    }
    for detail in (True, False):  # a study of thousands of cells leaves its tables to the CSV files
        size = len(template.render(context, images={}, detail=detail).encode())
        if size < MOST_BYTES / 2:
            break
    images = _images(list(figures), MOST_BYTES - size - 1000 * len(figures))
    return template.render(context, images=images, detail=detail)
