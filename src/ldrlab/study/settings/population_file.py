"""Read a population file: classes given by their parameters, by a sampler, or by a data set."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ldrlab.core.linalg import Array
from ldrlab.core.moments import Moments, population_moments
from ldrlab.core.parameters import checked_priors
from ldrlab.study.labels import Factors
from ldrlab.study.paths import sampler_file
from ldrlab.study.populations import KINDS, KindFile, RowSettings, Sampler
from ldrlab.study.populations._covariances import (
    Dense,
    Form,
    StructuredCovariances,
    read_covariance,
    read_vector,
)
from ldrlab.study.settings.names import read_label
from ldrlab.study.settings.sweep import at_point
from ldrlab.study.yamlfile import Node, read_yaml
from ldrlab.tables.reading import Reading
from ldrlab.utils import limits
from ldrlab.utils.plugins import declared

SOURCES = ("classes", "sampler", "dataset")
PREPARATIONS = ("categories", "fill", "keep")


@dataclass(frozen=True)
class GivenClasses:
    classes: list[str]
    features: list[str]
    truth: Moments
    evaluation: str = "normal"
    shape: tuple[float, ...] = ()


@dataclass(frozen=True)
class DataClasses:
    label: str
    features: list[str]
    classes: list[str]
    priors: Array
    evaluation: str = "normal"
    file: str | None = None
    uci: int | None = None
    reading: Reading = field(default_factory=Reading)
    where: dict[str, str] = field(default_factory=dict)
    shape: tuple[float, ...] = ()
    categories: dict[str, list[str]] = field(default_factory=dict)  # each one's levels
    recipe: RowSettings = field(default_factory=RowSettings)

    @property
    def coded_names(self) -> list[str]:
        """Name the coded columns.

        A category's first level is the reference, and each other one is a column of 0 and 1.
        """
        coded = {
            name: [f"{name}={x}" for x in levels[1:]] for name, levels in self.categories.items()
        }
        return [column for name in self.features for column in coded.get(name, [name])]


@dataclass(frozen=True)
class SampledClasses:
    classes: list[str]
    features: list[str]
    priors: Array
    recipe: RowSettings
    sampler: Sampler
    evaluation: str = "sampler"


class RowCounts(NamedTuple):
    rows: int
    smallest_class: int
    other_rows: int  # of classes that the population does not list
    duplicates: int
    trainable: tuple[int, ...]  # the most rows of each class that leave some to test on


def _class_list(node: Node) -> list[Node]:
    items = node.items(limits.CLASSES)
    if len(items) < 2:
        node.fail("has one class; at least two are needed")
    return items


def _priors(node: Node, given: list[Node], m: int) -> Array:
    if not given:
        return np.full(m, 1 / m)
    values = [prior.number() for prior in given]
    with node.blamed():
        return checked_priors(values, m)


def _distribution(node: Node | None) -> tuple[str, tuple[float, ...], float]:
    """Return the kind of population, its numbers, and the true covariance over the stated one."""
    if node is None or node.value == "normal":
        return "normal", (), 1
    kinds = {name: declared(KindFile, KINDS.load(name)) for name in KINDS.built_in}
    shaped = {name: kind.read_shape for name, kind in kinds.items() if kind.read_shape}
    if not isinstance(node.value, dict) or len(node.value) != 1:
        node.fail(f"must be normal, {' or '.join(kinds[name].EXAMPLE for name in shaped)}")
    ((kind, given),) = node.fields([], shaped).items()
    return kind, shaped[kind](given), kinds[kind].read_inflation(given)


def _numbered(p: int) -> list[str]:
    return [f"x{j + 1}" for j in range(p)]


def _features(node: Node) -> list[str]:
    """Read the features' names, or their number."""
    if isinstance(node.value, str):
        return _numbered(node.integer(1, limits.FEATURES))
    return node.texts(limits.FEATURES)


def _mean(node: Node, covariance: Form, p: int) -> Array:
    """Read a vector, or {covariance_times: β} for μ = Σβ."""
    if isinstance(node.value, dict) and "covariance_times" in node.value:
        coefficients = node.fields(["covariance_times"])["covariance_times"]
        return covariance.times(read_vector(coefficients, p)[None])[0]
    return read_vector(node, p)


def _given_classes(root: Node) -> GivenClasses:
    top = root.fields(["classes"], ["features", "distribution"])
    classes = [
        c.fields(["name", "mean", "covariance"], ["prior"]) for c in _class_list(top["classes"])
    ]
    names = top["classes"].distinct([c["name"].text() for c in classes])
    if "features" in top:
        features = _features(top["features"])
    elif written := [c["mean"] for c in classes if not isinstance(c["mean"].value, dict)]:
        features = _numbered(len(written[0].items(limits.FEATURES)))
    else:
        root.fail("no mean is written out, so give the number of features, as in `features: 10`")
    p = len(features)
    priors = _priors(top["classes"], [c["prior"] for c in classes if "prior" in c], len(names))
    forms = [read_covariance(c["covariance"], p, f"class {c['name'].text()!r}") for c in classes]
    means = np.array([_mean(c["mean"], form, p) for c, form in zip(classes, forms, strict=True)])
    kind, shape, inflation = _distribution(top.get("distribution"))
    if matrices := [form.matrix for form in forms if isinstance(form, Dense)]:
        truth = population_moments(means, inflation * np.array(matrices), priors)
    else:
        stated = [c["covariance"].value for c in classes]
        truth = population_moments(means, StructuredCovariances(stated, p, inflation), priors)
    return GivenClasses(names, features, truth, kind, shape)


