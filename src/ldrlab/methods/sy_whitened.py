"""SY on centred, whitened moments: affine invariant, and true to the Bayes rule."""

from ldrlab.methods.sy import batch_directions as sy
from ldrlab.stats.linalg import Array
from ldrlab.stats.moments import Moments, whiten, within


def batch_directions(moments: Moments) -> tuple[Array, Array]:
    white, back = whiten(moments, within(moments))
    vectors, values = sy(white)
    return back @ vectors, values
