"""The examples in the docs, run as they are printed."""

import re
import subprocess
import sys

import pytest

from tests.study.helpers import ROOT, environment, needs_r, planned

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def run(command, folder):
    result = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_both_forms_of_the_example_method_give_the_same_errors(study):
    simple, _, batched, _ = blocks("own-study.md", "python")
    study.write("methods/spread.py", simple)
    run(["bash", "-ec", blocks("own-study.md", "sh")[1]], study.folder)
    assert len(study.table("epmc", method="spread")) == 2
    first = study.errors("pair/n12/spread/r1")

    study.configure(methods=["sy", "methods/spread.py"])
    study.write("methods/spread.py", batched)
    jobs = study.run("tables").jobs
    assert (jobs["directions"], jobs["cell"]) == (1, 2) and "draws" not in jobs
    assert study.errors("pair/n12/spread/r1") == pytest.approx(first, abs=1e-9)
    assert study.table("ranks", method="spread")[0]["rank"] == "3"


def test_the_example_with_rows_and_the_example_baseline(study):
    _, trimmed, _, neighbours = blocks("own-study.md", "python")
    study.write("methods/trimmed.py", trimmed)
    study.write("neighbours.py", neighbours)
    methods = ["pca", {"name": "methods/trimmed.py", "share": [0, 0.2]}]
    study.configure(methods=methods, baselines=["neighbours.py"], dimensions=[1])
    study.run("tables")
    _, pca, whole, part, baseline = (float(row["epmc"]) for row in study.table("epmc"))
    assert whole == pytest.approx(pca) != part and baseline < 0.45


@needs_r
def test_the_example_in_r_runs_beside_the_one_in_python(study):
    study.write("methods/spread.py", blocks("own-study.md", "python")[0])
    for name, block in zip(("fisher", "quad"), blocks("own-study.md", "r"), strict=True):
        study.write(f"methods/{name}.R", block)
    run(["bash", "-ec", blocks("own-study.md", "sh")[-1]], study.folder)
    assert {row["method"] for row in study.table("epmc")} == {"full", "fisher", "spread"}
    ours, theirs = (float(row["epmc"]) for row in study.table("epmc", method="full"))
    assert theirs == pytest.approx(ours, abs=0.005)


def test_the_worked_example_shows_the_shipped_files():
    files = "data/populations/correlated.yaml", "configs/small_paper.yaml"
    for block, file in zip(blocks("own-study.md", "yaml"), files, strict=True):
        assert (ROOT / file).read_text().endswith(block)


def test_the_example_sampler_and_its_sweep(study):
    study.write("populations/banana.py", *blocks("populations.md", "python"))
    (file,) = (block for block in blocks("populations.md", "yaml") if "sampler:" in block)
    study.write("data/populations/banana.yaml", file)
    assert [own.p for own in planned(populations=["banana"]).populations] == [4, 4]


def test_the_python_page(tmp_path):
    said = run([sys.executable, "-c", "".join(blocks("python.md", "python"))], tmp_path)
    assert "n_components" in said


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
