# What the rules share.

import re

from ldrlab.layout import BUNDLE, SHARED_TEMPLATES
from ldrlab.reduction.criteria import CRITERIA
from ldrlab.study import paths
from ldrlab.study import resources as needs
from ldrlab.study.keys import FULL, Plugin
from ldrlab.study.runner import Runner, check_writable, one_message, remove_leftovers
from ldrlab.study.settings.config import KEYS, trace
from ldrlab.study.settings.loading import load_study
from ldrlab.study.simulation.sizes import as_size
from ldrlab.utils.errors import listed

# Checks the config, and every file that it names, before any job runs.
with one_message():
    given = workflow.config_settings
    sources = trace(config, workflow.configfiles, given.configfiles, given.config)
    study = load_study(sources.files, sources.overrides, Path(".snakemake/populations"))
if sources.foreign_keys:
    logger.info(
        f"ldrlab leaves these config keys to your own rules: {listed(sources.foreign_keys)}"
    )
results = paths.ResultPaths(study.results)
SETTINGS_READ = {key: config.get(key) for key in KEYS}


def check_config():
    if late := [key for key in KEYS if config.get(key) != SETTINGS_READ[key]]:
        sys.exit(f"ldrlab: {listed(late)} changed too late; put `configfile:` above `include:`")


# call() names a file in src/ldrlab and a function there, which gets the rule's named inputs,
# outputs and params. Only a worker imports that file, so Snakemake waits for no library.
# if_stale() reruns a job when its code, params, inputs or outputs are not as they were.
runner = Runner(rules, workflow.is_main_process, check_config)
call, if_stale = runner.call, runner.if_stale

POPULATIONS = expand(results.population, population=study.population_names)
FETCHES = expand(results.fetched_record, uci=sorted({p.uci for p in study.populations if p.uci}))
CELLS = paths.stage_files(results.cell, study.cells)
DIRECTIONS = paths.stage_files(
    results.directions,
    [c for c in study.cells if c.method not in (FULL, *study.each_r, *study.tuned)],
)
CELL_KEYS = dict(zip(CELLS, study.cells))
CHOICE_OF_R = [results.table("choice_of_r")] if study.choices else []
ON_REQUEST = {"tables": [], "checks": [], "figures": []}  # by the target that makes them
CAPTIONS = {}  # each figure's file in workflow/report

GATHERING = needs.gathering(study)
SIMULATING = {
    "mem_mb": lambda wildcards: needs.simulation_mb(study.facts[wildcards.population]),
    "runtime": lambda wildcards: needs.minutes(needs.simulation_seconds(study, **wildcards)),
}


def on_request(target, files):
    """Return those of a rule's outputs that the default target is to make.

    The paper's study has them all. Another has them, and keeps them fresh, once it has asked.
    """
    ON_REQUEST[target] += files
    return [*files] if study.example or any(Path(file).exists() for file in files) else []


def one_of(names):
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


def stems(classifiers):
    """A wildcard constraint: the cells of these classifiers."""
    return one_of({cell.stem for cell in study.cells if cell.classifier in classifiers})


def if_short(group):
    """Short jobs share a cluster submission; a long one has its own."""
    return lambda w: group if needs.simulation_seconds(study, **w) < needs.SHORT_SECONDS else None


def source(file):
    """A file that no job makes. Its content counts and its time does not, and it gets no prefix."""
    return ancient(local(str(file)))


def bundled(folder):
    return [source(file) for file in sorted((BUNDLE / folder).iterdir())]


def snapshot(wildcards):
    file = paths.snapshot_file(wildcards.uci)
    return [source(file)] if file.exists() else []


def data_file(wildcards):
    """A fetch can only confirm a snapshot or stop the run, so no cell waits for one."""
    facts = study.facts[wildcards.population]
    if not facts.data_sha256:
        return results.fetched_rows.format(uci=facts.uci)
    return source(facts.file or paths.snapshot_file(facts.uci))


def labels_file(wildcards):
    file = study.facts[wildcards.population].labels_file
    return [source(file)] if file else []


def directions_file(wildcards):
    if wildcards.method in study.each_r:
        return [results.directions_at_r.format(r=cell_key(wildcards).r, **wildcards)]
    return (
        [] if wildcards.method in (FULL, *study.tuned) else [results.directions.format(**wildcards)]
    )


def choice_keys(wildcards):
    return study.choice_files[results.choice.format(**wildcards)]


def directions_already_fitted(wildcards):
    """Those of a method that fits each r apart, which a criterion then need not fit again."""
    place = choice_keys(wildcards)[0][:3]
    cells = [cell for cell in study.cells if cell[:3] == place and cell.method in study.each_r]
    return paths.stage_files(results.directions_at_r, cells)


def choice_plugins(wildcards):
    keys = choice_keys(wildcards)
    criteria = (Plugin.of(CRITERIA, key.criterion) for key in keys)
    return tuple(dict.fromkeys([*criteria, *(study.classifier(key.classifier) for key in keys)]))


def cell_key(wildcards):
    if (path := results.cell.format(**wildcards)) not in CELL_KEYS:
        sys.exit(f"ldrlab: {path} is not in this study, or is one of its skipped cells")
    return CELL_KEYS[path]


def reported(path, caption, category):
    """An output as `snakemake --report` shows it."""
    labels = {"name": Path(path).stem, "format": Path(path).suffix[1:]}
    return report(path, caption=f"../report/{caption}.rst", category=category, labels=labels)


def table(name, category="Tables"):
    return reported(results.table(name), name, category)


def typeset(*names):
    files = [results.table(name, extension) for name in names for extension in ("csv", "md", "tex")]
    return [reported(file, "typeset", "Tables") for file in files]


def figures(caption, *names):
    CAPTIONS.update(dict.fromkeys(names, caption))
    files = [results.figure(name, extension) for name in names for extension in ("png", "pdf")]
    return [reported(file, caption, "Figures") for file in files]
