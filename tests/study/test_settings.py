"""Configs and population files."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldrlab.study.settings.config import read_config
from ldrlab.study.settings.loading import load_study
from ldrlab.study.settings.population_file import GivenClasses, read_population_file
from ldrlab.utils.errors import InputError
from tests.samples import shipped
from tests.study.helpers import PAIR, ROOT, SMALL, planned

CONFIG, POPULATION = Path("config.yaml"), Path("data/populations/pair.yaml")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"replicate": 5}, "unknown key 'replicate'; did you mean 'replicates'"),
        ({"methods": ["svae"]}, r"methods\[1\]: unknown method 'svae'; did you mean 'save'"),
        ({"methods": ["mine.py"]}, r"methods\[1\]: there is no method file mine.py"),
        ({"methods": ["sy", "sy"]}, "methods: 'sy' is listed twice"),
        ({"populations": ["specft"]}, r"populations\[1\]: .*did you mean 'spectf'"),
        ({"populations": ["../pair"]}, r"populations\[1\]: unknown population"),
        ({"dimensions": []}, "dimensions: the list is empty"),
        ({"dimensions": 2}, "dimensions: must be a list"),
        ({"dimensions": [0]}, r"dimensions\[1\]: must be at least 1"),
        ({"replicates": "many"}, "replicates: must be a number, not 'many'"),
        ({"replicates": 2.5}, "replicates: must be a whole number"),
        ({"replicates": 10**7}, "replicates: 10,000,000 is above the limit"),
        ({"seed": True}, "seed: must be a number"),
        ({"offline": "maybe"}, "offline: must be true or false"),
        ({"sample_sizes": [2]}, "sample_sizes: no cell is defined; .*n ≤ p"),
        ({"sample_sizes": list(range(9, 3000))}, ".*limit of 10,000 cells"),
        ({"teaching": {"point": 3}}, "teaching: unknown key 'point'"),
        ({"methods": [{"shrinkage": 1}]}, r"methods\[1\]: the key 'name' is missing"),
        ({"methods": [{"name": "sy_shrunk", "shrink": 1}]}, r"methods\[1\]: .*mean 'shrinkage'"),
        ({"methods": [{"name": "sy_shrunk", "shrinkage": [0, 2]}]}, "methods.*shrinkage must be"),
        ({"methods": [{"name": "sy", "reorder": 3}]}, "methods.*reorder must be true or false"),
        ({"methods": [{"name": "sy", "reorder": "../x"}]}, r"methods\[1\].reorder: a word"),
        ({"methods": [{"name": "sy_glasso", "penalty": [1, 1.0]}]}, "methods: .* is listed twice"),
        ({"sample_sizes": [[9, 9, 9]]}, "sample_sizes: no population has a class for each size"),
        ({"sample_sizes": [[9, 1]]}, r"sample_sizes\[1\]\[2\]: must be at least 2"),
        ({"precision": 0}, "precision: must be above 0"),
        ({"target_error": 20}, "target_error: must be above 0 and below 1"),
        ({"choose_r": ["bic"]}, r"choose_r\[1\]: none of the methods can use 'bic'"),
        ({"choose_r": ["guess"]}, r"choose_r\[1\]: must be 'aic' or"),
        ({"format": 2}, "format: this ldrlab reads format 1"),
    ],
)
def test_a_bad_config_names_its_file_and_key(study, change, message):
    study.configure(**change)
    with pytest.raises(InputError, match=f"^config.yaml: {message}"):
        planned()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"covariance": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]}, "class 'b' is not positive definite"),
        ({"covariance": [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]}, r"not symmetric: entry \(1, 2\)"),
        ({"covariance": [[1, 0], [0, 1]]}, "covariance: has 2 rows, but there are 3 features"),
        ({"covariance": "__import__('os')"}, "covariance: must be a list"),
        ({"covariance": {"diagonl": [1, 1, 1]}}, "did you mean 'diagonal'"),
        ({"mean": [0, 0]}, "mean: has 2 entries"),
        ({"mean": [0, "nan", 0]}, r"mean\[2\]: must be a finite number"),
        ({"mean": [0] * 5001}, "the limit is 5,000"),
        ({"prior": 0.5}, "one value for each of the 2 classes"),
        ({"name": "a"}, "'a' is listed twice"),
        (None, "has one class"),
    ],
)
def test_a_bad_population_names_its_file_and_key(study, change, message):
    first, second = PAIR["classes"]
    study.write(POPULATION, {"classes": [first, second | change] if change else [first]})
    with pytest.raises(InputError, match=f"^{POPULATION}: classes.*{message}"):
        planned()


@pytest.mark.parametrize(("priors", "message"), [((0.5, 0.6), "add up to 1"), ((0, 1), "positive")])
def test_bad_priors(study, priors, message):
    classes = [c | {"prior": prior} for c, prior in zip(PAIR["classes"], priors, strict=True)]
    study.write(POPULATION, {"classes": classes})
    with pytest.raises(InputError, match=message):
        planned()


LAUGHS = "a0: &a0 [x, x]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("seed: [1", "not valid YAML"),
        ("seed: 1\nseed: 2", "line 2: the key 'seed' appears twice"),
        ("seed: " + "[" * 500, "limit of 20 levels"),
        ("seed: &a [*a]", "limit of 20 levels"),
        (LAUGHS, "aliases go past the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml(study, text, message):
    study.write(CONFIG, text)
    with pytest.raises(InputError, match=f"^config.yaml: .*{message}"):
        planned()


@pytest.mark.parametrize(
    ("file", "text", "arguments", "message"),
    [
        (CONFIG, "seed: [1", [], "config.yaml: not valid YAML"),
        (POPULATION, "classes: []", [], "pair.yaml: classes: the list is empty"),
        ("other.yaml", "method: [sy]", ["--configfile", "other.yaml"], "other.yaml: unknown key"),
        ("unused", "", ["--config", "methods=[sir,svae]"], "--config: methods[2]: unknown method"),
    ],
)
def test_snakemake_stops_with_one_message_before_any_job(study, file, text, arguments, message):
    study.write(file, text)
    output = study.run(*arguments, succeeds=False).output
    assert output.count(message) == 1 and "Traceback" not in output
    assert not (study / "results/logs").exists()


def test_spelling_a_setting_differently_changes_nothing(study):
    before = planned()
    lines = ["replicates: 4e1", "dimensions: [2.0, 1]", "offline: yes", "sample_sizes: ['12']"]
    study.write(
        CONFIG, "\ufeff" + "\r\n".join([*lines, "methods: [sy, be]", "populations: [pair]"])
    )
    assert planned() == before
    assert planned(replicates=40.0) == before


def test_names_stay_as_typed_and_exponents_are_numbers(study):
    lines = [
        f"- {{name: {name}, mean: [1e-3], covariance: [[1]]}}" for name in ("no", "01", "null")
    ]
    study.write(POPULATION, "\n".join(["classes:", *lines]))
    population = read_population_file(POPULATION)
    assert population.classes == ["no", "01", "null"] and population.truth.means[0, 0, 0] == 0.001


def test_a_class_may_merge_in_another(study):
    lines = ["- &a {name: a, mean: [0], covariance: [[4]]}", "- {<<: *a, name: b, mean: [1]}"]
    study.write(POPULATION, "\n".join(["classes:", *lines]))
    truth = read_population_file(POPULATION).truth
    assert (truth.means.ravel().tolist(), truth.covariances.ravel().tolist()) == ([0, 1], [4, 4])


def test_the_declared_matrices_are_the_papers():
    c1, c2, c3, c4, c5 = (shipped(f"config{i}").covariances[0] for i in range(1, 6))
    block = np.outer(np.arange(10) >= 7, np.arange(10) >= 7)
    assert c1[1] - c1[0] == pytest.approx(6 + 4 * block)
    assert c2[2, 2].tolist() == [0, 0, 10, *[0] * 7] and c2[2, 0, :2].tolist() == [2, 1]
    others = np.arange(10) != 3
    assert c3[0] - c3[1] == pytest.approx(2 * np.outer(others, others))
    assert c4[0] == pytest.approx(c1[0] / 5) and c4[:, 0, 0].tolist() == [2, 20, 35]
    spectrum = np.linalg.eigvalsh(c5[0] - np.diag([10, 20] * 5))
    assert spectrum == pytest.approx(np.sort((np.arange(1, 11) - 4.5) ** 2))


def test_the_shipped_configs_have_the_stated_cells(study):
    assert len(load_study([ROOT / CONFIG], {}).cells) == 126
    assert len(load_study([ROOT / CONFIG, ROOT / "configs/all_methods.yaml"], {}).cells) == 864


WORDS = [
    "sum",
    "matrix",
    "times",
    "diagonal",
    "constant",
    "at",
    "rotation_seed",
    "prior",
    "sy",
    "pair",
]
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-2, 40),
    st.floats(),
    st.text(max_size=4),
    st.sampled_from(WORDS),
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2)
    ),
    max_leaves=10,
)
DATASET = {"dataset": {"file": "x.csv", "label": "y", "features": ["a"], "classes": ["u", "v"]}}


def mutated(draw, value):
    """`value`, with one part at any depth replaced."""
    if not isinstance(value, dict | list) or draw(st.integers(0, 5)) == 0:
        return draw(values)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed = value.copy()
    changed[key] = mutated(draw, value[key])
    return changed


@settings(max_examples=400)
@given(st.data())
def test_any_input_gives_a_result_or_a_clear_error(study, data):
    original = data.draw(st.sampled_from([SMALL, PAIR, DATASET]))
    content = json.dumps(mutated(data.draw, original)).encode()
    if data.draw(st.integers(0, 4)) == 0:
        cut = data.draw(st.integers(0, len(content)))
        content = content[:cut] + data.draw(st.binary(max_size=3)) + content[cut + 1 :]
    file = Path("any.yaml")
    file.write_bytes(content)
    try:
        found = read_config([file], {}) if original is SMALL else read_population_file(file)
    except InputError as error:
        assert str(error).startswith("any.yaml: ") and "\n" not in str(error)
    else:
        assert isinstance(found, GivenClasses) == (original is PAIR)
        if original is PAIR:
            assert (np.linalg.eigvalsh(found.truth.covariances) > 0).all()
