"""The blend. Normal classes have no skew to straighten, so there it is a stack of plain rules."""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.rule import Rule
from ldrlab.estimators.base import fold_generator
from ldrlab.estimators.blend import fit_blend
from ldrlab.estimators.classifiers import BlendedQDA

TITLE = "the blend"
classifier = BlendedQDA()


def rules_for_normal_classes(rows: Array, labels: Array, priors: Array) -> Rule:
    """Fit the blend for R samples (R, N, p) at once."""
    blend = fit_blend(rows, labels, np.arange(len(labels)), fold_generator(0), False)
    return blend.rule._replace(offsets=blend.rule.offsets - 2 * (np.log(priors) + blend.shifts))
