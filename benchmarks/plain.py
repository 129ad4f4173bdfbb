"""The loop that a researcher would write: draw rows, reduce, fit scikit-learn's QDA, and test."""

import numpy as np
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from tests import textbook


def plain_errors(means, covariances, n, method, r, replicates, test_points):
    """Each replicate's error, for equally likely normal classes. It uses no code of ldrlab."""
    rng, labels = np.random.default_rng(0), np.arange(len(means))
    classes, errors = list(zip(means, covariances, strict=True)), []
    for _ in range(replicates):
        train, test = (
            [rng.multivariate_normal(*parameters, size) for parameters in classes]
            for size in (n, test_points)
        )
        x_train, x_test = np.vstack(train), np.vstack(test)
        if method != "full":
            moments = np.mean(train, axis=1), np.array([np.cov(x.T) for x in train])
            priors = np.full(len(labels), 1 / len(labels))
            basis = textbook.directions(method, *moments, priors)[0][:, :r]
            x_train, x_test = x_train @ basis, x_test @ basis
        model = QuadraticDiscriminantAnalysis(tol=0).fit(x_train, labels.repeat(n))
        errors.append(np.mean(model.predict(x_test) != labels.repeat(test_points)))
    return np.array(errors)
