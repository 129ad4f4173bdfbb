"""The `ldrlab` command: arguments in, lines out.

Each subcommand imports what it needs when it runs, so that none waits for another's libraries.
"""

import argparse
import io
import sys
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import Field, replace
from pathlib import Path
from typing import Any

from ldrlab import __version__
from ldrlab.analysis.options import Options
from ldrlab.tables.reading import (
    ADD,
    COMPARE,
    PREDICT,
    VALIDATE,
    Reading,
    TableOptions,
    options_of,
    table_name,
)
from ldrlab.utils.errors import InputError
from ldrlab.utils.processes import INTERRUPTED, tune_process

TABLE = "a table: delimited text, or a file of Excel, SPSS, Stata, SAS, Weka, Orange or Parquet"


def _say(line: str) -> None:
    print(textwrap.fill(line, 100, subsequent_indent="    "), flush=True)


def _compare(file: Path, **flags: Any) -> None:
    from ldrlab.analysis.evaluation.workers import Workers

    with Workers(flags["cores"], flags["models"]) as workers:
        if not flags["profile"] and file.exists():
            workers.start()  # they import their libraries while this process does
        from ldrlab.analysis.compare import run_comparison
        from ldrlab.analysis.report.lines import closing

        options = Options.of(COMPARE, flags)
        out = options.folder or Path(f"{table_name(file)}-comparison")
        findings = run_comparison(file, replace(options, out=out), workers, _say)
    print(f"\n{closing(findings, out)}")


def _validate(model: Path, file: Path, **flags: Any) -> None:
    from ldrlab.analysis.models.classifier import load_model
    from ldrlab.analysis.report.lines import closing
    from ldrlab.analysis.validate import run_validation

    options = Options.of(VALIDATE, flags)
    out = options.out or Path(f"{table_name(file)}-validation")
    validation = run_validation(load_model(model), file, replace(options, out=out))
    print(closing(validation._findings, out))


def _predict(model: Path, file: Path, out: Path, **flags: Any) -> None:
    from ldrlab.analysis.models.file import read_model
    from ldrlab.analysis.predict import predict_file

    print("\n".join(predict_file(read_model(model), file, Reading.of(PREDICT, flags), out)))


def _init(folder: Path) -> None:
    from ldrlab.study.init import init

    print(init(folder))


def _add(file: Path | None, uci: int | None, name: str | None, **flags: Any) -> None:
    from ldrlab.study.add import add

    print(add(file, uci, name, TableOptions.of(ADD, flags)))


def _add_flags(
    command: argparse.ArgumentParser, options: Mapping[str, Field[Any]], required: str = ""
) -> None:
    reading = command.add_argument_group("reading the file")
    for name, declared in options.items():
        group = reading if name in vars(Reading()) else command
        flag = f"--{name.replace('_', '-')}"
        group.add_argument(flag, required=name == required, **declared.metadata["parsing"])


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ldrlab", description="Set up a simulation study, or classify a small labelled table."
    )
    parser.add_argument("--version", action="version", version=f"ldrlab {__version__}")
    command = parser.add_subparsers(dest="command", required=True).add_parser

    init = command("init", help="make a study folder; overwrites nothing")
    init.add_argument("folder", type=Path, metavar="DIR")

    add = command(ADD, help="make a population of a data set, in this study folder")
    source = add.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", type=Path, metavar="FILE", help=TABLE)
    source.add_argument("--uci", type=int, metavar="ID", help="a data set of the UCI repository")
    add.add_argument("--name", help="of the population; by default the file's")
    _add_flags(add, TableOptions.declared(ADD))

    compare = command(COMPARE, help="score classifiers on a table, and save one")
    validate = command(VALIDATE, help="score a saved model on another labelled table")
    predict = command(PREDICT, help="classify new rows with a saved model")
    for of_model in (validate, predict):
        of_model.add_argument("model", type=Path, metavar="MODEL", help="a comparison's model.npz")
    for of_table in (compare, validate, predict):
        of_table.add_argument("file", type=Path, metavar="FILE", help=TABLE)
    predict.add_argument(
        "--out", type=Path, default=Path("predictions.csv"), metavar="FILE", help="the CSV to write"
    )
    _add_flags(compare, Options.declared(COMPARE), required="label")
    _add_flags(validate, Options.declared(VALIDATE))
    _add_flags(predict, options_of(Reading, PREDICT))
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:  # the process is the command's own
        tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that the terminal cannot show
    flags = vars(make_parser().parse_args(arguments))
    commands: dict[str, Any] = {
        "init": _init,
        ADD: _add,
        COMPARE: _compare,
        VALIDATE: _validate,
        PREDICT: _predict,
    }
    try:
        commands[flags.pop("command")](**flags)
    except InputError as error:
        sys.exit(f"ldrlab: {error}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
