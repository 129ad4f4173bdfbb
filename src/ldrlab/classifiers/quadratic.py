"""The paper's rule: normal classes, each with its own sample covariance."""

from ldrlab.core.moments import Moments
from ldrlab.core.rule import Rule, fit_rule


def fit(moments: Moments) -> Rule:
    return fit_rule(moments)
