"""Where ldrlab's own files are. Every study folder's Snakefile imports BUNDLE from here."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the repository's workflow and data in `bundle`; a checkout uses them in place.
BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
SHARED_TEMPLATES = [PACKAGE / "reporting" / name for name in ("page.html.j2", "report.css")]
