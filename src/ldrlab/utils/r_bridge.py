"""Load a user's R file as if it were a module, whose functions run in an R process that stays warm.

rpy2 would put R inside the worker, where a crash would end it, and needs R when it is installed.
"""

import inspect
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ldrlab.utils.dependencies import RECORDER
from ldrlab.utils.errors import CrashError, InputError
from ldrlab.utils.limits import MATRIX_FEATURES
from ldrlab.utils.storage import Array, checksum

HOW_TO_INSTALL = (
    "needs R, and there is no Rscript on the PATH. Install it, as with "
    "`apt-get install r-base-core` or `conda install -c conda-forge r-base`"
)
SETTINGS = ("ACCEPTS_SINGULAR", "EACH_R", "MOST_FEATURES")
LITERALS = {"TRUE": True, "FALSE": False, "NULL": None}
SPARE_ROWS = 10  # beyond the features, in each class of the sample on which a method is tried
LAST_WORDS = 500  # characters of what R printed before it crashed


class Session:
    def __init__(self, file: Path) -> None:
        self.file, self.opened = file, set[str]()  # each path, after "r" if it was only read
        self._printed = tempfile.TemporaryFile()  # noqa: SIM115
        self._shown = 0
        (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()
        theirs = their_input, their_output
        self.process = subprocess.Popen(
            ["Rscript", Path(__file__).with_suffix(".R"), *(f"/dev/fd/{x}" for x in theirs)],
            stdin=subprocess.DEVNULL,
            stdout=self._printed,
            stderr=self._printed,
            pass_fds=theirs,
        )
        for descriptor in theirs:
            os.close(descriptor)
        self._requests, self._replies = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        self.ask(f"{{source({_literal(str(file))}); 0}}")

    def _read(self, size: int) -> bytes:
        if len(content := self._replies.read(size)) < size:
            raise BrokenPipeError
        return content

    def _newly_printed(self) -> str:
        size = os.fstat(self._printed.fileno()).st_size
        text, self._shown = os.pread(self._printed.fileno(), size - self._shown, self._shown), size
        return text.decode(errors="replace")

    def note(self, opened: set[str]) -> None:
        self.opened |= opened
        for line in opened:
            RECORDER.note(line[1:], is_written=line[0] != "r")

    def ask(self, code: str, *matrices: Array, seed: int = 0) -> tuple[Array, str]:
        """Evaluate R code, which has the matrices as `given`. Return its numbers, or its text."""
        try:
            self._requests.write(
                np.array([len(matrices), len(code.encode()), seed], "i4").tobytes()
            )
            for matrix in (x.reshape(len(x), -1) for x in matrices):
                self._requests.write(np.array(matrix.shape, "i4").tobytes())
                self._requests.write(matrix.astype(float).tobytes("F"))
            self._requests.write(code.encode())
            self._requests.flush()
            has_failed, rows, columns, *lengths = np.frombuffer(self._read(20), "i4").tolist()
            values = np.frombuffer(self._read(8 * rows * columns)).reshape(columns, rows).T
            text, opened = (self._read(n).decode(errors="replace") for n in lengths)
        except BrokenPipeError:
            status, words = self.process.wait(), self._newly_printed()[-LAST_WORDS:].strip()
            raise CrashError(f"R ended in {self.file.name} (status {status}). {words}") from None
        sys.stderr.write(self._newly_printed())
        self.note({*opened.splitlines()})
        if has_failed:
            raise InputError(f"R's error in {self.file.name}: {text}")
        return values, text


_sessions: dict[tuple[object, ...], Session] = {}


def _literal(value: object) -> str:
    if value is None or isinstance(value, bool):
        return {meaning: word for word, meaning in LITERALS.items()}[value]
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return f"c({', '.join(map(repr, np.ravel(np.asarray(value, float)).tolist()))})"


class Default:
    """Stands for a default that only R can work out."""


def _default(text: str) -> object:
    with suppress(ValueError):
        return LITERALS[text] if text in LITERALS else float(text.removesuffix("L"))
    return Default if text else inspect.Parameter.empty


def _declare(function: Callable[..., Any], arguments: str, skipped: int) -> Callable[..., Any]:
    """Give a function the R function's parameters, which follow its first few arguments."""
    *own, _ = inspect.signature(function).parameters.values()
    for name, _, default in (line.partition(" ") for line in arguments.splitlines()[skipped:]):
        if (name := name.replace(".", "_")).isidentifier() and name != "___":
            own.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=_default(default))
            )
    vars(function)["__signature__"] = inspect.Signature(own)
    return function


def load_r_file(file: Path) -> ModuleType:
    """Return a module with the file's `directions` or `classify`, and its settings."""
    if not shutil.which("Rscript"):
        raise InputError(f"{file.name} {HOW_TO_INSTALL}")
    key = file, checksum(file), Path.cwd(), os.getpid()

    def session() -> Session:
        if key not in _sessions or _sessions[key].process.returncode is not None:
            _sessions[key] = Session(file)
        return _sessions[key]

    session().note({*session().opened, f"r{file}"})  # it may have read them for an earlier job
    names = "directions", "classify", "largest_r"
    arguments = {name: session().ask(f"arguments_of('{name}')")[1] for name in names}

    def call(name: str, given: str, parameters: dict[str, object]) -> str:
        spelt = {x.split()[0].replace(".", "_"): x.split()[0] for x in arguments[name].splitlines()}
        rest = (
            f", `{spelt[key]}` = {_literal(x)}" for key, x in parameters.items() if x is not Default
        )
        return f"globalenv()${name}(given[[1]], as_labels(given[[2]]){given}{''.join(rest)})"

    def directions(
        moments: object, rows: Array | None, labels: Array, rng: Any, **parameters: object
    ) -> Array:
        if rows is None:
            raise InputError("takes training rows")
        return session().ask(
            call("directions", "", parameters), rows, labels, seed=rng.integers(2**31)
        )[0]

    def classify(
        rows: Array, labels: Array, new_rows: Array, rng: Any, **parameters: object
    ) -> Array:
        code = f"class_numbers({call('classify', ', given[[3]]', parameters)})"
        return session().ask(code, rows, labels, new_rows, seed=rng.integers(2**31))[0].ravel()

    @cache
    def largest_r(m: int, p: int, /, **parameters: object) -> int:
        """Ask the file, or else count the directions that it gives for a made-up sample."""
        if arguments["largest_r"]:
            return int(session().ask(f"globalenv()$largest_r({m}, {p})")[0].item())
        rng, labels = (
            np.random.default_rng(0),
            np.arange(m).repeat(min(p, MATRIX_FEATURES) + SPARE_ROWS),
        )
        rows = rng.normal(size=(len(labels), p)) + rng.normal(size=(m, p))[labels]
        with suppress(InputError):  # a job will meet the same error, and report it
            if not vars(module).get("EACH_R"):
                return directions(None, rows, labels, rng, **parameters).shape[1]
        return p

    module = ModuleType(f"ldrlab_user_{file.stem}")
    vars(module).update(__file__=str(file), NEEDS_ROWS=True, largest_r=largest_r)
    for name in SETTINGS:
        if (value := session().ask(f"get0('{name}', globalenv(), ifnotfound = '')")[0]).size:
            vars(module)[name] = int(value.item())
    if arguments["directions"]:
        vars(module)["directions"] = _declare(directions, arguments["directions"], 2)
    if arguments["classify"]:
        vars(module)["classify"] = _declare(classify, arguments["classify"], 3)
    return module
