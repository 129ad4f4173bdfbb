"""Classification from small samples: analyse a table, or study the methods themselves.

The names below are the Python interface. Submodules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ldrlab.analysis.assessment import assess
    from ldrlab.analysis.compare import compare
    from ldrlab.analysis.models.classifier import load_model
    from ldrlab.analysis.validate import validate
    from ldrlab.estimators.classifiers import BlendedQDA, FormulaClassifier, MixedClassifier
    from ldrlab.estimators.reduced import LinearReduction, ReducedQDA
    from ldrlab.estimators.separability import (
        normal_roc_area,
        roc_area,
        roc_curve,
        separability,
        separability_from_parameters,
    )
    from ldrlab.study.simulation.jobs import training_sample

__version__ = "0.5.0"
__all__ = [
    "BlendedQDA",
    "FormulaClassifier",
    "LinearReduction",
    "MixedClassifier",
    "ReducedQDA",
    "assess",
    "compare",
    "load_model",
    "normal_roc_area",
    "roc_area",
    "roc_curve",
    "separability",
    "separability_from_parameters",
    "training_sample",
    "validate",
]
_MODULES = (  # the quickest to import first
    "estimators.separability",
    "estimators.reduced",
    "estimators.classifiers",
    "analysis.assessment",
    "analysis.models.classifier",
    "analysis.compare",
    "analysis.validate",
    "study.simulation.jobs",
)


def __getattr__(name: str) -> object:
    """Import on first use: every job imports this package, and few need scikit-learn."""
    if name in __all__:
        for module in _MODULES:
            if attribute := getattr(import_module(f"ldrlab.{module}"), name, None):
                return attribute
    raise AttributeError(f"module 'ldrlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
