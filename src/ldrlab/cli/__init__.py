"""The `ldrlab` command: arguments in, lines out."""

import io
import sys
from collections.abc import Sequence

from ldrlab.cli import commands
from ldrlab.cli.parser import make_parser
from ldrlab.errors import InputError
from ldrlab.processes import collect_garbage_seldom
from ldrlab.tables.reading import Reading

LISTS = ("features", "exclude", "classes", "missing", "categories", "covariates", "subgroups")


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:  # the process is the command's own
        collect_garbage_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that the terminal cannot show
    flags = vars(make_parser().parse_args(arguments))
    flags |= {name: tuple(dict.fromkeys(flags[name] or ())) for name in LISTS if name in flags}
    if (command := flags.pop("command")) != "init":
        flags["reading"] = Reading(**{name: flags.pop(name) for name in vars(Reading())})
    try:
        getattr(commands, command)(**flags)
    except InputError as error:
        sys.exit(f"ldrlab: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
