"""The `ldrlab` command. Each other file here is one subcommand."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from ldrlab import __version__
from ldrlab.errors import InputError
from ldrlab.io.records import Reading

TABLE = "a table: delimited text, .xlsx or .arff"


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number, at least 1")
    return int(text)


def _reading_flags(command: argparse.ArgumentParser) -> None:
    flags = command.add_argument_group("reading the file")
    flags.add_argument("--no-header", action="store_true", help="name the columns 1, 2, …")
    flags.add_argument("--sheet", metavar="NAME", help="of a workbook; by default the first")
    flags.add_argument("--encoding", metavar="NAME", help="such as cp1252; by default UTF-8")
    flags.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',', if unclear"
    )


def _labelled_flags(command: argparse.ArgumentParser, needs_label: bool, name: str) -> None:
    command.add_argument(
        "--label", required=needs_label, metavar="COLUMN", help="the column of each row's class"
    )
    command.add_argument("--name", help=f"of the {name}; by default the file's")
    for flag, metavar, text in (
        ("--features", "COLUMN", "use only these columns"),
        ("--exclude", "COLUMN", "leave these columns out"),
        ("--classes", "CLASS", "use only these classes, in this order"),
    ):
        command.add_argument(
            flag, nargs="+", action="extend", default=[], metavar=metavar, help=text
        )
    _reading_flags(command)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ldrlab", description="Classify a small labelled table, or set up a simulation study."
    )
    parser.add_argument("--version", action="version", version=f"ldrlab {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    compare = commands.add_parser("compare", help="score classifiers on a table, and save one")
    compare.add_argument("file", type=Path, metavar="FILE", help=TABLE)
    _labelled_flags(compare, True, "comparison")
    compare.add_argument("--group", metavar="COLUMN", help="rows that share it stay in one fold")
    compare.add_argument(
        "--priors",
        nargs="+",
        default=["equal"],
        metavar="P",
        help="equal (the default), shares (of the rows), or a number for each class",
    )
    compare.add_argument("--out", type=Path, metavar="DIR", help="by default NAME-comparison")
    compare.add_argument("--cores", type=_positive, metavar="N", help="by default all")
    compare.add_argument("--profile", type=Path, metavar="DIR", help="Snakemake's, for a cluster")

    predict = commands.add_parser("predict", help="classify new rows with a saved model")
    predict.add_argument("model", type=Path, metavar="MODEL", help="a comparison's model.npz")
    predict.add_argument("file", type=Path, metavar="FILE", help=TABLE)
    predict.add_argument(
        "--out", type=Path, default=Path("predictions.csv"), metavar="FILE", help="the CSV to write"
    )
    _reading_flags(predict)

    init = commands.add_parser("init", help="make a study folder; overwrites nothing")
    init.add_argument("folder", type=Path, metavar="DIR")

    add = commands.add_parser("add", help="make a population of a data set, in this study folder")
    source = add.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", type=Path, metavar="FILE", help=TABLE)
    source.add_argument("--uci", type=int, metavar="ID", help="a data set of the UCI repository")
    _labelled_flags(add, False, "population")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = vars(_parser().parse_args(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that the terminal cannot show
    try:
        # Imported late, so that --help is quick.
        module = import_module(f"ldrlab.cli.{(command := options.pop('command'))}")
        if command == "init":
            print(module.init(options["folder"]))
        else:
            reading = Reading(**{key: options.pop(key) for key in vars(Reading())})
            print(getattr(module, command)(module.Request(**options, reading=reading)))
    except InputError as error:
        sys.exit(f"ldrlab: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
