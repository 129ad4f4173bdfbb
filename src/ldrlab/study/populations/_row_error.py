"""Count the errors of many rules on the rows that each was not trained on."""

from collections.abc import Iterable

import numpy as np

from ldrlab.core.linalg import Array, pieces
from ldrlab.core.rule import Rule, is_wrong, scores
from ldrlab.study.populations._normal_error import monomials, score_forms


class Screen:
    """For rows of class i. Margins and monomials are at most 1 long, which bounds the rounding."""

    def __init__(self, rule: Rule, i: int, typical_rows: Array) -> None:
        self.rule, self.i, self.centre = rule, i, typical_rows.mean(axis=0)
        self.scales = np.where(np.ptp(typical_rows, axis=0) > 0, typical_rows.std(axis=0), 1)
        to_inputs = np.diag([*self.scales, 1])
        to_inputs[:-1, -1] = self.centre
        forms = score_forms(rule.maps, to_inputs[None].repeat(len(rule.maps), axis=0))
        forms[:, -1] += rule.offsets.T
        margins = np.delete(forms, i, axis=0) - forms[i]
        # The second term leaves a margin that is all cancellation to double precision.
        sizes = np.abs(forms[i]).max(axis=0) * 1e-6 + 1e-300
        sizes = sizes + np.hypot.reduce(margins, axis=1)
        self.margins = (margins / sizes[:, None]).mT.astype(np.float32, order="C")
        self.doubt = (forms.shape[1] + 8) * 2**-24

    def _rechecked(self, rules: Array, rows: Array) -> Array:
        """Say whether each of these rules gets the row beside it wrong."""
        lifted, wrong = np.column_stack([rows, np.ones(len(rows))]), np.zeros(len(rows), dtype=bool)
        for piece in pieces(len(rows), self.rule.maps[0].size):
            mapped = np.einsum("kmrp,kp->kmr", self.rule.maps[rules[piece]], lifted[piece])
            scores = np.vecdot(mapped, mapped) + self.rule.offsets[rules[piece]]
            wrong[piece] = is_wrong(scores.T, self.i)
        return wrong

    def misses(self, rows: Array, left_out: tuple[Array, Array]) -> Array | None:
        """Count each rule's mistakes, less some (rule, row) pairs.

        Return None if the screen is no use here.
        """
        points = (rows - self.centre) / self.scales
        if np.abs(points).max() > 1e15:
            return None
        products, count = monomials(points), self.margins.shape[1]
        products *= (0.7 / (1 + np.vecdot(points, points))).astype(np.float32)
        words, used = -(-len(rows) // 64), slice(-(-len(rows) // 8))
        bits = np.zeros((2, count, 8 * words), dtype=np.uint8)
        for piece in pieces(count, len(rows) // 2):
            least = self.margins[0, piece] @ products
            for rival in self.margins[1:]:
                np.minimum(least, rival[piece] @ products, out=least)
            bits[0, piece, used] = np.packbits(least < -self.doubt, axis=1)
            bits[1, piece, used] = np.packbits(least < self.doubt, axis=1)
        rules, places = left_out
        masks = ~(128 >> places % 8).astype(np.uint8)
        np.bitwise_and.at(bits, (np.array([[0], [1]]), rules, places // 8), masks)
        wrong, perhaps = bits.view(np.uint64)
        unsure = (wrong ^ perhaps).ravel()
        if len(some := np.flatnonzero(unsure)) > len(unsure) / 2:
            return None
        flat = np.flatnonzero(np.unpackbits(unsure[some].view(np.uint8)))
        rules, places = np.divmod(64 * some[flat // 64] + flat % 64, 64 * words)
        more = np.bincount(rules[self._rechecked(rules, rows[places])], minlength=count)
        return np.bitwise_count(wrong).sum(axis=1, dtype=int) + more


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
    """Return the share of class i's rows that each rule gets wrong.

    Rule `rules[k]` saw row `seen[k]`.
    """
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
    """Return the classes' error rates on unseen rows, weighted by the priors."""
    errors = np.zeros(len(rule.maps))
    for i, prior in enumerate(priors):
        errors += prior * _class_error(rule, i, values, members[i], *seen)
    return errors


def tested_errors(
    rule: Rule, directions: Array | None, tests: Iterable[Iterable[Array]], priors: Array
) -> Array:
    """Return each rule's error. `tests` gives each rule's rows, class by class."""
    errors = []
    for number, classes in enumerate(tests):
        its_rule = Rule(*(part[number : number + 1] for part in rule))
        seen = (rows if directions is None else rows @ directions[number] for rows in classes)
        rates = [is_wrong(scores(its_rule, rows)[0], i).mean() for i, rows in enumerate(seen)]
        errors.append(priors @ rates)
    return np.array(errors)
