"""Submission and grouping, with the Slurm profile's settings and a stand-in for the queue."""

from pathlib import Path

from ldrlab.study import resources
from ldrlab.study.tasks import Tasks
from tests.study.helpers import planned

SUBMIT = """\
echo "$1 $2 $(grep -o 'cell:population' "$3" | wc -l)" >> submissions
exec sh "$3"
"""


def test_short_cells_share_a_submission_and_give_the_local_tables(study, tmp_path):
    study.configure(methods=["sy", {"name": "be", "reorder": True}], sample_sizes=[[8, 20]])
    local = study.copy(tmp_path / "local")
    study.write("submit.sh", SUBMIT)
    study.run(
        "results/tables/epmc.csv",
        *("--profile", "profiles/slurm", "--executor", "cluster-sync"),
        *("--cluster-sync-submit-cmd", "sh submit.sh {resources.mem_mb} {resources.runtime}"),
        "--seconds-between-status-checks=1",
        cores=1,
    )
    submissions = [
        [*map(int, line.split())] for line in Path("submissions").read_text().splitlines()
    ]
    # The population; the draws with their directions; all four cells; the tables.
    assert [cells for _, _, cells in submissions] == [0, 0, 4, 0]
    assert all(memory > 0 and minutes > 0 for memory, minutes, _ in submissions)
    local.run("results/tables/epmc.csv")
    assert study.table_bytes() == local.table_bytes()


def test_requests_grow_with_the_study_and_long_cells_go_alone(study):
    def request(name, **overrides):
        plan = planned(populations=[name], **overrides)
        seconds = Tasks(plan).seconds(f"cells/{name}/n12/sy/r2")
        return resources.simulation_mb(plan.facts[name]), seconds

    small, large = request("pair"), request("config2", replicates=10**6)
    assert large[0] > small[0] and large[1] > resources.SHORT_SECONDS > small[1]
