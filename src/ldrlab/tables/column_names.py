"""What a column's name says of it."""

import re
from collections import Counter
from collections.abc import Collection

ROW_NAMES = "row names"
ROW_NAME_HEADERS = re.compile(r"(?i)row[ ._]?(names?|labels?)|index|column 1|unnamed: 0|\.\.\.1")
ID_NAME = re.compile(r"(?i:(.*[_ .-])?id|id[_ .-].*)|.*[a-z](ID|Id)")
# The rows of GEO's series matrices that describe the samples, and PyRadiomics' record of its run.
ANNOTATION = re.compile(r"(?i)!(sample|series)_.*|(diagnostics|general_info)_.*")

_SUFFIX = r"(?:id|no|nr|num|number|code|name|nbr)"
_PEOPLE = r"(?:subject|subj|patient|participant|person|speaker|donor|volunteer|respondent)"
# These also name a kind or a count, as `animal` or `child` may.
_OTHER_UNITS = r"(?:sample|specimen|individual|animal|mouse|rat|chick|cow|pig|dog|child|pat)"
_SUBJECT = re.compile(rf"{_PEOPLE}{_SUFFIX}?|.*{_PEOPLE}id|(?:id|no){_PEOPLE}|id|pid|u?subjid")
_UNIT = re.compile(rf"{_OTHER_UNITS}{_SUFFIX}?")
_VISIT = re.compile(rf"(?:visit|wave|occasion|recording|timepoint){_SUFFIX}?")
_PERSONAL = re.compile(
    rf"(?:{_PEOPLE}s?)?(?:(?:sur|fore|last|first|family|given|full)name|initials|email|address)"
    r"|mrn|ssn"
)
BATCH_WORDS = {
    *("batch", "plate", "run", "lot", "chip", "slide", "lane", "flowcell", "scanner", "instrument"),
    *("machine", "device", "manufacturer", "operator", "lab", "laboratory", "site", "centre"),
    *("center", "hospital", "clinic", "institution", "origin", "source", "cohort", "study"),
    *("dataset", "location", "region", "country", "provider"),
}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"([01]?\d|2[0-4]):[0-5]\d(:[0-5]\d([.,]\d+)?)?( ?[ap]\.?m\.?| ?[a-z]{1,4}| ?[-+][\d:]+)?"
_DAYS = (
    r"\d{4}(?P<mark>[-/.]) ?\d\d?(?P=mark) ?\d\d?\.?",
    r"\d\d?(?P<other_mark>[-/.]) ?\d\d?(?P=other_mark) ?(\d\d|\d{4})",
    r"\d\d?\w{0,2}[-/. ]+(\w\w )?[^\W\d_]{3,}[-/., ]+(\w\w )?(\d\d|\d{4})",  # any language's month
    r"[^\W\d_]{3,}\.? \d\d?\w{0,2},? \d{4}",
    r"\d{4}\w ?\d\d?[^\W\d_] ?\d\d?[^\W\d_]",  # 2021年3月4日
    rf"\d\d?[- ]?{_MONTH}(\d\d|\d{{4}})?|{_MONTH}[- ]?(\d\d|\d{{4}})",
    r"(19|20)\d{6}(?=T)",
)
_DATE = re.compile(
    rf"([^\W\d_]+,? )?({'|'.join(_DAYS)})(,?[ T][- ]*\d.*)?|{_TIME}"
    r"|(1[89]|20)\d\d[-/ ]?[QW]\d\d?|(1[89]|20)\d\d[-/ ][01]\d|[01]?\d[-/](19|20)\d\d",
    re.IGNORECASE,
)


def words(text: str) -> list[str]:
    """Split a name into words in small letters. Those of `plateID_2` are plate and id."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def names_subjects(name: str) -> bool:
    """Say whether it names subjects, as `patient` and `subject_id` do but not `patient_age`."""
    return bool(_SUBJECT.fullmatch(_squeezed(name)))


def names_units(name: str) -> bool:
    """Say whether it names units, as `sample` or `mouse` may."""
    return bool(_UNIT.fullmatch(_squeezed(name)))


def names_personal_details(name: str) -> bool:
    """Say whether it names personal details, as `surname` and `email` do."""
    return bool(_PERSONAL.fullmatch(_squeezed(name)))


def names_visits(name: str) -> bool:
    return bool(_VISIT.fullmatch(_squeezed(name)))


def names_batches(name: str) -> bool:
    """Say whether it names batches, as `plate` and `site_id` do, and `hospital_admissions` and
    `days_in_hospital` do not.
    """
    parts = [word for word in words(name) if not re.fullmatch(_SUFFIX, word)]
    return 0 < len(parts) <= 2 and parts[-1] in BATCH_WORDS


def is_date(text: str) -> bool:
    """Say whether the text has the form of a date, or of a time of day."""
    return bool(_DATE.fullmatch(text))


def are_dates(texts: Collection[str]) -> bool:
    """Say whether most are dates or times. Titres such as 1:20 and 1:40 only look like times."""
    are_titres = all(re.fullmatch(r"\W?1:\d+", text) for text in texts if ":" in text)
    return 2 * sum(is_date(x) and not (are_titres and ":" in x) for x in texts) > len(texts)


def is_id_name(name: str) -> bool:
    return bool(ID_NAME.fullmatch(name) or ROW_NAME_HEADERS.fullmatch(name))


def names_rows(name: str) -> bool:
    return is_id_name(name) or names_subjects(name) or names_units(name) or name.lower() == "name"


def spelt_as(names: list[str], wanted: Collection[str]) -> list[str]:
    """Give a name the letter case in which it is wanted, unless case tells two names apart."""
    absent = {name.casefold(): name for name in {*wanted} - {*names}}
    times = Counter(name.casefold() for name in names) if absent else Counter()
    return [
        absent.get(name.casefold(), name)
        if times[name.casefold()] == 1 and name not in wanted
        else name
        for name in names
    ]


def made_distinct(names: list[str]) -> tuple[list[str], list[str]]:
    """Return the names, with (2) after the second of its kind and so on; and those that were
    repeated.
    """
    taken, times, distinct = set(names), dict[str, int](), []
    for name in names:
        numbered = name
        if name and name in times:
            while numbered in taken:
                times[name] += 1
                numbered = f"{name} ({times[name]})"
            taken.add(numbered)
        times.setdefault(name, 1)
        distinct.append(numbered)
    return distinct, [name for name, count in times.items() if count > 1]


def merged_names(headings: list[str], names: list[str]) -> list[str]:
    """Join two rows of a header. A name takes its heading only if it needs one to be distinct."""
    times = Counter(names)
    pairs = zip(headings, names, strict=True)
    return [name if name and times[name] == 1 else f"{x} {name}".strip() for x, name in pairs]
