"""Time one slow cell: on one core, on two, and again with a tenth more replicates."""

import sys
from pathlib import Path

from benchmarks.common import scratch_study, snakemake

SLOW = """
import time
from sklearn.neighbors import NearestCentroid

class classifier(NearestCentroid):
    def fit(self, X, y):
        end = time.process_time() + 0.2
        while time.process_time() < end:
            pass
        return super().fit(X, y)
"""
SETTINGS = "populations=[config1]", "sample_sizes=[25]", "methods=[]", "baselines=[slow.py]"


def main(replicates=1000):
    def seconds(count, **options):
        return snakemake("--config", *SETTINGS, f"replicates={count}", **options).seconds

    with scratch_study():
        Path("slow.py").write_text(SLOW)
        one, two = (seconds(replicates, afresh=True, cores=cores) for cores in (1, 2))
        more, fewer = (seconds(round(share * replicates), cores=2) for share in (1.1, 0.5))
    print(f"one core {one:.0f} s, two {two:.0f} s: {one / two:.2f} times as fast")
    print(f"a tenth more: {more:.0f} s, {more / two:.0%} of the first run; half: {fewer:.0f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
