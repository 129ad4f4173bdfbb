"""The direction of imports, and the extension points."""

import re
import shutil
from collections import Counter
from graphlib import TopologicalSorter

import pytest

from ldrlab.layout import PACKAGE
from ldrlab.utils.code_digest import imported_names
from tests.study.helpers import ROOT

# Each may import itself and those before it.
SHARED = ["layout", "utils", "core", "reduction", "tables", "estimators", "reporting"]
ALLOWED = {part: SHARED[: i + 1] for i, part in enumerate(SHARED)} | {
    "analysis": [*SHARED, "analysis"],
    "study": [*SHARED, "study"],
    "cli": [*SHARED, "analysis", "study"],
    "__main__": ["cli"],
}
ANALYSIS = [
    *("options", "data", "models", "metrics", "checks", "evaluation", "report"),
    *("results", "assessment", "compare", "validate", "predict"),
]
STUDY = [
    *("paths", "sizes", "yamlfile", "keys", "populations", "labels", "study", "settings"),
    *("uci", "generation", "simulation", "results", "figures", "report"),
    *("resources", "tasks", "receipts", "pool", "runner", "survey", "add", "init"),
]


def parts_of(package):
    """Map each module or subpackage of a package to its files."""
    parts = {}
    for file in set(package.rglob("*.py")) - {package / "__init__.py"}:
        parts.setdefault(file.relative_to(package).parts[0].removesuffix(".py"), []).append(file)
    return parts


def imported_parts(files, package):
    names = (name for file in files for name in imported_names(file) if name.startswith(package))
    return {name.removeprefix(package).split(".")[0] for name in names} - {"__version__"}


def test_imports_point_one_way_and_neither_product_imports_the_other():
    for part, files in parts_of(PACKAGE).items():
        assert imported_parts(files, "ldrlab.") <= set(ALLOWED[part]), part


@pytest.mark.parametrize(("product", "order"), [("analysis", ANALYSIS), ("study", STUDY)])
def test_the_parts_of_a_product_import_in_the_order_of_the_architecture(product, order):
    for part, files in parts_of(PACKAGE / product).items():
        earlier = order[: order.index(part) + 1]
        assert imported_parts(files, f"ldrlab.{product}.") <= set(earlier), part


def test_no_package_has_a_circle_of_imports():
    packages = [file.parent for file in PACKAGE.glob("*/**/__init__.py")]
    assert PACKAGE / "tables/formats" in packages
    for package in packages:
        prefix = ".".join([*package.relative_to(PACKAGE.parent).parts, ""])
        graph = {
            part: imported_parts(files, prefix) - {part}
            for part, files in parts_of(package).items()
        }
        TopologicalSorter(graph).prepare()  # raises CycleError, which names the circle


def test_no_two_classes_share_a_name():
    sources = (file.read_text(encoding="utf-8") for file in PACKAGE.rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class (\w+)", text))
    assert [name for name, count in names.items() if count > 1] == []


def test_a_built_in_method_is_one_new_file(study, tmp_path):
    for name in ("src", "workflow", "data"):
        shutil.copytree(ROOT / name, tmp_path / "ldrlab" / name)
    shutil.copy(ROOT / "Snakefile", tmp_path / "ldrlab")
    shutil.copy(
        PACKAGE / "reduction/methods/sy.py",
        tmp_path / "ldrlab/src/ldrlab/reduction/methods/twin.py",
    )
    study.configure(methods=["sy", "twin"])
    study.run(env={"PYTHONPATH": str(tmp_path / "ldrlab/src")})
    sy, twin = ([row["epmc"] for row in study.table("epmc", method=m)] for m in ("sy", "twin"))
    assert sy == twin and len(twin) == 2
