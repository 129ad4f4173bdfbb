"""Draw the training samples of one population and n."""

from ldrlab.engine.stages import write_draws as run

__all__ = ["run"]
