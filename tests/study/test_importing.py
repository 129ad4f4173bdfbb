"""The study inside another workflow: `configfile:`, `module`, `prefix:` and `--directory`."""

import json
from pathlib import Path

import pytest

from ldrlab.study.init import SNAKEFILE
from ldrlab.study.settings.loading import load_study
from ldrlab.study.settings.sources import trace
from ldrlab.utils.errors import InputError
from tests.study.helpers import SMALL, planned

MODULES = """
from ldrlab.layout import BUNDLE

module first:
    snakefile: str(BUNDLE / "Snakefile")
    config: {"populations": ["spectf"], "methods": ["be"], "choose_r": ["cv"], "seed": 7}
    prefix: "first"

module second:
    snakefile: str(BUNDLE / "Snakefile")
    config: {"methods": ["sir"], "results": "other"}

use rule * from first as first_*
use rule * from second as second_*
"""


def test_two_modules_have_their_own_configs_and_folders(study, tmp_path):
    Path(tmp_path, "Snakefile").write_text(MODULES)
    study.configure(sample_sizes=[25], replicates=20)
    options = ["--snakefile", tmp_path / "Snakefile", "--directory", study.folder]
    tables = ["first/results/tables/epmc.csv", "other/tables/epmc.csv"]
    elsewhere = type(study)(tmp_path)
    elsewhere.run(*tables, *options, "--force-use-threads")
    first, second = (Path(name).read_text() for name in tables)
    assert "spectf,25,be,1" in first and "pair,25,sir,1" in second and not Path("results").exists()
    assert "Nothing to be done" in elsewhere.run(*tables, *options).output


def test_a_configfile_line_counts_and_a_late_one_is_refused(study):
    study.write("mine.yaml", {"dimensions": [1], "colour": "red"})
    study.write("Snakefile", f'configfile: "mine.yaml"\n{SNAKEFILE}')
    run = study.run("cells", "--dry-run")
    assert run.jobs["cell"] == 3 and "'colour'" in run.output
    study.write("Snakefile", f'{SNAKEFILE}\nconfigfile: "mine.yaml"\n')
    assert "put `configfile:` above" in study.run("--dry-run", succeeds=False).output


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"replicates": 1}, "mine.yaml: replicates: must be at least 2"),
        ({"replicats": 9}, "mine.yaml: unknown key 'replicats'; did you mean"),
        ({"reference": "sav"}, "mine.yaml: reference: 'sav' is none of the study's methods"),
        ({"results": "{a}"}, "mine.yaml: results: must be a folder of its own"),
    ],
)
def test_a_message_names_the_file_and_the_key(study, settings, message):
    Path("mine.yaml").write_text(json.dumps(settings))
    with pytest.raises(InputError, match=message):
        load_study(*trace(settings, ["--configfile", "mine.yaml"])[:2])


def test_a_config_yaml_that_the_snakefile_loads_for_itself_is_not_the_studys(study):
    study.write("config.yaml", {"samples": ["a"], "study": SMALL})
    assert len(load_study(*trace(SMALL, [])[:2]).cells) == 4


def test_the_reference_may_be_named_by_its_label(study):
    assert (
        planned(methods=["sy", {"name": "be", "label": "Ours"}], reference="Ours").reference == "be"
    )
