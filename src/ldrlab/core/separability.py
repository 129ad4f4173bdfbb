"""Class separability, after Theodoridis and Koutroumbas, Pattern Recognition, chapter 5."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ldrlab.core.bayes import bayes_error
from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, between, mean_directions, within


@dataclass(frozen=True)
class Separability:
    """Scatter matrices and criteria. J₁-J₃ are blind to differences between covariances."""

    s_w: Array
    s_b: Array
    s_m: Array  # S_w + S_b
    j1: float  # tr S_m / tr S_w
    j2: float  # |S_m| / |S_w|
    j3: float  # tr(S_w⁻¹S_m)
    bhattacharyya: float  # mean over pairs of classes
    bpmc: float  # the Bayes error of normal classes with these moments


def bhattacharyya(moments: Moments) -> float:
    means, covariances = moments.means[0], moments.covariances[0]
    log_determinants = np.linalg.slogdet(covariances).logabsdet
    distances = []
    for i, j in combinations(range(len(means)), 2):
        shift, average = means[i] - means[j], (covariances[i] + covariances[j]) / 2
        spread = np.linalg.slogdet(average).logabsdet - log_determinants[[i, j]].mean()
        distances.append(shift @ np.linalg.solve(average, shift) / 8 + spread / 2)
    return float(np.mean(distances))


def scatter_criteria(moments: Moments) -> tuple[float, float, float]:
    """Return J₁, J₂ and J₃."""
    s_w, s_b = within(moments)[0], between(moments)[0]
    # With λ the eigenvalues of S_w⁻¹S_b, J₂ = Π(1 + λ): no determinant, so no overflow.
    ratios = mean_directions(moments, s_w[None])[1][0]
    j1 = float(1 + np.trace(s_b) / np.trace(s_w))
    return j1, math.prod((1 + ratios).tolist()), float(len(s_w) + ratios.sum())


def measure(moments: Moments) -> Separability:
    s_w, s_b = within(moments)[0], between(moments)[0]
    return Separability(
        s_w,
        s_b,
        s_w + s_b,
        *scatter_criteria(moments),
        bhattacharyya=bhattacharyya(moments),
        bpmc=bayes_error(moments),
    )
