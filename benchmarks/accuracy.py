"""The integration error of a conditional error, in every cell of the default study.

The integration is unbiased (the tests hold it against brute force), so its RMS error is that of
the difference between two independent integrations of the same rules, over √2.
"""

import numpy as np

from benchmarks.common import default_study, scratch_study
from ldrlab.methods import FULL, load_method
from ldrlab.simulation.simulation import Simulation

BLOCKS = 8


def main() -> None:
    with scratch_study():
        plan, truths = default_study()
    worst: dict[int, tuple[float, str]] = {}
    for cell in plan.cells:
        simulation = Simulation(cell.population, cell.n, 1, 10_000, truths[cell.population])
        differences = []
        for block in range(BLOCKS):
            draws, directions = simulation.draw(block), None
            if cell.method != FULL:
                every, _ = load_method(cell.method).reduce(simulation.moments(draws))
                directions = every[..., : cell.r]
            first, second = (simulation.errors(b, draws, directions)[0] for b in (block, ~block))
            differences.append(first - second)
        rms = float(np.sqrt(np.mean(np.square(differences)) / 2))
        worst[cell.r] = max(worst.get(cell.r, (0, "")), (rms, str(tuple(cell))))
    for r, (rms, where) in sorted(worst.items()):
        print(f"r = {r:2}: at most {rms:.4f} RMS, in {where}")


if __name__ == "__main__":
    main()
