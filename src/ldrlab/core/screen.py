"""Judge many rows in single precision, and again in double where rounding could have decided."""

import numpy as np

from ldrlab.core.forms import monomials, score_forms
from ldrlab.core.linalg import Array, pieces
from ldrlab.core.rule import Rule, is_wrong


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
        """Whether each of these rules gets the row beside it wrong."""
        lifted, wrong = np.column_stack([rows, np.ones(len(rows))]), np.zeros(len(rows), dtype=bool)
        for piece in pieces(len(rows), self.rule.maps[0].size):
            mapped = np.einsum("kmrp,kp->kmr", self.rule.maps[rules[piece]], lifted[piece])
            scores = np.vecdot(mapped, mapped) + self.rule.offsets[rules[piece]]
            wrong[piece] = is_wrong(scores.T, self.i)
        return wrong

    def misses(self, rows: Array, left_out: tuple[Array, Array]) -> Array | None:
        """Each rule's count, less some (rule, row) pairs. None if the screen is no use here."""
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
