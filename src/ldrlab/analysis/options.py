"""What a user asks of an analysis. Each field is a flag of the command and a keyword in Python."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter, signature
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from ldrlab.tables.reading import (
    COLUMN,
    COMPARE,
    NAMES,
    SWITCH,
    TEXT,
    VALIDATE,
    OptionType,
    TableOptions,
    option,
)
from ldrlab.utils import limits
from ldrlab.utils.errors import InputError

FilePath = str | PathLike[str]
Function = TypeVar("Function", bound=Callable[..., Any])
SHARES, EQUAL, LIKELIEST = "shares", "equal", "likeliest"


def _at_least_one(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError("must be a whole number, at least 1")
    return int(text)


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _priors(given: Any) -> Any:
    """Take a flag's single word, such as `equal`, out of its list."""
    is_one_word = isinstance(given, list) and len(given) == 1 and isinstance(given[0], str)
    return given[0] if is_one_word else given


COUNT = OptionType({"type": _at_least_one, "metavar": "N"})
SHARE = OptionType({"type": float, "metavar": "SHARE"})
FOLDER = OptionType({"metavar": "DIR"}, Path)
PRIORS = OptionType({"nargs": "+", "metavar": "P"}, _priors)
THRESHOLD = OptionType({"type": _number_or_word, "metavar": "P"})
BOTH = (COMPARE, VALIDATE)


@dataclass(frozen=True)
class Options(TableOptions):
    positive: str | None = option(
        None, COLUMN, BOTH, "of two, the one that sensitivity is of", metavar="CLASS"
    )
    priors: Any = option(
        SHARES,
        PRIORS,
        (COMPARE,),
        "the prevalence that risks assume: shares (the default), equal, or numbers",
    )
    threshold: float | str | None = option(
        None,
        THRESHOLD,
        (COMPARE,),
        "a probability to call from, or likeliest; by default the balanced call",
    )
    sensitivity: float | None = option(None, SHARE, (COMPARE,), "pick a threshold that reaches it")
    save: str = option(
        "mixture",
        TEXT,
        (COMPARE,),
        "the model to save: mixture (the default), blend, formula or a reduction",
    )
    dimensions: int | None = option(
        None, COUNT, (COMPARE,), "of a saved reduction; by default chosen in each fold", metavar="R"
    )
    models: tuple[str, ...] | None = option(
        None,
        NAMES,
        (COMPARE,),
        "the rivals: built-in names, or files that define `classifier`",
        metavar="NAME",
    )
    normalize: str | None = option(
        None, TEXT, (COMPARE,), "each row's measurements, by total, pqn or snv, inside each fold"
    )
    gap_features: bool = option(
        False, SWITCH, (COMPARE,), "let the models see which values are missing"
    )
    panel: int | None = option(None, COUNT, (COMPARE,), "pick N features, inside each fold")
    permutations: int | None = option(
        None, COUNT, (COMPARE,), "shuffle the labels N times, for a p-value"
    )
    repeats: int | None = option(
        None, COUNT, (COMPARE,), "of the cross-validation; by default set by the table's shape"
    )
    prevalence: float | None = option(
        None, SHARE, (VALIDATE,), "weight a case-control cohort to this share of the positive class"
    )
    training: Path | None = option(
        None, FOLDER, (VALIDATE,), "the comparison's private files; by default the model's folder"
    )
    update: bool = option(
        False, SWITCH, (VALIDATE,), "also write a model that is recalibrated to these rows"
    )
    name: str | None = option(None, TEXT, (COMPARE,), "of the comparison; by default the file's")
    out: Path | None = option(None, FOLDER, BOTH, "by default NAME-comparison or NAME-validation")
    cores: int | None = option(None, COUNT, (COMPARE,), "by default all")
    profile: Path | None = option(None, FOLDER, (COMPARE,), "Snakemake's, for a cluster")

    def __post_init__(self) -> None:
        from ldrlab.tables.normalisation import NORMALISATIONS  # NumPy is slow to import

        if self.group is not None and self.independent:
            raise InputError("--group and --independent contradict each other; give one")
        if self.group is not None and self.group == self.label:
            raise InputError("--group names the label; give the column of subjects")
        if self.site is not None and self.site in (self.label, self.group, *self.features):
            raise InputError(
                f"--site {self.site!r} can't also be the label, the group or a feature"
            )
        for name in set(self.covariates) & {*self.exclude, self.group, self.site}:
            raise InputError(
                f"--covariates has {name!r}, which --exclude, --group or --site leaves out"
            )
        if self.threshold is not None and self.sensitivity is not None:
            raise InputError("--threshold and --sensitivity both set the call; give one")
        if self.threshold not in (None, LIKELIEST) and not _is_share(self.threshold):
            raise InputError(
                "--threshold is likeliest, or a probability between 0 and 1, not "
                f"{self.threshold!r}"
            )
        if self.normalize not in (None, *NORMALISATIONS):
            raise InputError(f"--normalize is total, pqn or snv, not {self.normalize!r}")
        for flag in ("sensitivity", "prevalence"):
            share = getattr(self, flag)
            if share is not None and not _is_share(share):
                raise InputError(f"--{flag} must lie between 0 and 1, not {share!r}")
        for flag in ("panel", "permutations", "cores", "repeats", "dimensions"):
            value = getattr(self, flag)
            is_whole = isinstance(value, Integral) and not isinstance(value, bool)
            if value is not None and not (is_whole and value >= 1):
                raise InputError(f"--{flag} must be a whole number, at least 1, not {value!r}")
        for flag, most in (("permutations", limits.PERMUTATIONS), ("repeats", limits.REPEATS)):
            if (getattr(self, flag) or 0) > most:
                raise InputError(f"--{flag} is above the limit of {most:,}")
        if self.profile and not self.profile.exists():
            raise InputError(f"--profile: there is no folder {self.profile}")
        if self.training and not self.training.is_dir():
            raise InputError(f"--training: there is no folder {self.training}")

    @property
    def folder(self) -> Path | None:
        """Return the folder to write, if one is named."""
        return self.out or (Path(f"{self.name}-comparison") if self.name else None)


def _is_share(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < 1


def with_keywords_of(command: str) -> Callable[[Function], Function]:
    """List the command's options in a function's signature, for `help` and for completion."""

    def listing(function: Function) -> Function:
        own = signature(function)
        named = [x for x in own.parameters.values() if x.kind != Parameter.VAR_KEYWORD]
        keywords = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=declared.default)
            for name, declared in Options.declared(command).items()
            if name not in own.parameters
        ]
        vars(function)["__signature__"] = own.replace(parameters=[*named, *keywords])
        return function

    return listing
