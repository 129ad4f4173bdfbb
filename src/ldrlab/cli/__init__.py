"""The `ldrlab` command. Each other file here is one subcommand."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from ldrlab import __version__
from ldrlab.errors import InputError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ldrlab", description="Set up a study, which `snakemake --cores 8` then runs."
    )
    parser.add_argument("--version", action="version", version=f"ldrlab {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    init = commands.add_parser("init", help="make a study folder; overwrites nothing")
    init.add_argument("folder", type=Path, metavar="DIR")

    add = commands.add_parser("add", help="make a population of a data set, in this study folder")
    source = add.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a CSV or TSV file")
    source.add_argument("--uci", type=int, metavar="ID", help="a data set of the UCI repository")
    add.add_argument("--label", metavar="COLUMN", help="the column that gives each row's class")
    add.add_argument("--name", help="of the population; by default the file's")
    for flag, metavar, text in (
        ("--features", "COLUMN", "use only these columns"),
        ("--exclude", "COLUMN", "leave these columns out"),
        ("--classes", "CLASS", "use only these classes, in this order"),
    ):
        add.add_argument(flag, nargs="+", action="extend", default=[], metavar=metavar, help=text)
    add.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',', if unclear")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = vars(_parser().parse_args(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that the terminal cannot show
    try:
        # Imported late, so that --help is quick.
        if options.pop("command") == "init":
            from ldrlab.cli.init import init

            print(init(options["folder"]))
        else:
            from ldrlab.cli.add import Request, add

            print(add(Request(**options)))
    except InputError as error:
        sys.exit(f"ldrlab: {error}")
