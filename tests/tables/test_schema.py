"""A column's role comes from a flag or from the table's form, and a later table is read by it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from ldrlab.analysis.data.positive_class import positive_class
from ldrlab.cli import main
from ldrlab.tables.features import Feature
from tests.analysis.helpers import dataset, model_file, quick, read, save, table, unequal, validated

pytestmark = pytest.mark.usefixtures("scratch")
SUBJECT = np.repeat(range(24), np.tile([3, 5, 7], 8))
VISIT = np.concatenate([np.arange(n) + 1 for n in np.bincount(SUBJECT)])
PAIRS = list(zip(SUBJECT, VISIT, strict=True))


def repeats(seed=0):
    """Subjects of three to seven rows that are alike, and no signal."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(24, 6))[SUBJECT] + rng.normal(0, 0.25, (120, 6))
    return pd.DataFrame(values).add_prefix("x").assign(kind=SUBJECT // 3 % 2)


IDENTIFIERS = {
    "q": [f"{300 + 7 * s}_{v}" for s, v in PAIRS],
    "file": [f"rec_S{s:02}_{v}" for s, v in PAIRS],
    "tube": [f"m{s}{' abcdefg'[v]}" for s, v in PAIRS],
    "patient": [f"who{s}" for s in SUBJECT],
    "Subject ID": SUBJECT * 37 % 101,
    "lesion_id": SUBJECT,
    "visit": VISIT,
}


@pytest.mark.parametrize("name", IDENTIFIERS)
def test_an_identifier_gives_the_subjects(name):
    order = np.arange(120) if name == "visit" else np.random.default_rng(0).permutation(120)
    data = dataset(repeats().assign(**{name: IDENTIFIERS[name]}).iloc[order])
    groups = data.cohort.groups
    assert len({*zip(groups, SUBJECT[order], strict=True)}) == len({*groups}) == 24
    assert data.schema.with_role("subject") == [name] and name not in data.cohort.names


PREDICTORS = {
    "occupation": [f"job_{'abcdefgh'[s // 3]}" for s in SUBJECT],
    "grade": SUBJECT // 3,
    "site_id": SUBJECT // 3,
    "dose": VISIT,
    "animal": [f"{'abcdefgh'[s // 3]}-bird" for s in SUBJECT],
    "patient": np.where(SUBJECT < 9, "in", np.where(SUBJECT < 15, "", "out")),
    "patient_age": 30 + SUBJECT,
    "clinic_pressure": 100 + SUBJECT * 1.5,
}


@pytest.mark.parametrize("name", PREDICTORS)
def test_a_predictor_is_none_however_alike_its_rows_are(name):
    cohort = dataset(repeats().assign(**{name: PREDICTORS[name]})).cohort
    assert len({*cohort.groups}) == 120 and name in cohort.names


@pytest.mark.parametrize(
    "texts",
    [
        [f"{110 + s}/{60 + s + 3 * v}" for s, v in PAIRS],
        [f"{2000 + s}-01-0{v}" for s, v in PAIRS],
        [f"{'ab'[s // 3 % 2]}_{i}" for i, s in enumerate(SUBJECT)],
    ],
    ids=["blood pressure", "dates", "a class and a number"],
)
def test_nor_is_any_other_text_that_is_unique(texts):
    assert dataset(repeats().assign(q=texts)).schema.subjects is None


def test_ids_that_each_centre_uses_again_are_parted_by_the_visits():
    assert len({*dataset(repeats().assign(id=SUBJECT % 12, visit=VISIT)).cohort.groups}) == 24


@pytest.mark.parametrize("flags", [{"independent": True}, {"exclude": ("patient",)}])
def test_a_flag_overrules_the_form(flags):
    cohort = dataset(repeats().assign(patient=SUBJECT), **flags).cohort
    assert len({*cohort.groups}) == 120 and "patient" not in cohort.names


def test_ties_on_coarse_columns_are_no_copies_where_the_rows_have_ids():
    rng = np.random.default_rng(0)
    coarse = pd.DataFrame(rng.integers(9, size=(30, 6))).assign(kind=np.arange(30) % 2)
    twice, ids = pd.concat([coarse, coarse], ignore_index=True), [f"n{i}" for i in range(60)]
    assert dataset(twice).cohort.copy_count == 30
    assert dataset(twice.assign(id=ids)).cohort.copy_count == 0
    assert dataset(pd.concat([table(30)] * 2).assign(id=ids)).cohort.copy_count == 30


def test_every_column_has_a_role_a_type_and_a_reason():
    frame = unequal().assign(
        name=[f"n{i}" for i in range(90)], ward=np.arange(90) % 4, flat=1, who=np.arange(90) // 2
    )
    flags = {"categories": ["ward"], "covariates": ["x1"], "exclude": ["x2"], "group": "who"}
    result = quick(frame, **flags)
    columns = result.columns.set_index("column")
    assert columns["role"].to_dict() == {
        **{"x0": "feature", "x1": "covariate", "x2": "unused", "x3": "feature", "kind": "label"},
        **{"name": "id", "ward": "feature", "flat": "unused", "who": "subject"},
    }
    assert columns.loc["ward"].tolist() == ["feature", "category", "is named by --categories"]
    assert result.held_out["id"].tolist() == frame["name"].tolist()


def test_a_mixed_column_is_refused_with_the_flag_that_takes_it():
    frame = table().assign(cylinders=["4", "6", "8", "rotary"] * 15)
    with pytest.raises(ValueError, match="--categories cylinders"):
        dataset(frame)
    assert dataset(frame, categories=("cylinders",)).cohort.values.shape == (60, 8)


def test_a_table_in_long_form_is_named_as_that():
    wide = table().assign(sample=[f"pot{i}" for i in range(60)])
    with pytest.raises(ValueError, match="long form, with a row for each 'sample' and 'analyte'"):
        dataset(wide.melt(["sample", "kind"], var_name="analyte"))


def test_validate_finds_the_subjects_and_the_prevalence_as_training_did():
    first, second = (
        repeats(seed).assign(q=[f"{start + s}_{v}" for s, v in PAIRS])
        for seed, start in ((0, 100), (1, 300))
    )
    model = quick(first, priors=[0.95, 0.05]).model
    summary = validated(model, second).summary
    assert (summary["groups"], summary["prevalence"]) == (24, 0.05)
    assert summary["checks"]["repeated_rows"] == "nothing_seen"
    assert validated(model, second, positive=0).summary["prevalence"] == 0.95
    assert validated(model, second, prevalence=0.3).summary["prevalence"] == 0.3
    without = validated(model, second.drop(columns="q")).summary
    assert without["groups"] == 120 and without["checks"]["repeated_rows"] == "not_run"


def predictions(model, file):
    main(["predict", model, str(file), "--out", "out.csv"])
    return pd.read_csv("out.csv", keep_default_na=False)


def test_predict_reads_as_training_did_unless_the_file_contradicts_that():
    frame = table().assign(x3=lambda x: (x["x3"] * 1000).round())
    german = frame.assign(x3=frame["x3"].map("{:,.0f}".format).str.replace(",", "."))
    file = save(german.to_csv(index=False, sep=";", decimal=",").encode("utf-16"))
    result = quick(file, decimal=",", encoding="utf-16")
    model, expected = model_file(result), result.model.predict_proba(frame)[:, 1]
    for new in (file, save(frame, "plain.csv")):
        assert predictions(model, new)["probability_late"].to_numpy() == pytest.approx(expected)


def test_spss_types_are_decided_once():
    def write(frame, name, measure):
        labels = {"pain": {1: "none", 7: "worst"}, "ward": {1: "east", 2: "NA", 3: "west"}}
        pyreadstat.write_sav(frame, name, variable_value_labels=labels, variable_measure=measure)
        return Path(name)

    frame = table().assign(
        pain=np.arange(60) % 7 + 1, ward=np.arange(60) % 3 + 1, room=[1, 5, 9, 9] * 15
    )
    result = quick(write(frame, "a.sav", {"pain": "scale", "ward": "nominal", "room": "nominal"}))
    types = result.columns.set_index("column")["type"]
    assert types[["pain", "ward", "room"]].tolist() == ["number", "category", "category"]
    new = frame[:3].assign(pain=7, ward=[1, 2, 4])
    answers = predictions(model_file(result), write(new, "b.sav", {}))
    assert answers["unusual"].tolist() == ["", "", "ward has the new level '4'"]
    expected = result.model.predict_proba(new[:2].assign(ward=["east", "NA"]))[:, 1]
    assert answers["probability_late"][:2].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (["case", "control"], 0),
        (["PDAC", "noPDAC"], 0),
        (["AML", "healthy donor"], 0),
        (["benign", "malignant"], 1),
        (["M1", "nodular"], 1),
        (["no", "none"], 1),
        (["Died", "Survived"], 0),
        (["AD", "HC"], 0),
        (["case", "ctl"], 0),
        (["nonsurvivor", "survivor"], 0),
        (["did not survive", "survived"], 0),
        (["cancer", "other"], 0),
        (["recurrence-events", "no-recurrence-events"], 0),
        (["diabetic", "non-diabetic control"], 0),
        (["ill", "disease-free"], 0),
        (["1", "0"], 0),
    ],
)
def test_the_positive_class_is_not_the_one_that_plainly_means_the_negative(classes, expected):
    assert positive_class(classes, None, {}, np.array([9, 9])) == expected


