"""The tutorial, run as it is printed."""

import json
import re
import shlex
from pathlib import Path

from ldrlab.cli import main
from tests.analysis.helpers import text_of

PAGE = text_of(Path(__file__).parents[2] / "docs/tutorial.md")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


def test_it_prints_what_the_page_shows_and_the_formula_holds(scratch, capsys):
    exec("".join(blocks("python")), {})
    for _, *arguments in map(shlex.split, blocks("sh")):
        main(arguments + ["--cores", "1"] * (arguments[0] == "compare"))  # spares starting workers
    said = capsys.readouterr().out
    for line in "".join(blocks("text")).splitlines():
        assert line in said
    promised, held = (
        json.loads(text_of(f"{name}/summary.json")) for name in ("test", "validation")
    )
    assert promised["low"] < held["balanced_error"] < promised["high"]
    assert Path("test/calculator.html").exists() and Path("predictions.csv").exists()