def _sampled_classes(root: Node, name: str) -> SampledClasses:
    top = root.fields(["sampler"], ["features", "priors", "parameters"])
    given = top["parameters"].entries() if "parameters" in top else {}
    parameters, entry = {key: node.scalar() for key, node in given.items()}, top["sampler"].text()
    with root.blamed():
        sampler = Sampler(sampler_file(name, entry), parameters)
    features = _features(top["features"]) if "features" in top else _numbered(sampler.p)
    if len(features) != sampler.p:
        top["features"].fail(f"is {len(features)} features, but {entry} returns {sampler.p}")
    priors = top["priors"].items() if "priors" in top else []
    return SampledClasses(
        sampler.classes,
        features,
        _priors(top.get("priors", root), priors, len(sampler.classes)),
        RowSettings(sampler=entry, parameters=tuple(parameters.items())),
        sampler,
    )


def _prepared(dataset: DataClasses, fields: dict[str, Node]) -> DataClasses:
    """Add what each training sample is to do about categories, gaps and too many features."""
    given = fields["categories"].entries() if "categories" in fields else {}
    categories = {name: levels.texts(limits.LEVELS) for name, levels in given.items()}
    for name in categories:
        if name not in dataset.features or len(categories[name]) < 2:
            given[name].fail("a category must be among the features, and have two levels or more")
    p = len((dataset := replace(dataset, categories=categories)).coded_names)
    keep = fields["keep"].integer(1, min(p, limits.DATASET_FEATURES)) if "keep" in fields else None
    if p > limits.DATASET_FEATURES and not keep:
        fields["features"].fail(
            f"has {p:,} entries; the limit is {limits.DATASET_FEATURES}, unless `keep` says how "
            "many of them each training sample is to keep"
        )
    recipe = RowSettings("fill" in fields and fields["fill"].flag(), keep, bool(categories))
    if recipe.why_no_truth and dataset.evaluation != "rows":
        key = next(key for key in PREPARATIONS if key in fields)
        fields[key].fail(f"needs `evaluation: rows`, because {recipe.why_no_truth}")
    return replace(dataset, recipe=recipe)


def _dataset(root: Node) -> DataClasses:
    top = root.fields(["dataset"], ["evaluation", "distribution"])
    node = top["dataset"]
    optional = ["file", "uci", "priors", "where", "evaluation", *PREPARATIONS, *vars(Reading())]
    fields = node.fields(["label", "features", "classes"], optional)
    if ("file" in fields) == ("uci" in fields):
        node.fail("must have either 'file' or 'uci'")
    if "evaluation" in top and "evaluation" in fields:
        root.fail("'evaluation' is given both beside 'dataset' and inside it; keep one")
    evaluation = top.get("evaluation") or fields.get("evaluation")
    label, features = fields["label"].text(), fields["features"].texts(limits.DATA.columns)
    if label in features:
        fields["features"].fail(f"{label!r} is the label, so it cannot be a feature")
    classes = fields["classes"].distinct([c.text() for c in _class_list(fields["classes"])])
    priors = fields["priors"].items() if "priors" in fields else []
    where = fields["where"].entries() if "where" in fields else {}
    kind, shape, inflation = _distribution(top.get("distribution"))
    if inflation != 1:
        top["distribution"].fail("a data set gives the true covariances, so leave out `rescale`")
    if evaluation and evaluation.choice("normal", "rows") == "rows":
        if kind != "normal":
            top["distribution"].fail("is for simulated classes, so it needs `evaluation: normal`")
        kind = "rows"
    dataset = DataClasses(
        label=label,
        features=features,
        classes=classes,
        priors=_priors(fields.get("priors", node), priors, len(classes)),
        evaluation=kind,
        shape=shape,
        file=fields["file"].text() if "file" in fields else None,
        uci=fields["uci"].integer(1, 10**6) if "uci" in fields else None,
        reading=Reading(
            no_header="no_header" in fields and fields["no_header"].flag(),
            sheet=fields["sheet"].text() if "sheet" in fields else None,
            encoding=fields["encoding"].text() if "encoding" in fields else None,
            decimal=fields["decimal"].choice(".", ",") if "decimal" in fields else None,
            transpose="transpose" in fields and fields["transpose"].flag(),
            labels=fields["labels"].text() if "labels" in fields else None,
            missing=tuple(fields["missing"].texts(limits.CLASSES)) if "missing" in fields else (),
        ),
        where={column: value.text() for column, value in where.items()},
    )
    return _prepared(dataset, fields)


Given = GivenClasses | SampledClasses | DataClasses


def read_labelled(path: Path) -> tuple[Node, str | None]:
    """Return the file without its label, on which no result depends; and the label."""
    root = read_yaml(path)
    label = read_label(root.entries()["label"]) if "label" in root.value else None
    return replace(root, value={k: v for k, v in root.value.items() if k != "label"}), label


def read_population_file(path: Path, factors: Factors = ()) -> Given:
    """Read it at one point of its sweep, if it has one."""
    return read_population(at_point(read_labelled(path)[0], factors), path.stem)


def read_population(root: Node, name: str) -> Given:
    others = ["features", "evaluation", "distribution", "sweep", "label", "priors", "parameters"]
    top = root.fields([], [*SOURCES, *others])
    if sum(key in top for key in SOURCES) != 1:
        root.fail("must have either 'classes', 'sampler' or 'dataset'")
    if "dataset" in top:
        return _dataset(root)
    if "evaluation" in top:
        top["evaluation"].fail("is for a dataset; classes given by parameters have no rows")
    return _given_classes(root) if "classes" in top else _sampled_classes(root, name)
