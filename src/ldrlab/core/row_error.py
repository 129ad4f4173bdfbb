"""The error of many rules on the real rows that each was not trained on."""

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.rule import Rule, is_wrong, scores
from ldrlab.core.screen import Screen

MAPPED_NUMBERS = 2**18  # at a time: 2 MB
STEP = 1024  # rows at a time


def _misses(rule: Rule, i: int, rows: Array, left_out: tuple[Array, Array]) -> Array:
    step = max(64, MAPPED_NUMBERS // rule.maps[..., 0].size)
    parts = np.split(rows, range(step, len(rows), step))
    wrong = np.hstack([is_wrong(scores(rule, part).swapaxes(0, 1), i) for part in parts])
    wrong[left_out] = False
    return wrong.sum(axis=1)


def _class_error(
    rule: Rule, i: int, values: Array, members: Array, rules: Array, seen: Array
) -> Array:
    """The share of class i's rows that each rule gets wrong. Rule `rules[k]` saw row `seen[k]`."""
    count, m, r, size = rule.maps.shape
    order = np.flatnonzero(np.isin(seen, members))
    order = order[np.argsort(seen[order])]
    places, rules = np.searchsorted(members, seen[order]), rules[order]
    # A screen costs a product with every monomial, where a rule costs one with its maps.
    pays = len(members) >= STEP and (m - 1) * size * (size + 1) / 2 < m * r * (100 + 4 * size)
    screen = Screen(rule, i, values[members[:: len(members) // STEP]]) if pays else None
    starts = np.arange(0, len(members), STEP)
    bounds = np.searchsorted(places, np.append(starts, len(members)))
    misses = np.zeros(count, dtype=int)
    for start, first, last in zip(starts, bounds[:-1], bounds[1:], strict=True):
        rows = values[members[start : start + STEP]]
        left_out = rules[first:last], places[first:last] - start
        screened = screen.misses(rows, left_out) if screen else None
        misses += _misses(rule, i, rows, left_out) if screened is None else screened
    return misses / (len(members) - np.bincount(rules, minlength=count))


def held_out_error(
    rule: Rule, values: Array, members: list[Array], seen: tuple[Array, Array], priors: Array
) -> Array:
    """The classes' error rates on unseen rows, weighted by the priors."""
    errors = np.zeros(len(rule.maps))
    for i, prior in enumerate(priors):
        errors += prior * _class_error(rule, i, values, members[i], *seen)
    return errors
