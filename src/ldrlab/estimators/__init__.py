"""The workflow's methods and classifiers as scikit-learn estimators: the case of one replicate."""

from ldrlab.estimators.blended import BlendedQDA
from ldrlab.estimators.formula import FormulaClassifier
from ldrlab.estimators.mixed import MixedClassifier
from ldrlab.estimators.reduced import LinearReduction, ReducedQDA

__all__ = ["BlendedQDA", "FormulaClassifier", "LinearReduction", "MixedClassifier", "ReducedQDA"]
