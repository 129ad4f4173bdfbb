"""Find every replicate's conditional error for one population, n, method and r."""

from ldrlab.engine.stages import write_cell as run

__all__ = ["run"]
