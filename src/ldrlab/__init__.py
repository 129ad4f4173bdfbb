"""Linear dimension reduction for quadratic classification.

The names below are the Python interface. Submodules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ldrlab.assessment import assess
    from ldrlab.estimators import BlendedQDA, LinearReduction, ReducedQDA
    from ldrlab.measures import (
        normal_roc_area,
        roc_area,
        roc_curve,
        separability,
        separability_from_parameters,
    )
    from ldrlab.model import load_model

__version__ = "0.1.0"
__all__ = [
    "BlendedQDA",
    "LinearReduction",
    "ReducedQDA",
    "assess",
    "load_model",
    "normal_roc_area",
    "roc_area",
    "roc_curve",
    "separability",
    "separability_from_parameters",
]


def __getattr__(name: str) -> object:
    """Import on first use: every job imports this package, and none needs scikit-learn."""
    if name in __all__:
        for module in ("measures", "estimators", "assessment", "model"):
            if found := getattr(import_module(f"ldrlab.{module}"), name, None):
                return found
    raise AttributeError(f"module 'ldrlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
