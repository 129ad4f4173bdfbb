import numpy as np
from scipy.linalg import eigh


def directions(moments):
    """The directions in which the first two classes' variances differ most."""
    first, second = moments.covariances[:2]
    ratios, vectors = eigh(second, first)
    order = np.argsort(-np.abs(np.log(ratios)))
    return vectors[:, order]