def test_where_no_name_decides_the_rarer_class_is_positive():
    assert positive_class(["ja", "nein"], None, {}, np.array([2, 8])) == 0
    assert positive_class(["case", "control"], None, {}, np.array([8, 2])) == 0


def test_a_files_own_0_and_1_say_which_class_is_the_event():
    frame = table().assign(kind=np.arange(60) % 3 // 2)
    pyreadstat.write_sav(frame, "a.sav", variable_value_labels={"kind": {0: "Zeta", 1: "Alpha"}})
    data = dataset(Path("a.sav"))
    assert data.cohort.classes[data.positive] == "Alpha"


def test_rare_levels_are_pooled_however_many_levels_there_are():
    levels = [f"K{i % 40}" for i in range(200)] + ["rare"] * 4 + ["rarer"] * 2
    result = quick(frame := table(206).assign(code=levels), categories="code")
    feature = result._findings.model.schema.features[-1]
    assert (
        len(feature.levels) == 41 and feature.levels[-1] == "other" and "rare" not in feature.levels
    )
    with pytest.warns(
        UserWarning, match="rare or new level 'never seen', 'rare'.* counts as 'other'"
    ):
        answers = result.model.predict_table(
            frame.iloc[[0, 0, 0]].assign(code=["other", "rare", "never seen"])
        )
    assert (
        answers["probability_late"].nunique() == 1 and "'never seen'" in answers["unusual"].iloc[2]
    )


def test_a_level_counts_subjects_and_one_level_for_each_is_an_identifier():
    frame = repeats().assign(
        patient=SUBJECT,
        q=[f"who{chr(97 + s)}" for s in SUBJECT],
        ward=np.array([*"aaaaaabbbbbbbbbbbbbbcccc"])[SUBJECT],
    )
    schema = dataset(frame).schema
    assert schema.with_role("id") == ["q"] and schema.features[-1].levels == ("a", "b")
    assert "Took the rarest levels of 'ward' as missing" in read(frame)[1]


@pytest.mark.parametrize(
    "form",
    [
        *("2031-03-{:02} 09:15:00", "{:02}.03.2031", "3/{}/31", "{} März 2031", "March {}, 2031"),
        *("2031年3月{}日", "{}-Mar", "{:02}MAR2031", "{}:30", "{}:05 PM", "2031-W{:02}"),
    ],
)
def test_a_date_or_a_time_is_never_a_category(form):
    frame = table().assign(q=[form.format(1 + i % 5) for i in range(60)])
    assert "'q' holds dates or times" in read(frame)[1]
    with pytest.raises(ValueError, match="holds dates or times"):
        read(frame, categories=("q",))


@pytest.mark.parametrize(
    "levels", [["1:10", "1:20", "1:40"], ["May", "June", "July"], ["0-4", "5-9", "10-14"]]
)
def test_titres_months_and_bands_are_categories(levels):
    assert "q" in read(table().assign(q=levels * 20))[0].names


def test_codes_with_leading_zeros_are_a_category_and_a_decimal_is_none():
    codes = np.array(["071009", "071018", "110027"])[np.arange(60) % 3]
    frame = table().assign(provider=codes, dose=["0.5", "01.5", "2"] * 20)
    result = quick(save(frame))
    assert result.columns.set_index("column")["type"][["provider", "dose"]].tolist() == [
        "category",
        "number",
    ]
    as_a_spreadsheet_saves_it = frame.assign(provider=codes.astype(int))
    assert np.array_equal(*map(result.model.predict_proba, (frame, as_a_spreadsheet_saves_it)))


def test_repeated_nines_far_from_a_column_are_gaps_in_training_and_in_new_rows():
    plain = table(90).assign(age=np.arange(90) % 75 + 25, dose=np.arange(90) * 7.0)
    plain.loc[[3, 4], "age"] = 99
    plain.loc[::9, "x0"], plain.loc[1::9, "x1"], plain.loc[2:5, "dose"] = np.nan, np.nan, np.nan
    coded = plain.fillna({"x0": -9, "x1": 999, "dose": -9})
    result = quick(coded)
    assert result.summary["measures"] == quick(plain).summary["measures"]
    assert "Read -9, 999 as missing in 'x0', 'x1', 'dose'" in " ".join(result.summary["notes"])
    with pytest.warns(UserWarning, match="Imputed"):
        assert result.model.predict_proba(coded[:2]) == pytest.approx(
            result.model.predict_proba(plain[:2])
        )
    assert not read(coded, missing=("NA",))[0].is_missing.any()
    assert not read(plain.assign(x2=[999, *plain["x2"][1:]]))[0].is_missing[:, 2].any()


@pytest.mark.parametrize("form", ["{0}w+{1}", "(0.{})", "0.{}-", "1{}/80"])
def test_many_texts_that_begin_as_numbers_are_refused_by_their_cell(form):
    frame = table(120).assign(q=[form.format(20 + i % 17, i % 17 % 7) for i in range(120)])
    with pytest.raises(ValueError, match=f"{re.escape(form.format(20, 0))}.*row 2"):
        read(frame)
    assert "q" in read(frame, categories=("q",))[0].names


@pytest.mark.parametrize(
    ("cells", "is_category"),
    [
        (["054", *map(str, range(30, 89))], False),
        (["054", "054", *map(str, range(30, 88))], False),
        (["1A", "2A", "3A"] * 20, True),
        (["5 mg", "10 mg", "20 mg"] * 20, False),
    ],
)
def test_codes_and_numbers_are_told_apart_by_their_form(cells, is_category):
    assert (
        bool(read(table().assign(q=cells[::-1][1:] + cells[-1:]))[0].features[-1].levels)
        == is_category
    )


def test_a_bare_number_among_units_is_noted():
    frame = table().assign(q=[f"{60 + i % 23} kg" if i % 20 else "70" for i in range(60)])
    assert "3 numbers with no unit, taken to be in kg" in read(frame)[1]


def test_a_word_among_numbers_may_mean_beyond_the_limit():
    frame = table().assign(q=[str(21 + i % 15) if i % 6 else "Undetermined" for i in range(60)])
    with pytest.raises(ValueError, match=r"beyond the limit.*>35"):
        read(frame)


def test_a_level_in_another_letter_case_is_that_level_unless_case_tells_two_apart():
    frame = table(90).assign(q=["Mild", "Severe", "Severe"] * 30)
    model = quick(frame).model
    assert np.array_equal(
        model.predict_proba(frame), model.predict_proba(frame.assign(q=frame["q"].str.lower()))
    )
    assert Feature("q", ("AA", "Aa")).named_levels(["aa", "Aa"]) == [None, "Aa"]


def test_a_header_of_two_rows_in_text_reads_as_the_merged_workbook_does():
    body = table(p=3)[["kind", "x0", "x1", "x2"]].to_csv(index=False, header=False)
    file = save("kind,Visit 1,,Visit 2\n,iron,zinc,iron\n" + body)
    model = quick(file).model
    assert model.feature_names_in_.tolist() == ["Visit 1 iron", "zinc", "Visit 2 iron"]
    assert validated(model, file).summary["rows"] == 60


def test_a_comma_in_a_cell_is_no_delimiter_though_the_last_columns_have_gaps():
    frame = table(p=5).assign(sample_id=range(500, 560), time="Tue Mar 4, 2031")
    for j in (2, 3, 4):
        frame.loc[frame.index % 4 >= 5 - j, f"x{j}"] = np.nan
    save(frame[["sample_id", "kind"]].to_csv(sep=";", index=False), "labels.csv")
    file = save(frame[["sample_id", "time", *frame.columns[:5]]].to_csv(sep=";", index=False))
    assert len(read(file, labels="labels.csv")[0].labels) == 60


def test_only_a_value_label_that_says_nothing_else_is_a_gap():
    frame = table(90, 1).assign(kind=np.arange(90) % 3, teeth=np.arange(90) % 7)
    labels = {"kind": {0: "early", 1: "late", 2: "Missing"}, "teeth": {0: "No missing teeth"}}
    pyreadstat.write_sav(frame, "a.sav", variable_value_labels=labels)
    cohort, _ = read(Path("a.sav"))
    assert cohort.classes == ["early", "late"] and not cohort.is_missing.any()


def test_mixed_decimal_marks_do_not_advise_a_flag_that_was_given():
    file = save(
        table().assign(q="1,5").assign(r=[f"{i},5" for i in range(60)]).to_csv(sep=";", index=False)
    )
    with pytest.raises(ValueError, match=r"save them with one decimal mark$"):
        read(file, decimal=",")
