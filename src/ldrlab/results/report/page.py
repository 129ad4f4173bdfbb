"""Fill the template of report.html, and keep the page small enough to mail."""

import base64
import io
from collections.abc import Callable
from pathlib import Path

import jinja2
from PIL import Image

from ldrlab.io.tables import grouped, select
from ldrlab.study import paths

MOST_BYTES = 9_500_000


def _number(text: str, places: int = 3) -> str:
    """A table's value, for a reader. Tiny and huge ones get an exponent."""
    if not text:
        return ""
    value = float(text)
    return f"{value:.2e}" if abs(value) >= 1e6 else f"{round(value, places) + 0:.{places}f}"


def data_uri(content: bytes, small: bool = False) -> str:
    if small:
        buffer = io.BytesIO()
        image = Image.open(io.BytesIO(content)).convert("RGB")
        image.reduce(2).quantize(64).save(buffer, "png")
        content = buffer.getvalue()
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"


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


def load_template(templates: dict[str, str], name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.DictLoader(templates),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Callable[..., object]] = {
        "number": _number,
        "method": paths.display_name,
        "where": select,
        "grouped": grouped,
    }
    environment.filters.update(filters)
    return environment.get_template(name)


def render(
    templates: dict[str, str], figures: list[Path], captions: dict[str, str], **context: object
) -> str:
    """The most important figures come first. `captions` names each one's file in `templates`."""
    template = load_template(templates, "report.html.j2")
    context |= {
        "captions": {name: templates[f"{file}.rst"].strip() for name, file in captions.items()},
        "paths": paths,
    }
    for detail in (True, False):  # a study of thousands of cells leaves its tables to the CSV files
        size = len(template.render(context, images={}, detail=detail).encode())
        if size < MOST_BYTES / 2:
            break
    images = _images(figures, MOST_BYTES - size - 1000 * len(figures))
    return template.render(context, images=images, detail=detail)
