"""The error of many rules on the real rows that each was not trained on."""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.rule import Rule, scores

MAPPED_NUMBERS = 2**18  # at a time: 2 MB


def _class_error(
    rule: Rule, i: int, values: Array, members: Array, rules: Array, seen: Array
) -> Array:
    """The share of class i's rows that each rule gets wrong. Rule `rules[k]` saw row `seen[k]`."""
    count, m, r, _ = rule.maps.shape
    order = np.flatnonzero(np.isin(seen, members))
    order = order[np.argsort(seen[order])]
    places, rules = np.searchsorted(members, seen[order]), rules[order]
    step = max(64, MAPPED_NUMBERS // (count * m * r))
    starts = np.arange(0, len(members), step)
    bounds = np.searchsorted(places, np.append(starts, len(members)))
    misses = np.zeros(count, dtype=int)
    for start, first, last in zip(starts, bounds[:-1], bounds[1:], strict=True):
        each = scores(rule, values[members[start : start + step]]).swapaxes(0, 1)
        wrong = np.zeros(each.shape[1:], dtype=bool)
        for j in set(range(m)) - {i}:
            wrong |= each[j] <= each[i] if j < i else each[j] < each[i]  # a tie goes to the earlier
        wrong[rules[first:last], places[first:last] - start] = False
        misses += wrong.sum(axis=1)
    return misses / (len(members) - np.bincount(rules, minlength=count))


def held_out_error(
    rule: Rule, values: Array, members: list[Array], seen: tuple[Array, Array], priors: Array
) -> Array:
    """The classes' error rates on unseen rows, weighted by the priors."""
    errors = np.zeros(len(rule.maps))
    for i, prior in enumerate(priors):
        errors += prior * _class_error(rule, i, values, members[i], *seen)
    return errors
