"""Find one method's directions for every training sample."""

from ldrlab.engine.stages import write_directions as run

__all__ = ["run"]
