"""Of two classes, find the event: the one that sensitivity and the risks are of."""

import re
from collections.abc import Mapping

from ldrlab.core.linalg import Array
from ldrlab.tables.column_names import words
from ldrlab.tables.numbers import plain_number
from ldrlab.utils.errors import InputError, suggestion

NEGATIONS = ("no", "non", "not", "un", "without", "never")
NEGATIVE_WORDS = {
    *("control", "controls", "ctrl", "ctl", "ctr", "hc", "cn", "nc", "healthy", "normal", "benign"),
    *("negative", "neg", "none", "absent", "false", "free", "sham", "mock", "placebo", "vehicle"),
    *("survive", "survived", "survivor", "survivors", "survival", "alive", "living", "lived"),
    *("censored", "remission", "stable", "wt", "wildtype", "wild", "intact", "legitimate"),
}
EVENT_WORDS = {
    *("case", "cases", "patient", "patients", "event", "events", "positive", "pos", "yes", "true"),
    *("died", "die", "dead", "death", "deceased", "expired", "fatal", "relapse", "recurrence"),
    *("disease", "diseased", "ill", "sick", "affected", "infected", "abnormal", "present"),
    *("cancer", "carcinoma", "tumor", "tumour", "malignant", "failed", "failure", "fraud"),
}
NEGATIVE, NEUTRAL, EVENT = -1, 0, 1


def _meaning(name: str, other: str) -> int:
    """Say whether a name means the event or its absence. A negation turns the next word round."""
    squeezed, of_other = (re.sub(r"[\W_]", "", text).lower() for text in (name, other))
    parts, meanings, is_negated = words(name), [], False
    for negation in NEGATIONS:
        if squeezed == negation + of_other:  # as nonsurvivor is beside survivor
            parts = [negation, *words(other)]
    for word in parts:
        if word in NEGATIVE_WORDS:
            meanings.append(EVENT if is_negated else NEGATIVE)
        elif is_negated or word in EVENT_WORDS:
            meanings.append(NEGATIVE if is_negated else EVENT)
        is_negated = word in NEGATIONS
    return NEGATIVE if is_negated else min(meanings, default=NEUTRAL)


def likely_event(classes: list[str], codes: Mapping[str, str], counts: Array) -> int:
    """Go by the file's own 0 and 1, or else by the names, or else take the rarer class."""
    numbers = [plain_number(codes.get(name, name)) for name in classes]
    if sorted(numbers) == [0, 1]:
        return numbers.index(1)
    first, second = classes
    return int((_meaning(second, first), -counts[1]) >= (_meaning(first, second), -counts[0]))


def positive_class(
    classes: list[str],
    given: str | None,
    codes: Mapping[str, str],
    counts: Array,
    default: int | None = None,
) -> int | None:
    """Return the place of the class that the user named, or of the likely event; None of many."""
    if given is None:
        if len(classes) > 2:
            return None
        return likely_event(classes, codes, counts) if default is None else default
    if len(classes) > 2:
        raise InputError(
            f"--positive needs two classes, and there are {len(classes)}; --classes picks two"
        )
    if given not in classes:
        raise InputError(f"--positive: there is no class {given!r}; {suggestion(given, classes)}")
    return classes.index(given)
