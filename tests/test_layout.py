"""The direction of imports, and the extension points."""

import shutil

import pytest

from ldrlab.layout import PACKAGE
from ldrlab.storage.code import imported_names
from tests.study import ROOT

# Each may import itself and those before it.
CORE = [
    *("core", "errors", "layout", "limits", "processes", "progress", "parameters", "maths"),
    "storage",
    *("plugins", "methods", "fitting", "classifiers", "tuning", "criteria", "blend", "mixture"),
    *("formula", "preprocessing", "estimators", "baselines", "separation", "tables", "pages"),
]
ALLOWED = {part: CORE[: i + 1] for i, part in enumerate(CORE)} | {
    "analysis": [*CORE, "analysis"],
    "study": [*CORE, "study"],
    "workflow": [*CORE, "study", "workflow"],
    "cli": [*CORE, "analysis", "study", "cli"],
    "__main__": ["cli"],
}
PARTS = sorted({file.relative_to(PACKAGE).parts[0] for file in PACKAGE.rglob("*.py")})


@pytest.mark.parametrize("part", [part for part in PARTS if part != "__init__.py"])
def test_imports_point_one_way_and_neither_product_imports_the_other(part):
    files = [PACKAGE / part] if part.endswith(".py") else (PACKAGE / part).rglob("*.py")
    names = {name.split(".")[1] for f in files for name in imported_names(f) if "ldrlab." in name}
    assert names - {"__version__"} <= set(ALLOWED[part.removesuffix(".py")])


def test_a_built_in_method_is_one_new_file(study, tmp_path):
    for name in ("src", "workflow", "data"):
        shutil.copytree(ROOT / name, tmp_path / "ldrlab" / name)
    shutil.copy(ROOT / "Snakefile", tmp_path / "ldrlab")
    shutil.copy(PACKAGE / "methods/sy.py", tmp_path / "ldrlab/src/ldrlab/methods/twin.py")
    study.configure(methods=["sy", "twin"])
    study.run(env={"PYTHONPATH": str(tmp_path / "ldrlab/src")})
    sy, twin = ([row["epmc"] for row in study.table("epmc", method=m)] for m in ("sy", "twin"))
    assert sy == twin and len(twin) == 2
