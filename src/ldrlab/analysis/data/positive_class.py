"""Of two classes, the one that sensitivity is of."""

import re

from ldrlab.errors import InputError, suggestion

NEGATIVE_WORDS = {
    *("control", "controls", "ctrl", "healthy", "normal", "benign", "negative", "neg", "no"),
    *("non", "not", "none", "absent", "without", "false", "unaffected", "sham"),
}
NEGATIONS = ("no", "non", "not", "un", "without")


def _is_negative(name: str, other: str) -> bool:
    """As `control` is beside anything, and `noPDAC` is beside `PDAC`."""
    squeezed, of_other = (re.sub(r"[\W_]", "", text).lower() for text in (name, other))
    is_negated = squeezed in [negation + of_other for negation in NEGATIONS]
    return is_negated or bool(NEGATIVE_WORDS & {*re.split(r"[\W_]+", name.lower())})


def positive_class(classes: list[str], given: str | None, default: int | None = None) -> int | None:
    """By default the second, unless its name plainly means the negative. More classes have none."""
    if given is None:
        if len(classes) > 2:
            return None
        first, second = classes
        is_first = _is_negative(second, first) and not _is_negative(first, second)
        return int(not is_first) if default is None else default
    if len(classes) > 2:
        raise InputError(
            f"--positive needs two classes, and there are {len(classes)}; --classes picks two"
        )
    if given not in classes:
        raise InputError(f"--positive: there is no class {given!r}; {suggestion(given, classes)}")
    return classes.index(given)
